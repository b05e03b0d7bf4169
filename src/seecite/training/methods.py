"""The RL methods. Each is a pure function from a group of rollouts to advantages and masks, with its loss's shape."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from seecite.core.errors import UsageError
from seecite.training.rewards import Rewards

RewardScope = Literal["routing", "observation", "perception", "thought", "derivation", "glance", "other"]
"""The part of the work that an action belongs to. A glance is a call that both reads a source and answers from it.

An observation and a thought are EVisRAG's blocks before the evidence and before the answer.
"""


class TokenAction(NamedTuple):
    """One sampled choice of the model: a token, or one of some candidate replies."""

    node: int
    """The node of the memory graph that it helped to make."""
    scope: RewardScope


@dataclass(frozen=True)
class Rollout:
    """One sampled episode, as a method sees it."""

    rewards: Rewards
    actions: Sequence[TokenAction]
    dead_ends: frozenset[int] = frozenset()
    """Nodes that the answer does not descend from."""
    valuable: frozenset[int] = frozenset()
    """Nodes whose results include evidence."""


Advantages = Callable[[Sequence[Rollout]], list[list[float]]]
"""For each rollout of a group, each action's advantage."""


def z_scores(values: Sequence[float]) -> list[float]:
    if len(set(values)) < 2:
        return [0.0] * len(values)
    mean, spread = statistics.fmean(values), statistics.stdev(values) + 1e-6
    return [(value - mean) / spread for value in values]


def scoped(**covering: tuple[str, ...]) -> Advantages:
    """Advantages by scope: the z-score, in the group, of the mean of the rewards that cover an action's scope."""

    def advantages(group: Sequence[Rollout]) -> list[list[float]]:
        by_scope = {
            scope: z_scores([statistics.fmean(getattr(each.rewards, name) for name in names) for each in group])
            for scope, names in covering.items()
        }
        return [
            [by_scope.get(action.scope, by_scope["other"])[at] for action in rollout.actions]
            for at, rollout in enumerate(group)
        ]

    return advantages


def pruned(rollout: Rollout) -> list[bool]:
    """GGPO's mask: a right rollout's dead ends get no credit, and a wrong one's valuable retrievals no blame."""
    masked = rollout.dead_ends if rollout.rewards.answer else rollout.valuable
    return [action.node not in masked for action in rollout.actions]


@dataclass(frozen=True)
class Method:
    """An RL method: its advantages, its mask and the shape of its loss."""

    advantages: Advantages
    kept: Callable[[Rollout], list[bool]] = lambda rollout: [True] * len(rollout.actions)
    ratio: Literal["token", "segment"] = "token"
    clip: tuple[float, float] = (0.2, 0.2)
    """How far the ratio may go below and above 1."""
    cap: float | None = None
    """The largest ratio that counts against a bad action."""
    mean_over: Literal["tokens", "segments", "rollouts"] = "rollouts"
    rounds: int = 1
    """Above 1, groups with nothing to learn are dropped, and up to this many batches are drawn to replace them."""


_EVISRAG = {
    "observation": ("perception", "format", "length_penalty", "observe_penalty"),
    "perception": ("perception", "format", "length_penalty"),
    "thought": ("derivation", "format", "length_penalty", "think_penalty"),
    "derivation": ("derivation", "format", "length_penalty"),
    "glance": ("perception", "derivation", "format"),
    "routing": ("derivation", "format"),
    "other": ("format", "length_penalty"),
}
_GRPO = Method(scoped(other=("route", "answer")))
_GSPO = Method(scoped(other=("answer",)), ratio="segment", clip=(3e-4, 4e-4), mean_over="segments")
_RS_GRPO = Method(scoped(**_EVISRAG), clip=(0.2, 0.28), cap=3, mean_over="tokens")

METHODS = {
    "grpo": _GRPO,
    "dapo": replace(_GRPO, clip=(0.2, 0.28), mean_over="tokens", rounds=4),
    "rs-grpo": _RS_GRPO,
    "gspo": _GSPO,
    "ggpo": replace(_GSPO, kept=pruned),
    "full": replace(
        _RS_GRPO, advantages=scoped(**_EVISRAG | {"routing": ("route", "derivation", "format")}), kept=pruned
    ),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise UsageError(f"Unknown method {name!r}. Choose from sft, {', '.join(METHODS)}.")
    return METHODS[name]
