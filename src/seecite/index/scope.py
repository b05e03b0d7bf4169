"""Turning `within` into the indexed files that it names."""

import glob
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from seecite.core.errors import MissingPathError, UsageError
from seecite.index.files import PathLike, absolute, is_under

Within = PathLike | Sequence[PathLike]


def files_within(within: Within, indexed: Collection[str]) -> list[str]:
    places = [within] if isinstance(within, str | os.PathLike) else list(within)
    if not places or not all(map(os.fspath, places)):
        raise UsageError("`within` is empty. Name a file, a folder or a glob, or leave it out.")
    return sorted({path for place in places for path in _named(os.fspath(place), indexed)})


def _named(place: str, indexed: Collection[str]) -> list[str]:
    # As a path first: brackets are legal in file names.
    root = absolute(place)
    paths = [path for path in indexed if is_under(path, root)]
    if not paths and not root.exists():
        pattern = str(Path(place).expanduser())
        on_disk = [absolute(path) for path in glob.glob(pattern, recursive=True)]  # noqa: PTH207
        paths = [path for path in indexed if any(is_under(path, match) for match in on_disk)]
        # Failing that, as the end of a path: "report.pdf" or "*.pdf" from any working folder.
        paths = paths or [path for path in indexed if Path(path).match(pattern)]
    if not paths:
        raise MissingPathError(f"Nothing in the library is at {place}. Check the path, or index it first.")
    return paths
