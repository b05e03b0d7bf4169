"""Headings, paragraphs, tables and figures, gathered into items that know where they stand."""

import hashlib
import io
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count

from seecite.core.errors import UnreadableError
from seecite.core.items import Item
from seecite.core.passages import ITEM_WORDS, passages, word_spans
from seecite.core.source import Source
from seecite.readers import picture
from seecite.readers.documents.tables import Row, chunks
from seecite.readers.options import Options, Reading
from seecite.readers.pages.ocr import OCR_EDGE, recognise
from seecite.readers.pages.words import page_item

_SMALLEST_FIGURE = 48
"""Pixels along the shorter side. Anything less is a bullet, a rule or an icon."""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Table:
    rows: Iterable[Row]
    numbered: bool = False
    """Whether a reader of the file sees the rows' numbers, as in a sheet."""


@dataclass(frozen=True)
class Figure:
    content: bytes | str
    """The picture itself, or the path by which the document refers to another file."""
    description: str = ""


Block = str | Heading | Table | Figure


class Flow:
    """One file's blocks on their way to becoming items. It numbers the parts, and reads a repeated picture once."""

    def __init__(self, options: Options) -> None:
        self._words_only = options.words_only
        self._parts = count()
        self._pictures: dict[bytes, int] = {}
        self._headings: list[str] = []
        self._body: list[str] = []
        self._embeds: list[str] = []

    def items(self, place: Source, blocks: Iterable[Block]) -> Reading:
        for block in blocks:
            match block:
                case Heading(text) if text := _tidy(text):
                    # A heading with only another beneath it joins that section.
                    yield from self._flushed(place) if self._body or self._embeds else ()
                    place = replace(place, heading=text)
                    self._headings.append(text)
                case str():
                    yield from self._paragraph(place, block)
                case Table():
                    yield from self._table(place, block)
                case Figure(content, description):
                    yield from self._figure(place, content)
                    self._body += filter(None, [_tidy(description)])
        yield from self._flushed(place)

    def _paragraph(self, place: Source, words: str) -> Reading:
        if text := _tidy(words):
            if self._body and len(word_spans(" ".join([*self._body, text]))) > ITEM_WORDS:
                yield from self._flushed(place)
            self._body.append(text)

    def _table(self, place: Source, table: Table) -> Reading:
        parts = list(chunks(table.rows, table.numbered))
        if len(parts) <= 1 and not table.numbered:
            # A small table stays with the words that introduce it.
            yield from self._paragraph(place, "".join(text for text, _ in parts))
            return
        yield from self._flushed(place) if self._body else ()
        for text, rows in parts:
            own = replace(place, lines=rows) if table.numbered else place
            yield self._item(own, "\n".join([*self._headings, text])), None
        self._headings = []

    def _figure(self, place: Source, content: bytes | str) -> Reading:
        if isinstance(content, str):
            self._embeds += filter(None, [content])
            return
        if self._words_only:
            return
        if (digest := hashlib.sha256(content).digest()) not in self._pictures:
            try:
                image = picture.load(io.BytesIO(content), edge=OCR_EDGE)
            except UnreadableError:
                return  # A drawing in one of Office's vector formats does not cost the document.
            if min(image.size) < _SMALLEST_FIGURE:
                return
            self._pictures[digest] = part = next(self._parts)
            yield page_item(replace(place, part=part), recognise(image), picture.jpeg(image)), image
        self._embeds.append(f"#{self._pictures[digest]}")

    def _flushed(self, place: Source) -> Reading:
        text = "\n".join([*self._headings, *self._body])
        for start, end in passages(text, 3 * ITEM_WORDS // 2):
            yield self._item(place, text[start:end]), None
        self._headings, self._body, self._embeds = [], [], []

    def _item(self, place: Source, text: str) -> Item:
        embeds, self._embeds = tuple(self._embeds), []
        source = place if place.lines else replace(place, part=next(self._parts))
        return Item(source, unicodedata.normalize("NFC", text), embeds=embeds)


def _tidy(text: str) -> str:
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))
