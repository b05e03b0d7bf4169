"""Walking the indexed paths: which files can be read, and why each of the others is not."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from seecite.core.errors import why_unreadable
from seecite.core.paths import is_remote, is_under
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.records import Failure
from seecite.readers.buckets import listing
from seecite.readers.kinds import format_of, is_recording, subtitles_beside, why_unsupported

Roots = dict[str, Sequence[str]]
"""Each indexed path, with the patterns that it excludes."""

_ROOTS = "roots.json"
_CLUTTER = ["~$*", "*~", "#*#", ".*", "Thumbs.db", "desktop.ini", "__MACOSX", "$RECYCLE.BIN"]


def recorded_roots(location: str) -> Roots:
    return dict(json.loads(BlobStore(location).read(_ROOTS) or "{}"))


def record_roots(location: str, roots: Roots) -> None:
    BlobStore(location).write(_ROOTS, json.dumps(roots).encode())


def is_clutter(name: str) -> bool:
    """Hidden files and folders, and what editors and file managers leave lying about."""
    return any(fnmatch(name, pattern) for pattern in _CLUTTER)


@dataclass
class FolderScan:
    found: list[str] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)
    skipped: list[Failure] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    """Folders that could not be looked into, which says nothing of their files."""

    @classmethod
    def of(cls, roots: Sequence[str], exclusions: Roots, library: str) -> FolderScan:
        survey = cls()
        for bucket in filter(is_remote, roots):
            survey._list(bucket, exclusions, library)
        on_disk = (Path(root) for root in roots if not is_remote(root))
        paths = {path: root for root in on_disk for path in survey._walk(root, exclusions, Path(library))}
        companions = {part: path for path in paths if is_recording(path) for part in subtitles_beside(path)}
        for path, root in paths.items():
            if path in companions:
                survey._skip(path, f"it holds the subtitles of {companions[path].name}")
            else:
                survey._sort(path, root)
        survey.found = list(dict.fromkeys(survey.found))
        return survey

    def _list(self, root: str, exclusions: Roots, library: str) -> None:
        try:
            objects = listing(root)
        except OSError as error:
            self.unlisted.append(root)
            self.failed.append(Failure(root, why_unreadable(error)))
            return
        for path in (path for path in objects if not is_under(path, library)):
            parts = path.removeprefix(root).split("/")[1:]
            steps = ("/".join([root, *parts[:depth]]) for depth in range(1, len(parts) + 1))
            if any(map(is_clutter, parts)):
                continue
            if pattern := next(filter(None, (_excluding(step, exclusions) for step in steps)), None):
                self._skip(path, f"it is excluded by {pattern}")
            elif format_of(Path(path)) is None:
                self._skip(path, why_unsupported(Path(path)))
            else:
                self.found.append(path)

    def _walk(self, root: Path, exclusions: Roots, library: Path) -> Iterator[Path]:
        def unlistable(error: OSError) -> None:
            self.unlisted.append(str(error.filename))
            self.failed.append(Failure(_printable(error.filename), why_unreadable(error)))

        def is_wanted(path: Path) -> bool:
            if is_clutter(path.name) or path == library:
                return False
            if pattern := _excluding(str(path), exclusions):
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
            self.found.append(str(path))

    def _skip(self, path: Path | str, reason: str) -> None:
        self.skipped.append(Failure(_printable(path), _printable(reason)))


def _excluding(name: str, exclusions: Roots) -> str | None:
    """A pattern is a name, or a path from the folder that it was given for."""
    path = Path(name)
    for root, patterns in exclusions.items():
        for pattern in patterns if is_under(name, root) else ():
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
