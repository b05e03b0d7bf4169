"""One step of supervised training."""

from seecite.training.data.tasks import Rows
from seecite.training.data.trajectories import Trajectory
from seecite.training.trainer import Metrics, Trainer


def imitate(trainer: Trainer, trajectories: Rows[Trajectory], step: int) -> Metrics:
    """Take one step on a batch of trajectories. The loss is the mean over the replies' tokens alone."""
    policy, total, tokens = trainer.policy, 0.0, 0
    for _, row in trainer.share(step, len(trajectories)):
        for turn in trajectories[row].steps:
            request = turn.request(trajectories.folder_of(row), policy.grid)
            losses = -policy.reply_logprobs(request, turn.reply, turn.bare)
            losses.sum().backward()
            total, tokens = total + float(losses.detach().sum()), tokens + len(losses)
    sums = trainer.summed({"loss": total, "tokens": tokens})
    trainer.update(sums["tokens"])
    return {"loss": sums["loss"] / sums["tokens"]}
