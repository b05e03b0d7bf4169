"""Sources as the web app links to them: in words, and as an address in the reader."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from seecite.core.errors import MissingPathError, UnreadableError
from seecite.core.items import Item, Span
from seecite.core.source import Source
from seecite.index.retrieval import exact
from seecite.index.retrieval.scope import Scope
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.rows import file_id
from seecite.readers.kinds import kind_of
from seecite.serve.workspace.folders import Tree
from seecite.serve.workspace.pages import Pages, Reader, mark, number_of, picture_query, spans_of
from seecite.serve.workspace.sources import condition_of

_paginated: WeakKeyDictionary[Catalogue, dict[str, Pages]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Place:
    name: str
    folder: str
    kind: str | None
    position: str
    address: dict[str, Any]
    """The file's id as `doc`, the reader's `page`, and what to mark: `mark` for words, `box`, or `time`."""
    picture: dict[str, Any] | None = None


class Places:
    """Finds places in the files as they are now."""

    def __init__(self, scope: Scope, tree: Tree) -> None:
        self.scope, self.tree = scope, tree
        self._items: dict[str, Item] = {}

    def reader(self, document: str) -> Reader:
        if (record := self.scope.catalogue.by_id.get(document)) is None:
            raise MissingPathError("This file is no longer in the library.")
        if not record.items or not self.scope.is_current(record.path):
            condition = condition_of(record)
            why = f"{condition.cause} {condition.cure}".strip() or "It has yet to be read."
            raise UnreadableError(f"{Path(record.path).name} cannot be shown. {why}")
        return Reader(self.scope, self._pages(record.path), record.path)

    def load(self, sources: Iterable[Source]) -> None:
        """Fetch the items behind some sources together, which is quicker than one by one."""
        ids = {self._pages(source.path).item_at(source) for source in sources}
        wanted = [own for own in ids if own and own not in self._items]
        self._items |= self.scope.searcher.store.items(wanted, with_snapshots=False)

    def unmarked(self, source: Source) -> Place:
        """A link to a source's page or moment, which claims nothing of what is there."""
        pages, path = self._pages(source.path), Path(source.path)
        address: dict[str, Any] = {"doc": file_id(source.path)}
        if source.start is not None:
            address["time"] = f"{source.start}-{source.start}"
        elif own := pages.item_at(source):
            address |= {"page": pages.number_of.get(own, 1), "mark": mark(own, Span(0, 0))}
        return Place(path.name, self.tree.trail_to(source.path), kind_of(path), source.position, address)

    def marked(self, source: Source, quote: str | None = None) -> Place:
        """A link that marks a quote, or else the source's box, lines or seconds."""
        place = self.unmarked(source)
        if source.start is not None:
            picture = picture_query(source) if place.kind == "video" else None
            return replace(place, address=place.address | {"time": f"{source.start}-{source.end}"}, picture=picture)
        self.load([source])
        own = self._pages(source.path).item_at(source)
        if own is None or (item := self._items.get(own)) is None:
            return place
        span, box, address = _span_of(item, source, quote), source.box, dict(place.address)
        if span:
            address["mark"], box = mark(own, span), box or item.locate(span).box
        elif box:
            address["box"] = "-".join(f"{edge:.4f}" for edge in (number_of(own), *box))
        picture = picture_query(item.source) | ({"box": box} if box else {}) if item.visual else None
        return replace(place, address=address, picture=picture)

    def _pages(self, path: str) -> Pages:
        known = _paginated.setdefault(self.scope.catalogue, {})
        return known.get(path) or known.setdefault(path, Pages(self.scope.catalogue, path))


def _span_of(item: Item, source: Source, quote: str | None) -> Span | None:
    """Where a quote stands in an item. Of several places, the one that the source names."""
    spans = list(spans_of(exact.pattern_for(quote), item.text)) if quote and quote.strip() else []
    if spans:
        return min(spans, key=lambda span: _distance(item.locate(span), source))
    if source.lines is None:
        return None
    lines = item.text.split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    every = (Span(start, start + len(line)) for start, line in zip(starts, lines, strict=False))
    inside = [span for span in every if source.lines[0] <= (item.locate(span).lines or (0,))[0] <= source.lines[1]]
    return Span(inside[0].start, inside[-1].end) if inside else None


def _distance(one: Source, other: Source) -> float:
    pairs = zip(one.box or one.lines or (), other.box or other.lines or (), strict=False)
    return sum(abs(first - second) for first, second in pairs)
