"""A file as the reader's pages. Each is a page, slide or sheet where the file has those, or a run of passages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched, islice
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from seecite.core.blocks import Paragraph
from seecite.core.errors import MissingPathError, UsageError
from seecite.core.folding import FoldedText, folded
from seecite.core.items import Item, Span
from seecite.core.source import Source
from seecite.index.retrieval import exact
from seecite.index.retrieval.scope import Scope
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.rows import file_id
from seecite.readers.kinds import is_recording
from seecite.readers.media.cues import Cue, cues_in

MOST_MATCHES = 500
_PASSAGES_A_PAGE = 30


class Pages:
    """Which items are on which page. Pages count from 1."""

    def __init__(self, catalogue: Catalogue, path: str) -> None:
        self._sources = {own: catalogue.sources[own] for own in catalogue.by_file.get(path, [])}
        self._sheets: dict[tuple[str | None, int | None], list[str]] = defaultdict(list)
        for own, source in self._sources.items():
            self._sheets[source.member, source.page].append(own)
        if is_recording(Path(path)):
            self.items = [sorted(self._sources, key=lambda own: self._sources[own].start or 0)]
        else:
            embedded = {picture for own in self._sources for picture in catalogue.pictures.get(own, ())}
            sheets = ([own for own in sheet if own not in embedded] for sheet in self._sheets.values())
            self.items = [
                list(dict.fromkeys(each for own in run for each in [own, *catalogue.pictures.get(own, ())]))
                for sheet in sheets
                for run in batched(sheet, _PASSAGES_A_PAGE, strict=False)
            ]
        self.number_of = {own: number for number, page in enumerate(self.items, 1) for own in page}

    def item_at(self, place: Source) -> str | None:
        """The item that holds a place, or failing that the first on its page."""
        sheet = self._sheets.get((place.member, place.page), [])
        holding = (own for own in sheet if self._sources[own].contains(place))
        return next(holding, None) or next(iter(sheet), None)


@dataclass(frozen=True)
class Reader:
    """One file, open in the reader."""

    scope: Scope
    pages: Pages
    path: str

    def page(self, number: int) -> dict[str, Any]:
        if not 1 <= number <= len(self.pages.items):
            raise MissingPathError(f"There is no page {number}. The file has {len(self.pages.items)}.")
        ids = self.pages.items[number - 1]
        items = self.scope.searcher.store.items(ids, with_snapshots=False)
        shown = {own: items[own] for own in ids if own in items and self.scope.is_current(items[own].source.path)}
        first = self.scope.catalogue.sources[ids[0]] if ids else Source(self.path)
        label = next((item.label for item in shown.values() if item.label and item.label != str(first.page)), None)
        return {
            "pages": len(self.pages.items),
            "position": Source(self.path, first.page, member=first.member).position,
            "printed": label,
            "pieces": [_piece(own, item) for own, item in shown.items()],
        }

    def matches(self, text: str) -> list[dict[str, Any]]:
        """The first places that hold a text, in the order of the pages."""
        if not folded(text).strip():
            raise UsageError("Give some text to find.")
        return list(islice(self._matches(exact.pattern_for(text)), MOST_MATCHES))

    def _matches(self, pattern: re.Pattern[str]) -> Iterator[dict[str, Any]]:
        texts = {item.id: item.text for item in self.scope.searcher.store.texts(paths=[self.path])}
        for number, page in enumerate(self.pages.items, 1):
            for own in page:
                if pattern.search(folded(texts.get(own, ""))):
                    yield from ({"page": number, "mark": mark(own, span)} for span in spans_of(pattern, texts[own]))


def spans_of(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    searched = FoldedText(text)
    return (searched.original(*match.span()) for match in pattern.finditer(searched.text))


def mark(item: str, span: Span) -> str:
    """Some of an item's text, as an address names it: the item's number, and the first and last character."""
    return f"{number_of(item)}-{span.start}-{span.end}"


def number_of(item: str) -> int:
    return int(item.partition(".")[2])


def picture_query(source: Source) -> dict[str, Any]:
    """What asks the route for pictures for this page, picture or frame."""
    named = {name: getattr(source, name) for name in ("page", "part", "member", "start", "end")}
    return {"document": file_id(source.path)} | {name: value for name, value in named.items() if value is not None}


def _piece(own: str, item: Item) -> dict[str, Any]:
    source = item.source
    piece: dict[str, Any] = {"item": number_of(own), "picture": picture_query(source) if item.visual else None}
    if source.start is not None:
        return piece | {"start": source.start, "end": source.end, "spoken": source.part is None, "lines": _lines(item)}
    blocks = item.blocks or [Paragraph(item.text, span=Span(0, len(item.text)))] * bool(item.text)
    return piece | {"blocks": to_jsonable_python(blocks), "words": list(_words(item))}


def _lines(item: Item) -> list[dict[str, Any]]:
    """What is said, cue by cue, or the words on screen."""
    cues, lines, offset = list(cues_in(item)) or [Cue(item.source.start or 0, item.source.end or 0, item.text)], [], 0
    for start, end, text in cues:
        lines.append({"start": start, "end": end, "text": text, "offset": offset})
        offset += len(text) + 1
    return lines


def _words(item: Item) -> Iterable[list[Any]]:
    """Each word on a page: its text, its offset and its box. The bars between cells are not on the page."""
    boxes = [] if item.word_boxes is None else item.word_boxes.astype(float).round(4).tolist()
    placed = zip(re.finditer(r"\S+", item.text), boxes, strict=False)
    return ([word[0], word.start(), *box] for word, box in placed if word[0] != "|")
