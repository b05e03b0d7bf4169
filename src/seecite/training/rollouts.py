"""Sampling the policy through the real agent, and saying what each of its actions was for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from seecite.agent.inquiry import Inquiry
from seecite.agent.loop import Agent, drive, investigate, reader_for
from seecite.agent.trace import Step
from seecite.library import Library
from seecite.models.decoding import Continuation
from seecite.models.protocol import Model, Reply, Request
from seecite.training.methods import Action, Rollout, Scope
from seecite.training.policy import Call, Policy
from seecite.training.rewards import rewards_of
from seecite.training.tasks import Task

UNTRAINED = ("label", "caption")
"""Calls that describe the library, and are no part of answering a question."""

_BY_PURPOSE: dict[str, Scope] = {"route": "routing", "read": "perception"}
_BY_BLOCK: dict[str, Scope] = {
    "observe": "perception",
    "evidence": "perception",
    "think": "derivation",
    "answer": "derivation",
}


@dataclass(frozen=True)
class Group:
    """Rollouts of one task, and the calls that hold their actions, in the same order."""

    rollouts: list[Rollout]
    calls: list[Call]


def sample_group(agent: Agent, library: Library, judge: Model | None, task: Task, seeds: Sequence[int]) -> Group:
    assert isinstance(agent.model, Policy)
    group = Group([], [])
    prompts: dict[str, Continuation] = {}  # The rollouts of a group mostly start with the same prompts.
    for seed in seeds:
        inquiry = task.inquiry(agent, library)
        sampler = _Sampler(agent.model, torch.Generator().manual_seed(seed), prompts)
        conclusion = drive(investigate(inquiry, reader_for), sampler)
        trace, actions = inquiry.trace, []
        for step, call in zip(trace.steps, sampler.calls, strict=True):
            if call.logprobs:
                actions += [Action(_node(inquiry, step), scope_at(inquiry, step, end)) for end in call.positions]
                group.calls.append(call)
        leading = trace.lineage([trace.graph[-1].id])
        rollout = Rollout(
            rewards_of(task, inquiry, conclusion, judge),
            actions,
            frozenset(node.id for node in trace.searches if node.id not in leading),
            frozenset(node.id for node in trace.searches if any(task.place_of(hit.source) for hit in node.hits)),
        )
        group.rollouts.append(rollout)
    return group


def scope_at(inquiry: Inquiry, step: Step, end: int) -> Scope:
    """The scope of the token that ends at this offset. Outside a tagged reply's blocks, only its format counts."""
    if inquiry.strategy.tagged:
        inside = (_BY_BLOCK[tag] for tag, span in step.offsets.items() if span.start < end <= span.end)
        return next(inside, "other")
    return "glance" if _is_glance(inquiry, step) else _BY_PURPOSE.get(step.purpose, "derivation")


def _node(inquiry: Inquiry, step: Step) -> int:
    """Binding and planning open the next node. Whatever gives the answer belongs to the answer's node."""
    if step.purpose in ("bind", "plan"):
        return step.node + 1
    is_search = step.purpose in _BY_PURPOSE and not _is_glance(inquiry, step)
    return step.node if is_search else inquiry.trace.graph[-1].id


def _is_glance(inquiry: Inquiry, step: Step) -> bool:
    return step.purpose == "read" and inquiry.guided and inquiry.strategy.records


@dataclass
class _Sampler:
    policy: Policy
    chance: torch.Generator
    prompts: dict[str, Continuation]
    calls: list[Call] = field(default_factory=list)
    """One for each step of the trace."""

    def generate(self, request: Request) -> Reply:
        self.calls.append(Call(request))
        if request.purpose in UNTRAINED:
            return self.policy.generate(request)
        reply, self.calls[-1] = self.policy.sample(request, self.chance, self.prompts)
        return reply
