"""Finding files on disk, and telling whether one is still what was indexed."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class FileRecord:
    """What the library knows of a file. One that could not be read has a `problem` and no items."""

    path: str
    size: int = 0
    modified: int = 0
    digest: str = ""
    items: int = 0
    problem: str | None = None

    @classmethod
    def of(cls, path: Path) -> "FileRecord":
        stat = path.stat()
        with path.open("rb") as file:
            return cls(str(path), stat.st_size, _last_change(stat), hashlib.file_digest(file, "sha256").hexdigest())

    def is_untouched(self) -> bool:
        stat = Path(self.path).stat()
        return (stat.st_size, _last_change(stat)) == (self.size, self.modified)

    def is_current(self) -> bool:
        try:
            return self.is_untouched() or self.of(Path(self.path)).digest == self.digest
        except OSError:
            return False


def _last_change(stat: os.stat_result) -> int:
    # Copying tools restore a file's modification time, but they cannot restore its change time.
    return max(stat.st_mtime_ns, stat.st_ctime_ns)


def absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def is_under(path: str, root: Path) -> bool:
    return path == str(root) or path.startswith(str(root).rstrip(os.sep) + os.sep)


def walk(root: Path, library: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """The files at or below a path, less hidden ones, editors' lock files and the library's own."""
    if not root.is_dir():
        yield root
        return
    for folder, subfolders, names in os.walk(root, onerror=on_error):
        subfolders[:] = sorted(name for name in subfolders if name[0] != "." and Path(folder, name) != library)
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith((".", "~$")))
