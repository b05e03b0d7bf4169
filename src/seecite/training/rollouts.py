"""Sampling the policy through the real agent. All of a step's episodes advance together, a request at a time."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from seecite.agent.agent import Agent
from seecite.agent.answer import Conclusion
from seecite.agent.episode import Episode
from seecite.agent.loop import run_episode
from seecite.core.errors import ContextOverflowError
from seecite.library import Library
from seecite.models.protocol import Model, Reply, Request
from seecite.training.attribution import UNTRAINED, Attribution
from seecite.training.data.tasks import Task
from seecite.training.methods import Rollout
from seecite.training.rewards import rewards_of
from seecite.training.sampling.calls import Call, Replier


class Job(NamedTuple):
    """A task, with a seed for each rollout of it."""

    task: Task
    seeds: Sequence[int | str]


@dataclass(frozen=True)
class Group:
    """Rollouts of one task, and the calls that hold their actions, in the same order."""

    rollouts: list[Rollout] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)


def roll_out(agent: Agent, library: Library, judge: Model | None, replier: Replier, jobs: Sequence[Job]) -> list[Group]:
    by_job = [
        list(map(_Run, task.episodes(agent, library, len(seeds)), map(random.Random, seeds), strict=True))
        for task, seeds in jobs
    ]
    while waiting := [run for runs in by_job for run in runs if run.conclusion is None]:
        asked = [(run.requests[-1], None if run.requests[-1].purpose in UNTRAINED else run.rng) for run in waiting]
        for run, result in zip(waiting, replier(asked), strict=True):
            run.advance(result)
    return [_group(job.task, runs, judge) for job, runs in zip(jobs, by_job, strict=True)]


class _Run:
    """An episode under way. It has a request for each step of its trace, and a call for those that are trained."""

    def __init__(self, episode: Episode, rng: random.Random) -> None:
        self.episode, self.rng, self._steps = episode, rng, run_episode(episode)
        self.requests, self.calls = list[Request](), dict[int, Call]()
        self.conclusion: Conclusion | None = None
        self.advance(None)

    def advance(self, result: tuple[Reply, Call] | ContextOverflowError | None) -> None:
        try:
            if result is None:
                request = next(self._steps)
            elif isinstance(result, ContextOverflowError):
                request = self._steps.throw(result)
            else:
                reply, call = result
                if call.positions and self.requests[-1].purpose not in UNTRAINED:
                    self.calls[len(self.requests) - 1] = call
                request = self._steps.send(reply)
        except StopIteration as end:
            self.conclusion = end.value
        else:
            self.requests.append(request)


def _group(task: Task, runs: Sequence[_Run], judge: Model | None) -> Group:
    group = Group()
    for run in runs:
        assert run.conclusion
        attribution = Attribution(run.episode, run.conclusion, run.requests)
        actions = [action for at, call in run.calls.items() for action in attribution.actions(at, call.positions)]
        rewards = rewards_of(task, run.episode, run.conclusion, judge)
        group.rollouts.append(Rollout(rewards, actions, attribution.dead_ends(), attribution.valuable(task)))
        group.calls.extend(run.calls.values())
    return group
