"""Advantages, masks and the loss, against the papers' formulas worked by hand and against TRL."""

import math
from collections import defaultdict
from dataclasses import replace
from unittest.mock import MagicMock

import pytest
import torch

from seecite.agent.trace import NO_RELEVANT_INFORMATION as NOTHING
from seecite.agent.trace import Step
from seecite.models.formats import Tagged
from seecite.models.protocol import Reply
from seecite.training.loss import Credit, clipped_loss
from seecite.training.methods import METHODS, Rollout, TokenAction, scoped
from seecite.training.rewards import Rewards, evidence_score, is_well_formed, penalties

BOTH_SCOPES = [TokenAction(1, "perception"), TokenAction(1, "derivation")]
EVISRAG_GROUP = [
    Rollout(Rewards(perception=perception, derivation=derivation, format=form), BOTH_SCOPES)
    for perception, derivation, form in [(1, 0, 1), (0.5, 1, 1), (0, 0, 0), (0.5, 1, 1)]
]
A, B, C, D, ANSWER = range(1, 6)
SEGMENTS = [TokenAction(node, "other") for node in (A, B, C, D, ANSWER)]
GGPO_GROUP = [
    Rollout(Rewards(answer=1), SEGMENTS, dead_ends=frozenset({B}), valuable=frozenset({A})),
    Rollout(Rewards(answer=0), SEGMENTS, dead_ends=frozenset({B}), valuable=frozenset({A, C})),
    Rollout(Rewards(answer=0), SEGMENTS, dead_ends=frozenset({A, C, D})),
]


def near(values):
    return pytest.approx(values, abs=1e-5)


def loss_and_slopes(group, method, log_ratios=None):
    credit = Credit.of(group, method)
    logprobs = torch.zeros(len(credit.kept)) if log_ratios is None else torch.as_tensor(log_ratios).clone()
    loss = clipped_loss(logprobs.requires_grad_(), torch.zeros_like(logprobs), credit, method)
    mean = loss.total / max(loss.count, 1)
    return float(mean.detach()), torch.autograd.grad(mean, logprobs)[0]


def test_rs_grpo_gives_each_scope_its_own_advantage():
    perception, derivation = zip(*METHODS["rs-grpo"].advantages(EVISRAG_GROUP), strict=True)
    assert perception == near((0.866023, 0.288674, -1.443372, 0.288674))
    assert derivation == near((-0.261116, 0.783348, -1.305580, 0.783348))
    summed = scoped(other=("perception", "derivation", "format"))(EVISRAG_GROUP)
    assert [own[0] for own in summed] == near([0.210042, 0.630126, -1.470293, 0.630126])


@pytest.mark.parametrize(("name", "objective"), [("ggpo", 0.011547), ("gspo", 0.023094)])
def test_masked_segments_stay_in_the_denominator(name, objective):
    ratios = torch.tensor([1.1, 1.15, 1.3, 0.9, 1, 1, 0.7, 1, 1.3, 1, 1, 1, 1, 1, 1])
    loss, _ = loss_and_slopes(GGPO_GROUP, replace(METHODS[name], clip=(0.2, 0.2)), ratios.log())
    assert -loss == near(objective)


def test_a_segments_ratio_is_the_geometric_mean_of_its_tokens():
    group = [Rollout(Rewards(answer=1), [TokenAction(1, "other")] * 3), Rollout(Rewards(answer=0), [])]
    loss, _ = loss_and_slopes(group, replace(METHODS["gspo"], clip=(1, 1)), [0.1, -0.2, 0.4])
    assert -loss * math.sqrt(2) == near(1.105171)


@pytest.mark.parametrize("name", ["ggpo", "full"])
def test_masked_actions_get_exactly_no_gradient(name):
    group = [replace(each, rewards=replace(each.rewards, format=each.rewards.answer)) for each in GGPO_GROUP]
    _, slopes = loss_and_slopes(group, METHODS[name])
    assert (slopes == 0).int().tolist() == [0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("name", "reward", "reached"),
    [
        ("rs-grpo", "perception", {"observation", "perception", "glance"}),
        ("rs-grpo", "derivation", {"thought", "derivation", "glance", "routing"}),
        ("rs-grpo", "observe_penalty", {"observation"}),
        ("rs-grpo", "think_penalty", {"thought"}),
        ("rs-grpo", "route", set()),
        ("full", "route", {"routing"}),
    ],
)
def test_a_reward_moves_only_the_actions_in_its_scope(name, reward, reached):
    scopes = ["routing", "observation", "perception", "thought", "derivation", "glance", "other"]
    group = [Rollout(Rewards(**{reward: value}), [TokenAction(1, scope) for scope in scopes]) for value in (1, 0)]
    _, slopes = loss_and_slopes(group, METHODS[name])
    assert {scope for scope, slope in zip(scopes, slopes, strict=False) if slope != 0} == reached


def test_a_bad_action_that_has_become_likelier_counts_at_most_three_times():
    group = [Rollout(Rewards(format=value), [TokenAction(1, "other")]) for value in (0, 1)]
    loss, slopes = loss_and_slopes(group, METHODS["rs-grpo"], [math.log(10), 0.0])
    assert (loss * 2 * math.sqrt(2), slopes[0]) == (pytest.approx(3 - 1, abs=1e-4), 0)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    "group",
    [
        [Rollout(Rewards(answer=1), SEGMENTS)] * 3,
        [Rollout(Rewards(answer=1), []), Rollout(Rewards(), [])],
        [Rollout(Rewards(answer=1, perception=1), SEGMENTS[:1], dead_ends=frozenset({A})), Rollout(Rewards(), [])],
    ],
    ids=["equal rewards", "no actions", "wholly masked"],
)
def test_degenerate_groups_give_no_nan(name, group):
    loss, slopes = loss_and_slopes(group, METHODS[name])
    assert math.isfinite(loss)
    assert slopes.isfinite().all()


@pytest.mark.parametrize(("name", "level"), [("grpo", "token"), ("gspo", "sequence")])
def test_the_loss_and_its_gradient_are_trls(name, level):
    from trl import GRPOTrainer

    torch.manual_seed(0)
    method, lengths = METHODS[name], torch.tensor([7, 3, 5, 1])
    rewards = [Rewards(answer=answer) for answer in (1, 0, 0, 1)]
    group = [Rollout(own, [TokenAction(1, "other")] * int(n)) for own, n in zip(rewards, lengths, strict=True)]
    mask = torch.arange(7) < lengths[:, None]
    logprobs = (torch.randn(4, 7) * 1.5 * method.clip[0]).requires_grad_()
    trainer = MagicMock(
        loss_type="grpo",
        importance_sampling_level=level,
        epsilon_low=method.clip[0],
        epsilon_high=method.clip[1],
        top_entropy_quantile=1.0,
        off_policy_mask_threshold=None,
        beta=0.0,
        use_vllm=False,
        aux_loss_enabled=False,
        _entropy_bonus_enabled=False,
        current_gradient_accumulation_steps=1,
        args=MagicMock(delta=None),
        _metrics=defaultdict(lambda: defaultdict(list)),
    )
    trainer._get_per_token_logps_and_entropies.return_value = logprobs, torch.zeros(4, 7), None
    trainer.accelerator.gather = trainer.accelerator.reduce = lambda values, **options: values
    inputs = dict.fromkeys(["prompt_ids", "prompt_mask", "completion_ids", "completion_mask"], mask.long())
    inputs["advantages"] = torch.tensor([own[0] for own in method.advantages(group)])
    theirs = GRPOTrainer._compute_loss(trainer, None, inputs | {"old_per_token_logps": torch.zeros(4, 7)})
    ours, slopes = loss_and_slopes(group, method, logprobs.detach()[mask])
    assert ours == pytest.approx(float(theirs.detach()), abs=1e-6)
    assert slopes.tolist() == near(torch.autograd.grad(theirs, logprobs)[0][mask].tolist())
    assert 0 < (slopes == 0).sum() < len(slopes)


@pytest.mark.parametrize(
    ("recorded", "score"),
    [
        (["revenue was 42 million", NOTHING, "costs fell"], 0.527273),
        ([NOTHING] * 3, 0.4),
        ([None] * 3, 0),
    ],
)
def test_evidence_is_scored_against_gold_words(recorded, score):
    gold = ["revenue rose to 42 million in 2020", NOTHING, NOTHING]
    assert evidence_score(list(zip(recorded, gold, strict=True))) == near(score)


def test_evidence_without_gold_words_is_scored_on_relevance_and_numbers_stay_whole():
    assert evidence_score([("anything", None), (NOTHING, None), ("anything", NOTHING)]) == near(3 / 7)
    assert [evidence_score([(words, "1.5")]) for words in ("it is 1.5 m", "it is 15 m", "11.5")] == [1, 0, 0]


def tagged_step(text):
    offsets = Tagged(dict.fromkeys(["observe", "evidence", "think", "answer"], ""), constrained=False).offsets(text)
    return Step(1, "answer", [], None, Reply(text), offsets)


WELL_FORMED = "<observe>o</observe> <evidence>e</evidence>\n<think>t</think><answer>a</answer>\n"


@pytest.mark.parametrize(
    ("text", "fine"),
    [
        (WELL_FORMED, True),
        ("Sure! " + WELL_FORMED, False),
        (WELL_FORMED + "<answer>b</answer>", False),
        (WELL_FORMED.replace("</think>", ""), False),
    ],
)
def test_the_format_reward_wants_each_block_once(text, fine):
    assert is_well_formed(tagged_step(text), tagged=True) == fine


@pytest.mark.parametrize(("tokens", "penalty"), [(199, -1), (200, 0), (1024, 0), (1280, -0.5), (1536, -1), (9000, -1)])
def test_a_tagged_reply_is_penalised_for_its_length(tokens, penalty):
    step = replace(tagged_step(WELL_FORMED), reply=Reply(WELL_FORMED, output_tokens=tokens))
    assert penalties(step) == {"length_penalty": penalty, "observe_penalty": 0, "think_penalty": 0}


def test_numbering_sources_while_observing_and_thinking_only_the_answer_are_penalised():
    found = penalties(tagged_step(WELL_FORMED.replace(">o<", ">[2]: a chart<").replace(">t<", "> a <")))
    assert (found["observe_penalty"], found["think_penalty"]) == (-1, -1)
