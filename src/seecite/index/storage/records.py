"""A file's record, which tells whether it is still what was indexed."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from seecite.core.paths import is_remote
from seecite.readers import buckets
from seecite.readers.kinds import subtitles_beside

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

    @classmethod
    def of(cls, path: str) -> FileRecord:
        digest = hashlib.sha256()
        if is_remote(path):
            size, saved, tag = buckets.facts(path)
            return cls(path, size, 0, hashlib.sha256(f"{size} {tag}".encode()).hexdigest(), saved)
        stamp, saved = _stamp(Path(path)), Path(path).stat().st_mtime
        for part in [Path(path), *subtitles_beside(Path(path))]:
            with part.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return cls(path, *stamp, digest.hexdigest(), saved)

    def now(self) -> FileRecord:
        """The file as it is. It is read only if it has been touched."""
        is_untouched = not is_remote(self.path) and _stamp(Path(self.path)) == (self.size, self.modified)
        return self if is_untouched else self.of(self.path)

    def is_current(self) -> bool:
        try:
            return self.now().digest == self.digest
        except OSError:
            return False


def _stamp(path: Path) -> tuple[int, int]:
    """The size and the time of the last change, of a file together with its subtitles."""
    stats = [part.stat() for part in [path, *subtitles_beside(path)]]
    return sum(stat.st_size for stat in stats), max(map(_changed_at, stats))


def _changed_at(stat: os.stat_result) -> int:
    # Copying tools restore a file's modification time, but they cannot restore its change time. Windows gives the
    # creation time in its place, which in a copy is the later of the two, and would hide an older file saved over it.
    return stat.st_mtime_ns if sys.platform == "win32" else max(stat.st_mtime_ns, stat.st_ctime_ns)
