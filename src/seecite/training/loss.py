"""The clipped policy-gradient loss that every RL method uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from seecite.training.methods import Method, Rollout


@dataclass(frozen=True)
class Credit:
    """The advantage, mask, segment and rollout of each of a group's actions, laid end to end."""

    advantages: torch.Tensor
    kept: torch.Tensor
    segments: torch.Tensor
    rollouts: torch.Tensor

    @classmethod
    def of(cls, group: Sequence[Rollout], method: Method) -> Credit:
        owners = [(at, action.node) for at, rollout in enumerate(group) for action in rollout.actions]
        numbers = {owner: number for number, owner in enumerate(dict.fromkeys(owners))}
        return cls(
            torch.tensor([advantage for own in method.advantages(group) for advantage in own]),
            torch.tensor([kept for rollout in group for kept in method.kept(rollout)], dtype=torch.bool),
            torch.tensor([numbers[owner] for owner in owners], dtype=torch.long),
            torch.tensor([at for at, _ in owners], dtype=torch.long),
        )


@dataclass(frozen=True)
class Loss:
    total: torch.Tensor
    count: int
    """What the batch's total is to be divided by. Masked actions count."""
    clipped: int


def clipped_loss(logprobs: torch.Tensor, sampled: torch.Tensor, credit: Credit, method: Method) -> Loss:
    """The loss of one group. `sampled` holds the log-probabilities under the weights that chose the actions."""
    log_ratio = logprobs - sampled
    if method.ratio == "segment":
        sums = torch.zeros_like(log_ratio).index_add(0, credit.segments, log_ratio)
        log_ratio = sums[credit.segments] / _sizes(credit.segments)
    ratio, advantages = log_ratio.clamp(max=20).exp(), credit.advantages
    plain = ratio * advantages
    gain = torch.minimum(plain, ratio.clamp(1 - method.clip[0], 1 + method.clip[1]) * advantages)
    if method.cap:
        gain = torch.where(advantages < 0, torch.maximum(gain, method.cap * advantages), gain)
    owners = {"tokens": torch.arange(len(gain)), "segments": credit.segments, "rollouts": credit.rollouts}
    parts = owners[method.mean_over]
    total = -(gain * credit.kept / _sizes(parts)).sum()
    return Loss(total, len(parts.unique()), int(((gain != plain) & credit.kept).sum()))


def _sizes(owners: torch.Tensor) -> torch.Tensor:
    """For each action, how many share its owner."""
    return owners.bincount()[owners]
