"""The one trainer: updates shared among processes, checkpoints and curves."""

import json
import math
import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from seecite.core.errors import UsageError
from seecite.evaluation.journal import not_ours
from seecite.training.policy_model import PolicyModel

Metrics = dict[str, float]
_CHECKPOINT = "checkpoint.pt"
_CURVES = "tensorboard"
_OUR_CURVES = ".seecite"
"""Ends the names of our event files, which tells a run's folder from another trainer's."""


@dataclass(frozen=True)
class TrainingConfig:
    """The settings that decide a run's result, besides the data and the model."""

    method: str
    steps: int
    batch: int
    """Trajectories or questions in a step, over all processes."""
    learning_rate: float
    rank: int | None
    group: int
    passes: int
    strategy: str
    withhold: float
    seed: int


class Trainer:
    """Runs the optimiser. Each process holds the whole model and a share of a batch; gradients are summed."""

    def __init__(self, accelerator: Accelerator, policy: PolicyModel, config: TrainingConfig) -> None:
        self.policy, self.config, self._accelerator = policy, config, accelerator
        self._optimiser = torch.optim.AdamW(policy.weights.values(), config.learning_rate, weight_decay=0.01)

    def run(self, take_step: Callable[[int], Metrics], out: Path, identity: str, every: int) -> Iterator[Metrics]:
        """Take each step that `out` does not hold yet."""
        from torch.utils.tensorboard import SummaryWriter

        start, is_main = self._resume(out / _CHECKPOINT, identity), self._accelerator.is_main_process
        curves = SummaryWriter(out / _CURVES, purge_step=start + 1, filename_suffix=_OUR_CURVES) if is_main else None
        for step in range(start, self.config.steps):
            self._optimiser.param_groups[0]["lr"] = self._learning_rate(step)
            metrics = take_step(step)
            if curves:
                for name, value in metrics.items():
                    curves.add_scalar(name, value, step + 1)
                curves.flush()
                if (step + 1) % every == 0 or step + 1 == self.config.steps:
                    self._save(out, step + 1, identity)
            yield {"step": step + 1, **metrics}
        if curves:
            curves.close()

    def share(self, batch: int, rows: int) -> list[tuple[int, int]]:
        """This process's part of the numbered batch: each position in the run, with the row that is there."""
        size, accelerator = self.config.batch, self._accelerator
        positions = range(batch * size, (batch + 1) * size)[accelerator.process_index :: accelerator.num_processes]
        return [(at, _shuffled(rows, self.config.seed, at // rows)[at % rows]) for at in positions]

    def summed(self, counts: Mapping[str, float]) -> Metrics:
        values = torch.tensor(list(counts.values()), dtype=torch.float32, device=self._accelerator.device)
        return dict(zip(counts, self._accelerator.reduce(values, "sum").tolist(), strict=True))

    def update(self, count: float) -> None:
        """Apply the gradients that have gathered, as a mean over `count` things."""
        weights = list(self.policy.weights.values())
        # Accelerate's `prepare` would sum during the backward passes, but then every process must make as many of
        # those. Here their number depends on the rollouts, and may be none.
        for weight in weights:
            gradient = torch.zeros_like(weight) if weight.grad is None else weight.grad
            weight.grad = self._accelerator.reduce(gradient, "sum") / max(count, 1)
        # With nothing to learn, momentum and decay would still move the weights.
        if torch.nn.utils.clip_grad_norm_(weights, 1.0, error_if_nonfinite=True) > 0:
            self._optimiser.step()
        self._optimiser.zero_grad()

    def _learning_rate(self, step: int) -> float:
        if self.config.method != "sft":
            return self.config.learning_rate
        warmed = min(1.0, (step + 1) / math.ceil(self.config.steps / 20))
        return self.config.learning_rate * warmed * (1 + math.cos(math.pi * step / self.config.steps)) / 2

    def _settings(self, identity: str) -> dict[str, Any]:
        """What a resumed run must match. RL may be given more steps, but SFT's schedule depends on them."""
        return asdict(self.config) | {"model or data": identity} | ({} if self.config.method == "sft" else {"steps": 0})

    def _save(self, out: Path, step: int, identity: str) -> None:
        self.policy.save(out)
        weights = {name: weight.detach() for name, weight in self.policy.weights.items()}
        state = {"step": step, "settings": json.dumps(self._settings(identity)), "weights": weights}
        torch.save(state | {"optimiser": self._optimiser.state_dict()}, draft := out / "checkpoint.draft")
        draft.replace(out / _CHECKPOINT)

    def _resume(self, checkpoint: Path, identity: str) -> int:
        """Load a checkpoint, and return its step. Random choices are seeded by position, so it has no generator."""
        if not checkpoint.exists():
            return 0
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if "settings" not in state:
            raise not_ours(checkpoint)
        before = json.loads(state["settings"])
        if changed := [name for name, value in self._settings(identity).items() if before[name] != value]:
            raise UsageError(
                f"{checkpoint.parent} holds a run with another {changed[0]}. Name a new folder with --out."
            )
        for name, weight in self.policy.weights.items():
            weight.data.copy_(state["weights"][name])
        self._optimiser.load_state_dict(state["optimiser"])
        return int(state["step"])


def check_run_folder(out: Path) -> None:
    """Refuse a folder in which saving could overwrite files that are not from an earlier run."""
    others = out.is_dir() and any(path.name != _CURVES for path in out.iterdir())
    has_checkpoint = (out / _CURVES).is_dir() and (out / _CHECKPOINT).exists()
    if others and not (has_checkpoint or any(out.glob(f"{_CURVES}/*{_OUR_CURVES}"))):
        raise UsageError(f"{out} holds other files. Name a new folder with --out.")


@lru_cache(maxsize=2)
def _shuffled(rows: int, seed: int, epoch: int) -> list[int]:
    return random.Random(f"{seed} {epoch}").sample(range(rows), rows)
