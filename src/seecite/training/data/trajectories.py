"""Worked examples on disk: a task, with every prompt that the agent sent and the teacher's reply."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from seecite.core.errors import UsageError
from seecite.models.formats import Phrase
from seecite.models.grids import Grid
from seecite.models.protocol import Message, Picture, Request
from seecite.readers import picture
from seecite.training.data.tasks import Rows, Task

_ANY_SIZE = 10**9


class PictureFile(BaseModel):
    picture: str
    """Relative to the folder of the trajectories' file."""


class StoredMessage(BaseModel):
    role: Literal["system", "user", "assistant"]
    parts: list[str | PictureFile]


class StoredStep(BaseModel):
    purpose: str
    messages: list[StoredMessage] = Field(min_length=1)
    reply: str = Field(pattern=r"\S")
    bare: bool = False
    """Whether the reply is a bare line, and not JSON or tagged text."""

    @classmethod
    def of(cls, request: Request, reply: str, folder: str, pictures: dict[str, bytes]) -> StoredStep:
        """Adds its pictures to `pictures`. Mended replies are kept as if the first had been right."""

        def stored(part: str | Picture) -> str | PictureFile:
            if isinstance(part, str):
                return part
            digest = hashlib.sha256(content := picture.jpeg(part.image)).hexdigest()
            pictures[name := f"{folder}/{digest[:2]}/{digest[2:24]}.jpg"] = content
            return PictureFile(picture=name)

        asked = request.messages[0]
        message = StoredMessage(role=asked.role, parts=list(map(stored, asked.parts)))
        return cls(purpose=request.purpose, messages=[message], reply=reply, bare=isinstance(request.format, Phrase))

    def request(self, folder: Path, grid: Grid) -> Request:
        def loaded(part: str | PictureFile) -> str | Picture:
            if isinstance(part, str):
                return part
            image = picture.load(folder / part.picture)
            # The teacher may have had another grid.
            return Picture(image.resize(grid.fit(image.size, _ANY_SIZE) or image.size))

        messages = tuple(Message(message.role, tuple(map(loaded, message.parts))) for message in self.messages)
        return Request(self.purpose, messages, Phrase(), 0)


class Trajectory(Task):
    strategy: str = "full"
    teacher: str = ""
    steps: list[StoredStep] = Field(min_length=1)


def trajectories_in(files: Sequence[Path]) -> Rows[Trajectory]:
    def check(trajectory: Trajectory, folder: Path) -> None:
        for part in (part for turn in trajectory.steps for message in turn.messages for part in message.parts):
            if isinstance(part, PictureFile) and not (folder / part.picture).is_file():
                raise UsageError(f"there is no picture at {folder / part.picture}. Keep it beside the file.")

    return Rows(files, Trajectory, check)


class TrajectoryFile:
    """Appends trajectories, and remembers which jobs have been tried, so that a run can be stopped at any moment."""

    def __init__(self, path: Path) -> None:
        self._path, self._tried_path = path, path.with_suffix(".tried")
        self.pictures_folder = f"{path.stem}.pictures"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            self._tried_path.unlink(missing_ok=True)
        elif path.stat().st_size and not self._tried_path.exists():
            raise UsageError(f"{path} exists, and is not from an earlier run. Name another file with --out.")
        self.tried = set(self._tried_path.read_text().split()) if self._tried_path.exists() else set()
        self._tried_path.touch()
        self._keys: set[str] = set()
        with path.open("a+b") as file:
            file.seek(whole := 0)
            for line in filter(lambda line: line.endswith(b"\n"), file):
                self._keys.add(Task.model_validate_json(line).key)
                whole += len(line)
            file.truncate(whole)  # A line that a kill cut short is worked out again.

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, job: str, trajectory: Trajectory | None, pictures: Mapping[str, bytes]) -> bool:
        """False if there was nothing to add, or the same question is there already."""
        is_new = trajectory is not None and trajectory.key not in self._keys
        if trajectory and is_new:
            for name, content in pictures.items():
                (target := self._path.parent / name).parent.mkdir(parents=True, exist_ok=True)
                (draft := target.with_suffix(f".{os.getpid()}")).write_bytes(content)
                draft.replace(target)
            with self._path.open("ab") as file:
                file.write(trajectory.model_dump_json(exclude_none=True).encode() + b"\n")
            self._keys.add(trajectory.key)
        with self._tried_path.open("a") as file:
            file.write(f"\n{job}")
        self.tried.add(job)
        return is_new
