"""Setting up a training run. Bad arguments and data are refused before its first step."""

import hashlib
import math
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import torch
from accelerate import Accelerator

from seecite.agent.agent import Agent
from seecite.agent.strategies import Strategy, strategy_named
from seecite.core.errors import UsageError
from seecite.library import Library
from seecite.models.choose import trainable_name
from seecite.models.protocol import Model
from seecite.training.data.tasks import tasks_in
from seecite.training.data.trajectories import trajectories_in
from seecite.training.methods import method_named
from seecite.training.policy_model import PolicyModel
from seecite.training.rollouts import sample_group
from seecite.training.trainer import Metrics, Trainer, TrainingConfig, check_run_folder
from seecite.training.updates import imitate, reinforce

_LEARNING_RATES = {(True, True): 2e-4, (True, False): 1e-5, (False, True): 2e-5, (False, False): 1e-6}
"""The default, by whether training is supervised and whether it is of an adapter."""


def train(
    library: Library,
    method: str,
    data: Sequence[Path],
    out: Path,
    *,
    steps: int | None = None,
    epochs: float = 1.0,
    batch: int = 8,
    group: int = 8,
    passes: int = 1,
    learning_rate: float | None = None,
    rank: int | None = 16,
    strategy: str | Strategy = "full",
    withhold: float = 0.0,
    seed: int = 0,
    judge: Model | None = None,
    save_every: int = 20,
    merge: bool = False,
    on_step: Callable[[Metrics, int], None] = lambda metrics, steps: None,
) -> Metrics:
    """Train the library's model into `out`, or go on with the run that is there. Returns the last step's metrics.

    `rank` is LoRA's; None trains the language model's own weights.
    """
    settings, is_supervised = library.settings, method == "sft"
    if find_spec("tensorboard") is None:
        raise UsageError("Training needs the extra `train`. Install seecite with it, as in '.[train]'.")
    if settings.base_url:
        raise UsageError("Only a model in this process can be trained. Leave out --base-url.")
    check_run_folder(out)
    chosen = None if is_supervised else method_named(method)
    followed = strategy_named(strategy, settings.memory)
    trajectories, tasks = (trajectories_in(data), None) if is_supervised else (None, tasks_in(data, library))
    steps = steps or math.ceil(epochs * len(trajectories or tasks or ()) / batch)
    learning_rate = learning_rate or _LEARNING_RATES[is_supervised, bool(rank)]
    config = TrainingConfig(method, steps, batch, learning_rate, rank, group, passes, followed.name, withhold, seed)

    accelerator = Accelerator(cpu=settings.device == "cpu")
    torch.manual_seed(seed)  # Every process must start from the same adapter.
    policy = PolicyModel(trainable_name(settings), settings.adapter, str(accelerator.device), rank)
    trainer, agent = Trainer(accelerator, policy, config), Agent(policy, followed, settings)

    def take_step(step: int) -> Metrics:
        if trajectories:
            return imitate(trainer, trajectories, step)
        assert chosen and tasks
        return reinforce(trainer, chosen, tasks, partial(sample_group, agent, library, judge), step)

    metrics: Metrics = {}
    for metrics in trainer.run(take_step, out, _identity(policy.name, data), save_every):
        if accelerator.is_main_process:
            on_step(metrics, steps)
    if merge and accelerator.is_main_process:
        policy.save_merged(out / "merged")
    accelerator.wait_for_everyone()
    return metrics


def _identity(model: str, data: Sequence[Path]) -> str:
    digest = hashlib.sha256(model.encode())
    for path in data:
        with path.expanduser().open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
