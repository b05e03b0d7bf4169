"""One step of training, by imitation or by reinforcement."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import torch

from seecite.training.data.tasks import Rows, Task, is_drawn
from seecite.training.data.trajectories import Trajectory
from seecite.training.loss import Credit, clipped_loss
from seecite.training.methods import Method
from seecite.training.policy_model import Call, PolicyModel
from seecite.training.rewards import Rewards
from seecite.training.rollouts import Group
from seecite.training.trainer import Metrics, Trainer


def imitate(trainer: Trainer, trajectories: Rows[Trajectory], step: int) -> Metrics:
    """Take one step on a batch of trajectories. The loss is the mean over the replies' tokens alone."""
    policy, total, tokens = trainer.policy, 0.0, 0
    for _, row in trainer.share(step, len(trajectories)):
        for stored in trajectories[row].steps:
            request = stored.request(trajectories.folder_of(row), policy.grid)
            losses = -policy.reply_logprobs(request, stored.reply, stored.bare)
            losses.sum().backward()
            total, tokens = total + float(losses.detach().sum()), tokens + len(losses)
    sums = trainer.summed({"loss": total, "tokens": tokens})
    trainer.update(sums["tokens"])
    return {"loss": sums["loss"] / sums["tokens"]}


class _ScoredGroup:
    """A group with its actions' credit, and their log-probabilities under the weights that chose them."""

    def __init__(self, group: Group, method: Method) -> None:
        self.rollouts, self.calls, self.credit = group.rollouts, group.calls, Credit.of(group.rollouts, method)
        self.has_advantage = bool(self.credit.advantages.any())
        self.sampled = torch.tensor([logprob for call in group.calls for logprob in call.logprobs])


def reinforce(
    trainer: Trainer, method: Method, tasks: Rows[Task], sample: Callable[[Task, Sequence[int]], Group], step: int
) -> Metrics:
    """Take one step of RL: sample groups, then update on them."""
    config, drawn = trainer.config, list[_ScoredGroup]()
    for batch in range(step * method.rounds, (step + 1) * method.rounds):
        for position, row in trainer.share(batch, len(tasks)):
            rng, task = random.Random(f"{config.seed} {position}"), tasks[row]
            task = task.without_evidence() if is_drawn(task, config.withhold, rng.getrandbits(32)) else task
            drawn.append(_ScoredGroup(sample(task, [rng.getrandbits(62) for _ in range(config.group)]), method))
        if trainer.summed({"useful": sum(each.has_advantage for each in drawn)})["useful"] >= config.batch:
            break
    learnt = [each for each in drawn if each.has_advantage or method.rounds == 1]
    passes = [_learn(trainer, method, learnt, is_first=not number) for number in range(config.passes)]
    return _summary(trainer, drawn) | {name: sum(each[name] for each in passes) / len(passes) for name in passes[0]}


def _learn(trainer: Trainer, method: Method, groups: Sequence[_ScoredGroup], is_first: bool) -> Metrics:
    """Make one update from some groups.

    The loss is differentiated with respect to the log-probabilities, and these then one prompt at a time. That is
    the same gradient, but a segment's calls never have to be in memory together.
    """
    sums = dict.fromkeys(["loss", "count", "clipped", "actions"], 0.0)
    for scored in groups:
        calls, current = scored.calls, scored.sampled.clone()
        if scored.has_advantage and not is_first:
            with torch.no_grad():
                for places, logprobs in _logprobs(trainer.policy, calls, scored.credit.kept):
                    current[places] = logprobs.cpu()
        loss = clipped_loss(current.requires_grad_(), scored.sampled, scored.credit, method)
        (slopes,) = torch.autograd.grad(loss.total, current)
        for places, logprobs in _logprobs(trainer.policy, calls, slopes != 0):
            logprobs.backward(slopes[places].to(logprobs.device))
            if is_first:
                # Read whole, a reply rounds differently than token by token. Later ratios must not hold that noise.
                scored.sampled[places] = logprobs.detach().cpu()
        for name, value in zip(sums, (float(loss.total.detach()), loss.count, loss.clipped, len(current)), strict=True):
            sums[name] += value
    sums = trainer.summed(sums)
    trainer.update(sums["count"])
    return {"loss": sums["loss"] / max(sums["count"], 1), "clip_fraction": sums["clipped"] / max(sums["actions"], 1)}


def _logprobs(
    policy: PolicyModel, calls: Sequence[Call], wanted: torch.Tensor
) -> Iterator[tuple[list[int], torch.Tensor]]:
    """For each distinct prompt with a wanted action: its actions' places in the group, and their log-probabilities."""
    by_prompt, start = defaultdict(list), 0
    for call in calls:
        places = list(range(start, start := start + len(call.logprobs)))
        if wanted[places].any():
            by_prompt[call.request.fingerprint].append((call, places))
    for own in by_prompt.values():
        continuation = policy.read_prompt(own[0][0].request)
        logprobs = torch.cat([policy.logprobs(continuation, call) for call, _ in own])
        yield [place for _, places in own for place in places], logprobs


def _summary(trainer: Trainer, groups: Sequence[_ScoredGroup]) -> Metrics:
    rewards = [asdict(rollout.rewards) for each in groups for rollout in each.rollouts]
    entropies = [entropy for each in groups for call in each.calls for entropy in call.entropies]
    shares = {f"reward/{name}": (sum(own[name] for own in rewards), len(rewards)) for name in asdict(Rewards())}
    shares["entropy"] = sum(entropies), len(entropies)
    shares["masked_share"] = sum(int((~each.credit.kept).sum()) for each in groups), len(entropies)
    shares["equal_groups"] = sum(not each.has_advantage for each in groups), len(groups)
    parts, wholes = (trainer.summed({name: pair[side] for name, pair in shares.items()}) for side in (0, 1))
    return {name: parts[name] / max(wholes[name], 1) for name in shares}
