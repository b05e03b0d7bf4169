"""Walking the indexed paths: which files can be read, and why each of the others is not."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from seecite.core.errors import why_unreadable
from seecite.index.files import Failure, is_under
from seecite.index.shelf import Shelf
from seecite.readers.kinds import format_of, is_recording, subtitles_beside, why_unsupported

Roots = dict[Path, Sequence[str]]
"""Each indexed path, with the patterns that it excludes."""

_ROOTS = "roots.json"
_CLUTTER = ["~$*", "*~", "#*#", ".*", "Thumbs.db", "desktop.ini", "__MACOSX", "$RECYCLE.BIN"]


def recorded_roots(location: str) -> Roots:
    return {Path(root): patterns for root, patterns in json.loads(Shelf(location).read(_ROOTS) or "{}").items()}


def record_roots(location: str, roots: Roots) -> None:
    Shelf(location).write(_ROOTS, json.dumps({str(root): patterns for root, patterns in roots.items()}).encode())


def is_clutter(name: str) -> bool:
    """Hidden files and folders, and what editors and file managers leave lying about."""
    return any(fnmatch(name, pattern) for pattern in _CLUTTER)


@dataclass
class Survey:
    found: list[Path] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)
    skipped: list[Failure] = field(default_factory=list)
    unlisted: list[Path] = field(default_factory=list)
    """Folders that could not be looked into, which says nothing of their files."""

    @classmethod
    def of(cls, roots: Sequence[Path], exclusions: Mapping[Path, Sequence[str]], library: str) -> "Survey":
        survey = cls()
        paths = {path: root for root in roots for path in survey._walk(root, exclusions, Path(library))}
        companions = {part: path for path in paths if is_recording(path) for part in subtitles_beside(path)}
        for path, root in paths.items():
            if path in companions:
                survey._skip(path, f"it holds the subtitles of {companions[path].name}")
            else:
                survey._sort(path, root)
        return survey

    def _walk(self, root: Path, exclusions: Mapping[Path, Sequence[str]], library: Path) -> Iterator[Path]:
        def unlistable(error: OSError) -> None:
            self.unlisted.append(Path(error.filename))
            self.failed.append(Failure(_printable(error.filename), why_unreadable(error)))

        def is_wanted(path: Path) -> bool:
            if is_clutter(path.name) or path == library:
                return False
            if pattern := _excluding(path, exclusions):
                self._skip(path, f"it is excluded by {pattern}")
            elif path.is_symlink() and not _resolved(path).is_relative_to(root):
                self._skip(path, "it is a link that leaves the indexed folder")
            else:
                return True
            return False

        if not root.is_dir():
            yield from filter(os.path.lexists, [root])
            return
        for folder, subfolders, names in os.walk(root, onerror=unlistable):
            subfolders[:] = [name for name in sorted(subfolders) if is_wanted(Path(folder, name))]
            yield from filter(is_wanted, (Path(folder, name) for name in sorted(names)))

    def _sort(self, path: Path, root: Path) -> None:
        if format_of(path) is None:
            self._skip(path, why_unsupported(path))
        elif _printable(path) != str(path):
            self.failed.append(Failure(_printable(path), "its name is not valid UTF-8; rename it"))
        elif not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises in a folder that may not be entered)
            self.failed.append(Failure(str(path), "it is a broken link, or not an ordinary file that can be opened"))
        elif path.is_symlink():
            # Its target is indexed in its own right, unless that is hidden or excluded.
            self._skip(path, f"it is a link to {os.path.relpath(_resolved(path), root)}")
        else:
            self.found.append(path)

    def _skip(self, path: Path, reason: str) -> None:
        self.skipped.append(Failure(_printable(path), _printable(reason)))


def _excluding(path: Path, exclusions: Mapping[Path, Sequence[str]]) -> str | None:
    """A pattern is a name, or a path from the folder that it was given for."""
    for root, patterns in exclusions.items():
        for pattern in patterns if is_under(str(path), root) else ():
            tidy = Path(pattern).expanduser()
            if fnmatch(path.name, str(tidy)) or fnmatch(str(path), str(tidy)) or path.match(str(tidy)):
                return pattern
            if fnmatch(str(path.relative_to(root)), str(tidy)):
                return pattern
    return None


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _printable(path: Path | str) -> str:
    return str(path).encode(errors="replace").decode()
