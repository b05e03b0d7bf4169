"""Finding the files that go with a benchmark's questions."""

import logging
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from seecite.core.errors import MissingPathError
from seecite.evaluation.dataset import Question

log = logging.getLogger(__name__)

PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".gif")


@dataclass(frozen=True)
class Download:
    file: Path
    media: Path | None

    def folder(self, *usual: str) -> Path:
        """The media folder: the one named, or else the first of its usual places beside the question file."""
        places = [self.media] if self.media else [(self.file.parent / name).resolve() for name in usual]
        for place in places:
            if place.is_dir():
                return place
        raise MissingPathError(f"{places[0]} is not a folder. Name the folder of the benchmark's files with --media.")

    def companion(self, *names: str) -> Path:
        """A file in the media folder or beside the question file, by any of its names."""
        folders = [self.folder("."), self.file.parent]
        for path in (folder / name for folder in folders for name in names):
            if path.is_file():
                return path
        raise MissingPathError(f"{names[0]} is not in {folders[0]}. Put it there, or name its folder with --media.")


def files_by_stem(
    folder: Path, suffixes: Collection[str], stems: Collection[str] | None = None, follow_links: bool = False
) -> dict[str, Path]:
    """Files at any depth, since archives unpack in many ways. A name in a question file is never used as a path."""
    found: dict[str, Path] = {}
    visited: set[Path] = set()
    for parent, subfolders, names in os.walk(folder, followlinks=follow_links):
        visited.add(Path(parent).resolve())
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and Path(parent, n).resolve() not in visited)
        for name in sorted(names):
            stem, dot, suffix = name.rpartition(".")
            if dot + suffix.lower() in suffixes and (stems is None or stem in stems):
                found.setdefault(stem, Path(parent, name))
    return found


def available(questions: list[Question], missing: list[str], folder: Path) -> list[Question]:
    """The questions, with a warning of those left out. `missing` names one absent file for each of those."""
    if missing and not questions:
        raise MissingPathError(
            f"{folder} lacks the questions' files, such as {missing[0]!r}. Name their folder with --media."
        )
    if missing:
        total = len(missing) + len(questions)
        log.warning(
            "Leaving out %d of %d questions: %s lacks files such as %r.", len(missing), total, folder, missing[0]
        )
    return questions
