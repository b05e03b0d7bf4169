"""The part of the library that one search or question may see."""

import glob
import logging
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from PIL.Image import Image

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.items import Item
from seecite.core.source import Source
from seecite.index.files import PathLike, absolute, is_under
from seecite.index.search import Found, Searcher

log = logging.getLogger(__name__)

Within = PathLike | Sequence[PathLike]


@dataclass
class Scope:
    """Never gives content that its file no longer has."""

    searcher: Searcher
    paths: Collection[str] | None = None
    hides: Callable[[Source], bool] = lambda source: False
    allow_offline: bool = False
    """Whether to trust the library about files whose whole folder is away, as on an unmounted drive."""
    _current: dict[str, bool] = field(default_factory=dict)

    def search(self, query: str, image: Image | None, k: int) -> list[Found]:
        ranked = self.searcher.ranked(query, image, self.paths, k)
        return list(islice((found for found in ranked if self._admits(found.item)), k))

    def page(self, path: str, number: int | None) -> Item | None:
        """Another page of a file that a search has found."""
        return next(filter(self._admits, self.searcher.store.items_of([path], number).values()), None)

    @property
    def stale(self) -> list[str]:
        """The files that were left out because they have changed or gone."""
        return [path for path, current in self._current.items() if not current]

    def _admits(self, item: Item) -> bool:
        path = item.source.path
        if path not in self._current:
            record = self.searcher.store.files([path]).get(path)
            offline = self.allow_offline and not Path(path).parent.exists()
            self._current[path] = offline or bool(record and record.is_current())
            if not self._current[path] and len(self.stale) == 1:
                log.warning("Leaving out files that have changed or gone, such as %s. Index again.", path)
        return self._current[path] and not self.hides(item.source)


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
