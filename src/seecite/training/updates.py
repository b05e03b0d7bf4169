"""One step of training, by imitation or by reinforcement."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from itertools import batched

import torch

from seecite.core.errors import UsageError
from seecite.models.protocol import Request
from seecite.training.data.tasks import Task, is_drawn
from seecite.training.loss import Credit, clipped_loss
from seecite.training.methods import Method
from seecite.training.policy.scoring import Target
from seecite.training.rewards import Rewards
from seecite.training.rollouts import Group, Job
from seecite.training.sampling.calls import Logprobs, Replier, Sampler
from seecite.training.trainer import Metrics, Trainer

type RollOut = Callable[[Replier, Sequence[Job]], list[Group]]

_LARGEST_CORRECTION = 2.0
_TRIALS = 2
_UNCALLED = -1.0


def imitate(trainer: Trainer, examples: Iterable[tuple[Request, str, bool]]) -> Metrics:
    """Take one step on requests, each with its reply and whether that is bare. The loss is on the replies alone."""
    policy, examples, repeats = trainer.policy, list(examples), dict[Target, int]()
    prompts = policy.prompts(request for request, _, _ in examples)
    for request, reply, bare in examples:
        tokens = (*policy.reply_tokens(prompt := prompts[request.fingerprint], reply, bare), policy.stop_ids[0])
        target = Target(prompt, tokens, (True,) * len(tokens))
        repeats[target] = repeats.get(target, 0) + 1
    count = trainer.summed({"": sum(len(target.tokens) * times for target, times in repeats.items())})[""]
    losses = []

    def loss(target: Target, logprobs: torch.Tensor) -> torch.Tensor:
        losses.append((own := -logprobs.sum() * repeats[target] / count).detach())
        return own

    trainer.update(list(repeats), loss)
    return trainer.summed({"loss": float(sum(losses))})


def reinforce(
    trainer: Trainer, method: Method, tasks: Sequence[Task], sampler: Sampler, roll_out: RollOut, step: int
) -> Metrics:
    """Take one step of RL: sample groups, then update on them."""
    drawn = _sampled(trainer, method, tasks, sampler, roll_out, step)
    learner = _Learner(trainer, method, [pair for pair in drawn if pair[1].advantages.any() or method.rounds == 1])
    passes = [learner.update() for _ in range(trainer.config.passes)]
    return _summary(trainer, drawn) | {name: sum(each[name] for each in passes) / len(passes) for name in passes[0]}


def _sampled(
    trainer: Trainer, method: Method, tasks: Sequence[Task], sampler: Sampler, roll_out: RollOut, step: int
) -> list[tuple[Group, Credit]]:
    config, drawn = trainer.config, list[tuple[Group, Credit]]()
    with sampler.with_present_weights() as write:
        replier = Replier(trainer.policy, write, sampler.scores_candidates)
        if config.easy_first and not step:
            trainer.order = _easiest_first(trainer, tasks, lambda jobs: roll_out(replier, jobs))
        for batch in range(step * method.rounds, (step + 1) * method.rounds):
            jobs = []
            for position, row in trainer.share(batch, len(tasks)):
                rng, task = random.Random(f"{config.seed} {position}"), tasks[row]
                task = task.without_evidence() if is_drawn(task, config.withhold, rng.getrandbits(32)) else task
                jobs.append(Job(task, [rng.getrandbits(62) for _ in range(config.group)]))
            drawn += [(group, Credit.of(group.rollouts, method)) for group in roll_out(replier, jobs)]
            if trainer.summed({"": sum(bool(credit.advantages.any()) for _, credit in drawn)})[""] >= config.batch:
                break
    return drawn


def _easiest_first(trainer: Trainer, tasks: Sequence[Task], roll_out: Callable[[list[Job]], list[Group]]) -> list[int]:
    """The rows of the run's first epoch, by falling pass rate of the model as it starts. Partial credit breaks ties.

    What the engine answers without the model has nothing to teach it, and comes last.
    """
    config = trainer.config
    rows = [trainer.shuffled_row(at, len(tasks)) for at in range(min(len(tasks), config.steps * config.batch))]
    ease = dict.fromkeys(rows, 0.0)
    for some in batched(trainer.own(rows), config.batch * config.group // _TRIALS, strict=False):
        jobs = [Job(tasks[row], [f"{config.seed} {row} {trial}" for trial in range(_TRIALS)]) for row in some]
        for row, group in zip(some, roll_out(jobs), strict=True):
            earned = [rollout.rewards for rollout in group.rollouts]
            ease[row] = sum(own.answer + (own.derivation + own.perception) / 100 for own in earned)
            ease[row] = ease[row] if group.calls else _UNCALLED
    ease = trainer.summed(ease)
    if set(ease.values()) == {_UNCALLED}:
        raise UsageError("None of these questions is put to the model. Train on others, or with --profile free.")
    return sorted(rows, key=lambda row: -ease[row])


class _Learner:
    """Makes updates from one step's groups.

    The loss is differentiated with respect to the replies' log-probabilities, and these then a pass at a time. That is
    the same gradient, but a rollout's calls never have to be in memory together.
    """

    def __init__(self, trainer: Trainer, method: Method, groups: Sequence[tuple[Group, Credit]]) -> None:
        self._trainer, self._method = trainer, method
        self._groups = [(group, credit) for group, credit in groups if group.calls]
        self._sampled = {
            target: own for group, _ in groups for call in group.calls for target, own in call.sampled.items()
        }
        self._before = dict[Target, torch.Tensor]()
        """The log-probabilities under the weights that were sampled from, as the trainer computes them."""
        self._is_first = True

    def update(self) -> Metrics:
        trainer, before = self._trainer, self._sampled | self._before
        current = before if self._is_first else before | trainer.logprobs(list(self._before))
        slopes, sums = self._slopes({target: current[target] for target in before}, before)
        self._is_first, gaps = False, []

        def loss(target: Target, logprobs: torch.Tensor) -> torch.Tensor:
            # Another engine, or another precision, samples from a slightly different distribution. Truncated
            # importance sampling corrects for that, and the ratios that are clipped do not hold it.
            gap = self._before.setdefault(target, logprobs.detach().cpu()) - self._sampled[target]
            gaps.append(gap.abs())
            weights = slopes[target] * gap.exp().clamp(max=_LARGEST_CORRECTION) / max(sums["count"], 1)
            return (logprobs * weights.to(logprobs.device)).sum()

        trainer.update(list(slopes), loss)
        sums |= trainer.summed({"gap": sum(float(gap.sum()) for gap in gaps), "tokens": sum(map(len, gaps))})
        shares = {"loss": ("loss", "count"), "clip_fraction": ("clipped", "actions"), "sampler_gap": ("gap", "tokens")}
        return {name: sums[part] / max(sums[whole], 1) for name, (part, whole) in shares.items()}

    def _slopes(self, current: Logprobs, before: Logprobs) -> tuple[Logprobs, Metrics]:
        """The loss's gradient with respect to each reply's log-probabilities, where it has one, and its sums."""
        leaves = {target: own.clone().requires_grad_() for target, own in current.items()}
        sums = dict.fromkeys(["loss", "count", "clipped", "actions"], 0.0)
        for group, credit in self._groups:
            now, then = (torch.cat([call.actions(each) for call in group.calls]) for each in (leaves, before))
            loss = clipped_loss(now, then, credit, self._method)
            loss.total.backward()
            for name, value in zip(sums, (float(loss.total.detach()), loss.count, loss.clipped, len(now)), strict=True):
                sums[name] += value
        slopes = {target: leaf.grad for target, leaf in leaves.items() if leaf.grad is not None and leaf.grad.any()}
        return slopes, self._trainer.summed(sums)


def _summary(trainer: Trainer, groups: Sequence[tuple[Group, Credit]]) -> Metrics:
    rewards = [asdict(rollout.rewards) for group, _ in groups for rollout in group.rollouts]
    logprobs = [
        logprob for group, _ in groups for call in group.calls for logprob in call.actions(call.sampled).tolist()
    ]
    shares = {f"reward/{name}": (sum(own[name] for own in rewards), len(rewards)) for name in asdict(Rewards())}
    shares["entropy"] = -sum(logprobs), len(logprobs)  # Its estimate from the samples, which a server gives too.
    shares["masked_share"] = sum(int((~credit.kept).sum()) for _, credit in groups), len(logprobs)
    shares["equal_groups"] = sum(not credit.advantages.any() for _, credit in groups), len(groups)
    shares["uncalled_groups"] = sum(not group.calls for group, _ in groups), len(groups)
    parts, wholes = (trainer.summed({name: pair[side] for name, pair in shares.items()}) for side in (0, 1))
    return {name: parts[name] / max(wholes[name], 1) for name in shares}
