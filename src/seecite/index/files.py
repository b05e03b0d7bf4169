"""Telling whether a file is still what was indexed."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from seecite.readers.kinds import subtitles_beside

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Failure:
    path: str
    reason: str


@dataclass(frozen=True)
class FileRecord:
    """What the library knows of a file. One that could not be read has a `problem` and no items."""

    path: str
    size: int = 0
    modified: int = 0
    digest: str = ""
    saved: float = 0.0
    """The time that a file manager shows."""
    items: int = 0
    problem: str | None = None

    @classmethod
    def of(cls, path: Path) -> "FileRecord":
        stamp, saved, digest = _stamp(path), path.stat().st_mtime, hashlib.sha256()
        for part in [path, *subtitles_beside(path)]:
            with part.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return cls(str(path), *stamp, digest.hexdigest(), saved)

    def is_untouched(self) -> bool:
        return _stamp(Path(self.path)) == (self.size, self.modified)

    def is_current(self) -> bool:
        try:
            return self.is_untouched() or self.of(Path(self.path)).digest == self.digest
        except OSError:
            return False


def _stamp(path: Path) -> tuple[int, int]:
    # Copying tools restore a file's modification time, but they cannot restore its change time.
    stats = [part.stat() for part in [path, *subtitles_beside(path)]]
    return sum(stat.st_size for stat in stats), max(max(stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats)


def absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def is_under(path: str, root: Path) -> bool:
    return path == str(root) or path.startswith(str(root).rstrip(os.sep) + os.sep)
