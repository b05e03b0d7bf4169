"""Sampling the policy through the real agent, and saying what each of its actions was for."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from seecite.agent.agent import Agent
from seecite.agent.answer import Conclusion
from seecite.agent.baselines.one_shot import Tag
from seecite.agent.episode import Episode
from seecite.agent.loop import run_episode
from seecite.agent.prompting.caller import drive
from seecite.agent.trace import Step
from seecite.library import Library
from seecite.models.decoding import Continuation
from seecite.models.protocol import Model, Reply, Request
from seecite.training.data.tasks import Task
from seecite.training.methods import RewardScope, Rollout, TokenAction
from seecite.training.policy_model import Call, PolicyModel
from seecite.training.rewards import rewards_of

UNTRAINED = ("label", "caption")
"""Calls that describe the library, and are no part of answering a question."""

_BY_PURPOSE: dict[str, RewardScope] = {"route": "routing", "read": "perception"}
_BY_BLOCK: dict[str, RewardScope] = {
    Tag.OBSERVE: "perception",
    Tag.EVIDENCE: "perception",
    Tag.THINK: "derivation",
    Tag.ANSWER: "derivation",
}


@dataclass(frozen=True)
class Group:
    """Rollouts of one task, and the calls that hold their actions, in the same order."""

    rollouts: list[Rollout]
    calls: list[Call]


def sample_group(agent: Agent, library: Library, judge: Model | None, task: Task, seeds: Sequence[int]) -> Group:
    assert isinstance(agent.model, PolicyModel)
    group = Group([], [])
    prompts: dict[str, Continuation] = {}  # The rollouts of a group mostly start with the same prompts.
    for seed in seeds:
        episode = task.episode(agent, library)
        conclusion, calls = _sampled(episode, agent.model, seed, prompts)
        trace, actions = episode.state.trace, []
        for step, call in zip(trace.steps, calls, strict=True):
            if call.logprobs:
                actions += [
                    TokenAction(node_at(episode, step, end), scope_at(episode, step, end)) for end in call.positions
                ]
                group.calls.append(call)
        leading = trace.lineage([trace.graph[-1].id])
        rollout = Rollout(
            rewards_of(task, episode, conclusion, judge),
            actions,
            frozenset(node.id for node in trace.searches if node.id not in leading),
            frozenset(node.id for node in trace.searches if any(task.place_of(hit.source) for hit in node.hits)),
        )
        group.rollouts.append(rollout)
    return group


def _sampled(
    episode: Episode, policy: PolicyModel, seed: int, prompts: dict[str, Continuation]
) -> tuple[Conclusion, list[Call]]:
    """Run an episode. There is a call for each step of its trace."""
    generator, calls = torch.Generator().manual_seed(seed), []

    def generate(request: Request) -> Reply:
        calls.append(Call(request))
        if request.purpose in UNTRAINED:
            return policy.generate(request)
        reply, calls[-1] = policy.sample(request, generator, prompts)
        return reply

    return drive(run_episode(episode), generate), calls


def scope_at(episode: Episode, step: Step, end: int) -> RewardScope:
    """The scope of the token that ends at this offset. Outside a tagged reply's blocks, only its format counts."""
    if episode.strategy.tagged:
        inside = (_BY_BLOCK[tag] for tag, span in step.offsets.items() if span.start < end <= span.end)
        return next(inside, "other")
    if _is_past_evidence(step, end):
        return "derivation"
    return "glance" if _is_glance(episode, step) else _BY_PURPOSE.get(step.purpose, "derivation")


def node_at(episode: Episode, step: Step, end: int) -> int:
    """The node that a token helps to make: the next for binding and planning, the last for whatever answers."""
    if _is_past_evidence(step, end):
        # A turn's actions open the next nodes, in their order.
        last, start, stop = episode.state.trace.graph[-1].id, *step.offsets.get("actions", (0, 0))
        if '"tool"' not in step.reply.text[start:stop]:
            return last
        return min(step.node + max(step.reply.text.count('"tool"', start, end), 1), last)
    if step.purpose in ("bind", "plan"):
        return step.node + 1
    is_search = step.purpose in _BY_PURPOSE and not _is_glance(episode, step)
    return step.node if is_search else episode.state.trace.graph[-1].id


def _is_past_evidence(step: Step, end: int) -> bool:
    """Whether a token of a reply that first records evidence is in the reasoning, actions or answer that follow."""
    return step.purpose == "read" and "evidence" in step.offsets and end > step.offsets["evidence"].end


def _is_glance(episode: Episode, step: Step) -> bool:
    return step.purpose == "read" and episode.policy.answers_while_reading
