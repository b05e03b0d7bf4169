"""Making trajectories: a teacher goes through the real loop, and only what checks out is kept."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from seecite.agent.agent import Agent
from seecite.agent.loop import run_episode
from seecite.agent.prompting.caller import NoUsableReplyError, drive
from seecite.agent.strategies import Strategy, strategy_named
from seecite.core.errors import ContextOverflowError, UsageError
from seecite.library import Library
from seecite.models.formats import Phrase
from seecite.models.protocol import Model, Reply, Request
from seecite.runtime.executor import run_jobs
from seecite.tools.toolbox import Toolbox
from seecite.training.attribution import UNTRAINED
from seecite.training.data.label_teacher import LabelTeacher
from seecite.training.data.questions import Seed, invent
from seecite.training.data.tasks import MODEL_LABELLED, Task, is_drawn, tasks_in
from seecite.training.data.trajectories import StoredStep, Trajectory, TrajectoryFile
from seecite.training.rewards import answer_marks, credited_answer

Job = Task | str
"""A labelled task, or the name that seeds a question for the teacher to write."""


@dataclass(frozen=True)
class Tally:
    tried: int
    kept: int
    total: int
    """The trajectories in the file, earlier runs included."""


def synthesize(
    library: Library,
    out: Path,
    questions: Sequence[Path] = (),
    *,
    count: int = 0,
    teacher: Model | None = None,
    from_labels: bool = False,
    strategy: str | Strategy = "full",
    withhold: float = 0.25,
    seed: int = 0,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Tally:
    """Add to `out` a trajectory for each labelled question, and for `count` questions that the teacher writes.

    The teacher is the library's model unless another is given. `withhold` is the share of the labelled questions
    that are also asked with their evidence hidden.
    """
    if not (questions or count):
        raise UsageError("There is nothing to work from. Name a file of questions, or ask for some with --count.")
    strategy = strategy_named(strategy, library.settings.memory)
    labelled: Iterable[Task] = tasks_in(questions, library) if questions else []
    library.scope()  # A missing library is refused before anything is written.
    file = TrajectoryFile(out)

    def waiting() -> Iterator[Job]:
        for task in labelled:
            twins = [task, task.without_evidence()] if is_drawn(task, withhold, seed) else [task]
            yield from (twin for twin in twins if twin.key not in file.tried)
        yield from (name for number in range(count) if (name := f"written-{seed}-{number}") not in file.tried)

    synthesiser = _Synthesiser(library, teacher, from_labels, strategy, file.pictures_folder)
    total, kept = sum(1 for _ in waiting()), 0
    for done, result in enumerate(run_jobs(synthesiser, waiting(), library.settings.ray), 1):
        kept += file.add(*result)
        on_progress(done, total)
    return Tally(total, kept, len(file))


@dataclass
class _Synthesiser:
    """Turns one job into its name, its trajectory if that checks out, and the pictures to keep with it."""

    library: Library
    teacher: Model | None
    from_labels: bool
    strategy: Strategy
    folder: str

    def __call__(self, job: Job) -> tuple[str, Trajectory | None, dict[str, bytes]]:
        pictures: dict[str, bytes] = {}
        try:
            if isinstance(job, Task):
                return job.key, self._worked(job, pictures), pictures
            return job, self._written_and_worked(job, pictures), pictures
        except NoUsableReplyError, ContextOverflowError:
            return job if isinstance(job, str) else job.key, None, {}

    @cached_property
    def _agent(self) -> Agent:
        return Agent(self.library.model(self.teacher), self.strategy, self.library.settings)

    def _written_and_worked(self, name: str, pictures: dict[str, bytes]) -> Trajectory | None:
        scope = self.library.scope()
        seed, episode = Seed.drawn(name, scope), self._agent.episode("", None, Toolbox(scope))
        task = drive(invent(episode, seed), self._agent.model.generate) if seed else None
        if seed is None or task is None:
            return None
        if (photo := seed.photo()) is None:
            return self._worked(task, pictures)
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "photo.jpg").write_bytes(photo)
            worked = self._worked(task.model_copy(update={"image": f"{scratch}/photo.jpg"}), pictures)
        pictures[kept := f"{self.folder}/photos/{name}.jpg"] = photo
        return worked and worked.model_copy(update={"image": kept})

    def _worked(self, task: Task, pictures: dict[str, bytes]) -> Trajectory | None:
        (episode,), teacher = task.episodes(self._agent, self.library, 1), self._agent.model
        teacher = LabelTeacher(task, episode, teacher) if self.from_labels else teacher
        requests = []

        def generate(request: Request) -> Reply:
            requests.append(request)
            return teacher.generate(request)

        conclusion = drive(run_episode(episode), generate)
        cited = [bool(task.place_of(entry.source)) or not task.evidence for entry in conclusion.evidence]
        cites_evidence = not task.answerable or (bool(credited_answer(episode, conclusion) and cited) and all(cited))
        right, _ = answer_marks(task, episode, conclusion, judge=None)
        if not (right and cites_evidence):
            return None
        steps = [
            StoredStep.of(request, step.reply.text, self.folder, pictures)
            for request, step in zip(requests, episode.state.trace.steps, strict=True)
            if step.error is None and step.purpose not in UNTRAINED and _could_be_said(request, step.reply.text)
        ]
        if not steps:
            return None
        tags = list(dict.fromkeys([*task.tags, *[MODEL_LABELLED] * (not self.from_labels)]))
        return Trajectory(
            **task.model_dump() | {"tags": tags}, strategy=self.strategy.name, teacher=teacher.name, steps=steps
        )


def _could_be_said(request: Request, reply: str) -> bool:
    """Whether the student's grammar allows a reply. An unconstrained teacher may decline where a number is due."""
    pattern = request.format.pattern if isinstance(request.format, Phrase) else None
    return pattern is None or bool(re.fullmatch(pattern, reply.strip()))
