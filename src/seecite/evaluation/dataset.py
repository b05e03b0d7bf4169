"""Reading a folder of labelled questions: `corpus/` and `questions.jsonl`."""

import random
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.source import Source
from seecite.index.files import PathLike, absolute


class Place(BaseModel):
    """Where the evidence is. With no page, it is anywhere in the file."""

    model_config = ConfigDict(frozen=True)

    file: str
    page: int | None = None
    start: float | None = None
    end: float | None = None


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: str
    question: str = Field(pattern=r"\S")
    answers: list[str]
    answer_format: str | None = None
    document: str | None = None
    image: str | None = None
    evidence: list[Place] = []
    password: str | None = None
    tags: list[str] = []


@dataclass(frozen=True)
class Dataset:
    folder: Path
    questions: list[Question]

    @classmethod
    def load(cls, folder: PathLike, split: str = "questions") -> "Dataset":
        root = absolute(folder)
        file = root / f"{split}.jsonl"
        if not (file.is_file() and (root / "corpus").is_dir()):
            raise MissingPathError(f"{folder} is not a dataset. Name a folder with corpus/ and {file.name}.")
        questions: dict[str, Question] = {}
        for number, line in enumerate(file.read_text("utf-8-sig", errors="replace").split("\n"), 1):
            if line.strip():
                question = _parse(line, f"{file}, line {number}")
                if questions.setdefault(question.id, question) is not question:
                    raise UsageError(f"{file}, line {number}: the id {question.id!r} is taken. Make it unique.")
        if not questions:
            raise UsageError(f"{file} holds no questions. Write one JSON object a line.")
        return cls(root, list(questions.values()))

    def sample(self, size: int, seed: int) -> "Dataset":
        """A seeded sample. With one seed, a smaller sample is part of every larger one."""
        shuffled = random.Random(seed).sample(self.questions, len(self.questions))
        return Dataset(self.folder, shuffled[:size])

    @property
    def corpus(self) -> Path:
        return (self.folder / "corpus").resolve()

    def holds(self, place: Place, source: Source) -> bool:
        return source.path == str(self.corpus / place.file) and place.page in (None, source.page or 1)


def _parse(line: str, where: str) -> Question:
    try:
        return Question.model_validate_json(line)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"])) or "the line"
        raise UsageError(f"{where}: {field} is wrong ({problem['msg']}). Correct it.") from None
