"""How well the headings and table titles that an item stands under match a query."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from weakref import WeakKeyDictionary

from seecite.core.blocks import CELL_BAR
from seecite.core.source import Source
from seecite.index.retrieval.signals.vocabulary import stem_of, words_in
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.records import FileRecord
from seecite.index.storage.store import Places, Store

_TOP_LINES, _LONGEST = 3, 14
"""A short line at the top of a page counts as a heading. A title is often set like a running header, or in a table."""
_ENCLOSING_SHARE = 0.5
_MOST_HELD = 200


class Headings:
    """One file's headings, by their words."""

    def __init__(self, places: Places) -> None:
        self._ids = list(places.items)
        self._order = sorted((_position(source), at) for at, source in enumerate(places.items.values()))
        self.with_tables = {self._ids[self._item_at(table.source)] for table in places.tables}
        self._heads, self._encloses = defaultdict[str, set[int]](set), defaultdict[str, list[range]](list)
        for title, at in self._titles(places):
            self._heads[title].add(at)
        for title, inside in self._sections(places):
            self._encloses[title].append(inside)
        stems = {title: _stems(title) for title in self._heads}
        counts = Counter(stem for each in stems.values() for stem in each)
        self._weights = {stem: math.log(1 + (len(stems) + 20) / count) for stem, count in counts.items()}
        self._totals = {title: math.fsum(self._weights[stem] for stem in each) for title, each in stems.items()}
        self._holders = defaultdict[str, list[str]](list)
        for title, each in stems.items():
            for stem in each:
                self._holders[stem].append(title)

    def scores(self, query: str) -> dict[str, float]:
        """By item. A heading scores the weight of the words that it shares with the query, times their share of it."""
        shared = defaultdict[str, float](float)
        for stem in sorted(_stems(query)):
            for title in self._holders.get(stem, ()):
                shared[title] += self._weights[stem]
        own, enclosing = defaultdict[int, float](float), defaultdict[int, float](float)
        for title, weight in shared.items():
            score = weight * weight / self._totals[title]
            for at in self._heads[title]:
                own[at] = max(own[at], score)
            for at in (at for inside in self._encloses.get(title, ()) for at in inside):
                enclosing[at] = max(enclosing[at], score)
        return {self._ids[at]: own[at] + _ENCLOSING_SHARE * enclosing[at] for at in sorted({*own, *enclosing})}

    def _titles(self, places: Places) -> Iterator[tuple[str, int]]:
        """Each title with the number of an item that it heads."""
        for at, (item_id, source) in enumerate(places.items.items()):
            if source.heading:
                yield source.heading, at
            elif source.page is not None:
                lines = (line.partition(CELL_BAR)[0] for line in places.starts[item_id].split("\n")[:_TOP_LINES])
                yield from ((line, at) for line in lines if len(line.split()) <= _LONGEST)
        yield from ((section.title, self._item_at(section.source)) for section in places.outline)
        yield from ((table.title, self._item_at(table.source)) for table in places.tables)

    def _sections(self, places: Places) -> Iterator[tuple[str, range]]:
        """Each section's title with the items after its first."""
        unfinished: list[tuple[int, str, int]] = []
        starts = [(each.level, each.title, self._item_at(each.source)) for each in places.outline]
        for level, title, at in [*starts, (-1, "", len(self._ids))]:
            while unfinished and unfinished[-1][0] >= level:
                _, finished, first = unfinished.pop()
                yield finished, range(first + 1, at)
            unfinished.append((level, title, at))

    def _item_at(self, place: Source) -> int:
        return self._order[max(bisect_right(self._order, (_position(place), len(self._ids))) - 1, 0)][1]


_held: WeakKeyDictionary[Store, dict[str, tuple[FileRecord, Headings]]] = WeakKeyDictionary()


def headings_of(paths: Collection[str], store: Store, catalogue: Catalogue) -> Sequence[Headings]:
    """Each file's are kept until it changes, so that a library which is being added to stays quick."""
    files = catalogue.files
    held = {path: own for path, own in _held.get(store, {}).items() if own[0] == files.get(path)}
    if missing := [path for path in paths if path not in held]:
        # A writer may have emptied a file since the catalogue was read.
        held |= {path: (files[path], Headings(own)) for path, own in store.places_of(missing).items() if own.items}
    _held[store] = dict(list(held.items())[-_MOST_HELD:])
    return [held[path][1] for path in paths if path in held]


def _position(source: Source) -> tuple[str, int, int, int]:
    return source.member or "", source.page or 0, source.lines[0] if source.lines else 0, source.part or 0


def _stems(text: str) -> set[str]:
    return {stem_of(word) for word in words_in(text) if not word.isdecimal()} - {""}
