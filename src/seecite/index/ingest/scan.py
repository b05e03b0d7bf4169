"""Walking the indexed paths: which files can be read, and why each of the others is not."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from seecite.core.errors import why_unreadable
from seecite.core.paths import is_remote, is_under, is_under_any, printable
from seecite.index.storage import layout
from seecite.index.storage.records import Failure
from seecite.index.storage.roots import Roots
from seecite.readers.buckets import listing
from seecite.readers.kinds import format_of, is_clutter, is_recording, subtitles_beside, why_unsupported

DEFAULT_UPLOADS = "seecite-uploads"
_OUTPUTS = {DEFAULT_UPLOADS, "seecite-eval"}
"""Folders that seecite makes in the working folder. They may hold any library's content."""
_OFFLINE = "it is missing or its drive is not mounted, so its files are kept; mount it, or use `seecite remove` on it"


def visible(names: Collection[str]) -> list[str]:
    """A folder's entries in order, less clutter and the parts of a library. A Python environment has none."""
    if "pyvenv.cfg" in names:
        return []
    own = layout.ENTRIES if layout.TABLE in names else ()
    return sorted(name for name in names if name not in own and not is_clutter(name))


@dataclass
class FolderScan:
    """What lies under some roots."""

    found: list[str] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)
    skipped: list[Failure] = field(default_factory=list)
    unsupported: list[Failure] = field(default_factory=list)
    """Those of the skipped files on disk that are of a kind that cannot be read."""
    unwanted: set[str] = field(default_factory=set)
    """The skipped files and folders whose entries are to leave the library."""
    unlisted: set[str] = field(default_factory=set)
    """Folders that could not be looked into, which says nothing of their files."""

    @classmethod
    def of(cls, roots: Sequence[str], recorded: Roots, library: str, offline: Collection[str]) -> FolderScan:
        scan, exclusions = cls(unlisted=set(offline)), {root: own for root, own in recorded.items() if own}
        touched = (f for f in offline if any(is_under(f, root) or is_under(root, f) for root in roots))
        scan.failed += [Failure(folder, _OFFLINE) for folder in touched]
        for bucket in filter(is_remote, roots):
            scan._list(bucket, exclusions, library)
        on_disk = (Path(root) for root in roots if not (is_remote(root) or is_under_any(root, offline)))
        paths = {path: root for root in on_disk for path in scan._walk(root, exclusions)}
        companions = {part: path for path in paths if is_recording(path) for part in subtitles_beside(path)}
        for path, root in paths.items():
            if path in companions:
                scan._skip(path, f"it holds the subtitles of {companions[path].name}")
            else:
                scan._sort(path, root)
        scan.found = list(dict.fromkeys(scan.found))
        return scan

    def _list(self, root: str, exclusions: Roots, library: str) -> None:
        try:
            objects = listing(root)
        except OSError as error:
            self.unlisted.add(root)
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

    def _walk(self, root: Path, exclusions: Roots) -> Iterator[Path]:
        def unlistable(error: OSError) -> None:
            self.unlisted.add(str(error.filename))
            self.failed.append(Failure(printable(error.filename), why_unreadable(error)))

        def is_wanted(path: Path) -> bool:
            if str(path) in self.unlisted:
                return False
            if pattern := _excluding(str(path), exclusions):
                self._skip(path, f"it is excluded by {pattern}")
            elif path.is_symlink() and not _resolved(path).is_relative_to(root):
                self._skip(path, "it is a link that leaves the indexed folder")
            elif path.name in _OUTPUTS:
                self.skipped.append(
                    Failure(printable(path), "it may hold another library's files; name it to index it")
                )
            else:
                return True
            return False

        if not root.is_dir():
            yield from filter(os.path.lexists, [root])
            return
        for folder, subfolders, names in os.walk(root, onerror=unlistable):
            wanted = [name for name in visible([*subfolders, *names]) if is_wanted(Path(folder, name))]
            subfolders[:] = sorted(set(subfolders).intersection(wanted))
            yield from (Path(folder, name) for name in sorted(set(names).intersection(wanted)))

    def _sort(self, path: Path, root: Path) -> None:
        if format_of(path) is None:
            self._skip(path, why_unsupported(path))
            self.unsupported.append(self.skipped[-1])
        elif printable(path) != str(path):
            self.failed.append(Failure(printable(path), "its name is not valid UTF-8; rename it"))
        elif not path.is_file():
            self.failed.append(Failure(str(path), "it is a broken link, or not an ordinary file that can be opened"))
        elif path.is_symlink():
            # Its target is indexed in its own right, unless that is hidden or excluded.
            self._skip(path, f"it is a link to {os.path.relpath(_resolved(path), root)}")
        else:
            self.found.append(str(path))

    def _skip(self, path: Path | str, reason: str) -> None:
        self.unwanted.add(str(path))
        self.skipped.append(Failure(printable(path), printable(reason)))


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
