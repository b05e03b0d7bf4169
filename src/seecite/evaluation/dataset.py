"""Labelled questions, and the built-in layout for them: a folder with `corpus/` and `questions.jsonl`."""

import operator
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from seecite.agent.answer import Citation
from seecite.core.errors import MissingPathError, SeeciteError, UsageError
from seecite.core.paths import PathLike, absolute
from seecite.core.source import Box, Source
from seecite.evaluation.answers import range_iou

_SHARE_INSIDE = 0.3

type SameFile = Callable[[str, str], bool]
"""Whether a labelled file's name and a source's path mean the same file."""


class Place(BaseModel):
    """The labelled place of some evidence. With no page, passage or time span, it is anywhere in the file."""

    model_config = ConfigDict(frozen=True)

    file: str
    member: str | None = None
    """The file inside it, where it is a ZIP, a mail or a PDF with attachments."""
    page: int | None = None
    start: float | None = None
    end: float | None = None
    lines: tuple[int, int] | None = None
    part: int | None = None
    """As in `Source`, these two name a passage of a file that has no pages."""
    quote: str | None = None
    """The supporting words, if they are known. Training rewards evidence that matches them."""
    box: Box | None = None
    """Its region of the page or picture, for the attention ratio."""

    def touches(self, source: Source, same_file: SameFile = operator.eq) -> bool:
        """Whether any of it shows in a source."""
        return self._on_page(source, same_file) and (self.start is None or self.span_iou(source) > 0)

    def holds(self, source: Source, same_file: SameFile = operator.eq) -> bool:
        """Whether a hit or citation counts as right: it is on the page, and enough of it is in the time span."""
        if not self._on_page(source, same_file):
            return False
        if self.start is None or self.end is None:
            return True
        if source.start is None:
            return False
        end = source.start if source.end is None else source.end
        # Negative when the two are apart, so a single moment needs no rule of its own.
        inside = min(end, self.end) - max(source.start, self.start)
        return round(inside - _SHARE_INSIDE * (end - source.start), 6) >= 0

    def span_iou(self, source: Source) -> float:
        """Intersection over union of the two time spans, whatever their files; 0 if either has none."""
        if self.start is None or self.end is None or source.start is None or source.end is None:
            return 0.0
        return range_iou((self.start, self.end), (source.start, source.end))

    def _on_page(self, source: Source, same_file: SameFile) -> bool:
        is_here = self.page in (None, source.page or 1) and self.member in (None, source.member)
        if self.lines and source.lines:
            is_here = is_here and self.lines[0] <= source.lines[1] and source.lines[0] <= self.lines[1]
        return is_here and self.part in (None, source.part) and same_file(self.file, source.path)


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str
    question: str = Field(pattern=r"\S")
    answers: list[str]
    must: list[str] = []
    """Strings that a useful reply holds all of. A cited file's name, without its ending, counts as held."""
    history: list[tuple[str, str]] = []
    """The conversation before it: each question with its answer."""
    answer_format: str | None = None
    document: str | None = None
    """The file or folder to ask within, relative to the corpus."""
    image: str | None = None
    """A photo that goes with the question: absolute, or relative to the dataset's folder."""
    evidence: list[Place] = []
    password: str | None = None
    tags: list[str] = []

    @property
    def answerable(self) -> bool:
        return bool(self.answers or self.must or self.evidence)


@dataclass(frozen=True)
class Attempt:
    """An answer to a question, with its citations. An abstention is an empty answer."""

    question: Question
    answer: str
    cited: Sequence[Citation]

    def best(self, metric: Callable[[str, str], float]) -> float:
        """The score against the closest reference. With no reference, only an abstention is right."""
        if not self.answer or not self.question.answers:
            return float(not self.answer and not self.question.answers)
        return max(metric(self.answer, reference) for reference in self.question.answers)


type Scorer = Callable[[Attempt], dict[str, float]]


@dataclass(frozen=True)
class Dataset:
    folder: Path
    questions: list[Question]
    corpus_folder: Path | None = None
    scorers: Mapping[str, Scorer] = field(default_factory=dict)
    """A benchmark's own metrics, by question id."""
    has_unanswerable: bool = False
    """Whether the benchmark has a rule for questions with no answer."""
    identity: Callable[[str], str] = str
    """A key for a file's path. Files with the same key are one source, as a page and its picture are."""

    @classmethod
    def load(cls, folder: PathLike, split: str = "questions") -> Dataset:
        root = absolute(folder)
        file = root / f"{split}.jsonl"
        if not (file.is_file() and (root / "corpus").is_dir()):
            raise MissingPathError(f"{folder} is not a dataset. Name a folder with corpus/ and {file.name}.")
        questions: dict[str, Question] = {}
        for number, line in enumerate(file.read_text("utf-8-sig", errors="replace").split("\n"), 1):
            if line.strip():
                with blaming_line(file, number):
                    question = Question.model_validate_json(line)
                    if questions.setdefault(question.id, question) is not question:
                        raise UsageError(f"the id {question.id!r} is taken. Make it unique.")
        if not questions:
            raise UsageError(f"{file} holds no questions. Write one JSON object a line.")
        return cls(root, list(questions.values()))

    def sample(self, size: int, seed: int) -> Dataset:
        """A seeded sample. With one seed, a smaller sample is part of every larger one."""
        shuffled = random.Random(seed).sample(self.questions, len(self.questions))
        return replace(self, questions=shuffled[:size])

    @cached_property
    def corpus(self) -> Path:
        return (self.corpus_folder or self.folder / "corpus").resolve()

    def same_file(self, file: str, path: str) -> bool:
        return self.identity(path) == self.identity(str(self.corpus / file))

    def holds(self, place: Place, source: Source) -> bool:
        return place.holds(source, self.same_file)

    def official_scores(self, question: Question, answer: str, cited: Sequence[Citation]) -> dict[str, float]:
        if (scorer := self.scorers.get(question.id)) is None or not (question.answers or self.has_unanswerable):
            return {}
        return {f"official_{name}": float(value) for name, value in scorer(Attempt(question, answer, cited)).items()}


@contextmanager
def blaming_line(file: Path, number: int) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise UsageError(f"{file}, line {number}: {first_fault(error, 'the line')}. Correct it.") from None
    except SeeciteError as error:
        raise UsageError(f"{file}, line {number}: {error}") from None


def first_fault(error: ValidationError, whole: str) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc'])) or whole} is wrong ({problem['msg']})"
