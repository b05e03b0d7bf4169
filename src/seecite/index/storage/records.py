"""A file's record, which tells whether it is still what was indexed."""

import hashlib
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from seecite.core.paths import is_remote
from seecite.readers import buckets
from seecite.readers.kinds import RECORDING_SUFFIXES, subtitles_beside

Stage = Literal["words", "vectors", "pictures"]
"""The order in which a large run fills a library: text layers, then their vectors, then OCR, speech and pictures."""


@dataclass(frozen=True)
class Failure:
    path: str
    reason: str


@dataclass(frozen=True)
class FileRecord:
    """What the library knows of a file. One that could not be read has a `problem`."""

    path: str
    size: int = 0
    modified: int = 0
    digest: str = ""
    saved: float = 0.0
    """The time that a file manager shows."""
    items: int = 0
    pictures: int = 0
    """How many of the items have a picture vector."""
    problem: str | None = None
    pending: Stage | None = None
    """The first stage that it has yet to go through."""
    title: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    omissions: tuple[str, ...] = ()
    """The parts that could not be read, each with its cause."""
    read_with: str | None = None
    """The readers' version and options. None if format 1's readers read it, which kept no structure."""

    @property
    def lacks_structure(self) -> bool:
        """Whether format 1's readers read it. Recordings were read then as they are now."""
        return self.read_with is None and not self.path.lower().endswith(RECORDING_SUFFIXES)

    @property
    def edition(self) -> str:
        """Changes when its items do: with its content, or when newer readers read it."""
        return self.digest[:12] + (self.read_with or "")[:1]

    @classmethod
    def of(cls, path: str) -> FileRecord:
        digest = hashlib.sha256()
        if is_remote(path):
            size, saved, tag = buckets.facts(path)
            return cls(path, size, 0, hashlib.sha256(f"{size} {tag}".encode()).hexdigest(), saved)
        stamp, saved = _stamp(path), Path(path).stat().st_mtime
        for part in [Path(path), *subtitles_beside(Path(path))]:
            with part.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return cls(path, *stamp, digest.hexdigest(), saved)

    def now(self) -> FileRecord:
        """The file as it is. It is read only if it has been touched."""
        is_untouched = not is_remote(self.path) and _stamp(self.path) == (self.size, self.modified)
        return self if is_untouched else self.of(self.path)

    def found_as(self, file: FileRecord) -> FileRecord:
        """This record, for the same content under that file's path and times."""
        return replace(self, path=file.path, size=file.size, modified=file.modified, saved=file.saved)

    def is_current(self) -> bool:
        try:
            return self.now().digest == self.digest
        except OSError:
            return False


def _stamp(path: str) -> tuple[int, int]:
    """The size and the time of the last change, of a file together with its subtitles."""
    if not path.lower().endswith(RECORDING_SUFFIXES):  # Listing a library asks this of every file.
        return (stat := os.stat(path)).st_size, _changed_at(stat)  # noqa: PTH116
    stats = [part.stat() for part in [Path(path), *subtitles_beside(Path(path))]]
    return sum(stat.st_size for stat in stats), max(map(_changed_at, stats))


def _changed_at(stat: os.stat_result) -> int:
    # Copying tools restore a file's modification time, but they cannot restore its change time. Windows gives the
    # creation time in its place, which in a copy is the later of the two, and would hide an older file saved over it.
    return stat.st_mtime_ns if sys.platform == "win32" else max(stat.st_mtime_ns, stat.st_ctime_ns)
