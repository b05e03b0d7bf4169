"""The part of the library that one search or question may see."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

import numpy as np

from seecite.core.errors import MissingPathError
from seecite.core.items import Item
from seecite.core.source import Source, clock
from seecite.index import units
from seecite.index.catalogue import Catalogue
from seecite.index.files import Stage
from seecite.index.labels import Labels
from seecite.index.search import Found, Query, Searcher
from seecite.index.shelf import Shelf
from seecite.index.units import KnowledgeMap, Unit
from seecite.readers.buckets import is_remote

log = logging.getLogger(__name__)

_LONGEST_STRETCH = 120
_LACKING: dict[Stage, str] = {
    "words": "all",
    "vectors": "all but the keywords",
    "pictures": "the scans, speech and pictures",
}


@dataclass
class Scope:
    """Never gives content that its file no longer has."""

    searcher: Searcher
    catalogue: Catalogue
    """What the library held when the scope was made. Files that are added later stay outside it."""
    paths: Collection[str] | None = None
    hides: Callable[[Source], bool] = lambda source: False
    allow_offline: bool = False
    """Whether to trust the library about files whose whole folder is away, as on an unmounted drive."""
    _current: dict[str, bool] = field(default_factory=dict)
    _loaded: dict[str, Item] = field(default_factory=dict)

    def search(self, query: Query, k: int) -> list[Found]:
        return list(islice(self._distinct(self.searcher.ranked(query, self.catalogue, self.paths, k)), k))

    @property
    def to_come(self) -> str:
        """What indexing has yet to add, in a sentence. Empty if nothing."""
        counts = Counter(record.pending for record in self.catalogue.unfinished if self._includes(record.path))
        parts = [
            f"{what} of {counts[stage]} file{'s' * (counts[stage] > 1)}"
            for stage, what in _LACKING.items()
            if counts[stage]
        ]
        return f"Indexing has not finished. Still to come: {'; '.join(parts)}." if parts else ""

    def narrowed(self, paths: Iterable[str]) -> "Scope":
        return replace(self, paths=set(filter(self._includes, paths)))

    def of_unit(self, unit_id: int) -> "Scope":
        if not (units := [unit for unit in self.map.units if unit.id == unit_id]):
            raise MissingPathError(f"There is no topic {unit_id}. List the map to see which there are.")
        inside = {self.catalogue.sources[item] for item in units[0].members if item in self.catalogue.sources}
        narrowed = self.narrowed({source.path for source in inside})
        return replace(narrowed, hides=lambda source: source not in inside or self.hides(source))

    def items(self, ids: Collection[str]) -> list[Item]:
        self._loaded |= self.searcher.store.items([item_id for item_id in ids if item_id not in self._loaded])
        return [item for item_id in ids if (item := self._loaded.get(item_id)) and self._admits(item)]

    def at(self, sources: Iterable[Source]) -> list[Item]:
        return self.items(sorted(self.catalogue.ids[source] for source in sources))

    def holding(self, source: Source) -> Item | None:
        """The page, picture, passage or stretch of a recording that a citation points into."""
        if source.start is not None and source.end is not None:
            return self.stretch(source.path, source.start, source.end)

        def holds(own: Source) -> bool:
            if source.lines and own.lines:
                return own.page == source.page and own.lines[0] <= source.lines[0] <= own.lines[1]
            return (own.page, own.part) == (source.page, source.part)

        return self._first(source.path, holds)

    def page(self, path: str, number: int) -> Item | None:
        return self._first(path, lambda source: source.page == number)

    def opening(self, path: str) -> Item | None:
        return self._first(path, lambda source: True)

    def stretch(self, path: str, start: float, end: float) -> Item | None:
        """Any part of a recording as one item, with the words of the spans that it touches."""
        end = min(end, start + _LONGEST_STRETCH)
        spans = self.items(self._ids(path, lambda own: (own.start or 0) <= end and start < (own.end or 0)))
        if not spans or end < start:
            return None
        return Item(
            Source(path, start=max(start, 0), end=min(end, max(span.source.end or 0 for span in spans))),
            "\n".join(span.text for span in spans),
            spans[0].word_boxes,
            word_times=np.concatenate([span.word_times for span in spans if span.word_times is not None]),
        )

    def extent(self, source: Source) -> str:
        """How long a source's file is, to follow its label."""
        every = [self.catalogue.sources[item_id] for item_id in self.catalogue.by_file.get(source.path, [])]
        if source.end is not None:
            return f" (the recording lasts {clock(max(own.end or 0 for own in [source, *every]))})"
        return f" (the file has {max(own.page or 0 for own in [source, *every])})" if source.page else ""

    def titled(self, text: str) -> set[Source]:
        """The items whose titles the text mentions."""
        sources = (self.catalogue.sources[item_id] for item_id in self.catalogue.titled(text))
        return {source for source in sources if self._includes(source.path) and not self.hides(source)}

    def shortlist(self, query: Query) -> list[Unit]:
        """The units in scope, best first. None if one reaches outside it, since its label would tell of that."""
        inside = self._shares_inside
        if not inside or any(0 < share < 1 for share in inside.values()):
            return []
        ranked = self.map.ranked(query.words, *(self.searcher.vector(query, space) for space in ("text", "photo")))
        return [unit for unit in ranked if inside[unit.id]]

    @cached_property
    def map(self) -> KnowledgeMap:
        shelf = self.searcher.store.shelf
        return _map_on(shelf, shelf.stamp(units.FILE))

    @property
    def labels(self) -> Labels:
        return Labels(self.searcher.store.shelf)

    @property
    def spans_files(self) -> bool:
        return len(self.catalogue.files if self.paths is None else self.paths) > 1

    @property
    def stale(self) -> list[str]:
        """The files that were left out because they have changed or gone."""
        return [path for path, current in self._current.items() if not current]

    def _distinct(self, ranked: Iterable[Found]) -> Iterator[Found]:
        """Identical copies of a file make one hit."""
        seen = set()
        for found in filter(lambda found: self._admits(found.item), ranked):
            source = found.item.source
            if (place := replace(source, path=self.catalogue.files[source.path].digest)) not in seen:
                seen.add(place)
                related = [other for other in found.related if self._admits(other.item)]
                yield replace(found, related=related)

    def _first(self, path: str, wanted: Callable[[Source], bool]) -> Item | None:
        return next(iter(self.items(self._ids(path, wanted)[:1])), None)

    def _ids(self, path: str, wanted: Callable[[Source], bool]) -> list[str]:
        return [item_id for item_id in self.catalogue.by_file.get(path, []) if wanted(self.catalogue.sources[item_id])]

    @cached_property
    def _shares_inside(self) -> dict[int, float]:
        items = (item_id for path in self.paths or () for item_id in self.catalogue.by_file.get(path, []))
        counts = Counter(map(self.map.unit_of.get, items))
        return {unit.id: 1.0 if self.paths is None else counts[unit.id] / len(unit.members) for unit in self.map.units}

    def _includes(self, path: str) -> bool:
        return self.paths is None or path in self.paths

    def _admits(self, item: Item) -> bool:
        path = item.source.path
        if path not in self.catalogue.files or not self._includes(path):
            return False
        if path not in self._current:
            offline = self.allow_offline and not is_remote(path) and not Path(path).parent.exists()
            self._current[path] = offline or self.catalogue.files[path].is_current()
            if not self._current[path] and len(self.stale) == 1:
                log.warning("Leaving out files that have changed or gone, such as %s. Index again.", path)
        return self._current[path] and not self.hides(item.source)


@lru_cache(maxsize=4)
def _map_on(shelf: Shelf, stamp: object) -> KnowledgeMap:
    return KnowledgeMap.load(shelf)
