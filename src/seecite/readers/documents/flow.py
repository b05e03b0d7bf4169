"""Gathering a document's blocks into items that know where they stand."""

import hashlib
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from PIL.Image import Image

from seecite.core.blocks import Block, Code, Field, Figure, Heading, ListItem, Margin, Paragraph, Row, Table, Words
from seecite.core.errors import UnreadableError
from seecite.core.items import Item, is_line_for_line
from seecite.core.passages import ITEM_WORDS, passages, word_spans
from seecite.core.rendering import item_of
from seecite.core.source import Source
from seecite.readers import picture
from seecite.readers.options import Options
from seecite.readers.pages.ocr import OCR_EDGE, lines_in, read_picture
from seecite.readers.pages.words import page_item
from seecite.readers.tables.grid import parts_of, tables_in

_SMALLEST_PICTURE = 48
"""Pixels along the shorter side. Anything less is a bullet, a rule or an icon."""
_LEAD_IN_WORDS = ITEM_WORDS // 4
"""Text that is shorter stays with what follows it."""
_LONGEST_HEADING = 400
_LETTERS_A_STRETCH = 100_000


@dataclass(frozen=True)
class Grid:
    """A table's cells, before its header is found."""

    rows: Iterable[Row | Sequence[str]]
    header_rows: int | None = None


@dataclass(frozen=True)
class Picture:
    """A picture's bytes, or the path by which the document refers to another file."""

    content: bytes | str


type Piece = Words | Grid | Picture
"""What a document is parsed into."""
type _Prose = Heading | Paragraph | ListItem | Code | Field | Figure | Margin
type _Items = Iterator[tuple[Item, Image | None]]


class Flow:
    """One file's pieces on their way to becoming items. It numbers parts and tables, and reads a picture once."""

    def __init__(self, options: Options) -> None:
        self.title: str | None = None
        """The heading that the document opens with."""
        self.omissions: list[str] = []
        self._words_only, self._languages = options.words_only, options.ocr_languages
        self._parts, self._tables = count(), count()
        self._pictures: dict[bytes, int | None] = {}
        self._blocks: list[Block] = []
        self._embeds: list[str] = []
        self._lines: list[int] = []
        self._size = self._last_line = 0
        self._is_opening = True

    def items(self, place: Source, pieces: Iterable[Piece]) -> _Items:
        """Items of about `ITEM_WORDS` words, none of which crosses a heading."""
        for piece in pieces:
            match piece:
                case Picture(content):
                    yield from self._picture(place, content)
                case Grid(rows, header_rows):
                    for table in tables_in(rows, self._tables, header_rows):
                        yield from self._table(place, table)
                case Heading(text) if 0 < len(text) <= _LONGEST_HEADING:
                    # A heading with only another beneath it joins that section.
                    yield from self._flushed(place) if self._size or self._embeds else ()
                    place = replace(place, heading=" ".join(text.split()))
                    self._add(piece)
                case _ if piece.text.strip():
                    for block in _cut(piece):
                        yield from self._fitted(place, block, size_of(block.text))
        yield from self._flushed(place)

    def slide(self, place: Source, pieces: Iterable[Piece]) -> _Items:
        """One item however much is on the slide, even nothing, and then its pictures."""
        pictures: list[tuple[Item, Image | None]] = []
        for piece in pieces:
            match piece:
                case Picture(content):
                    pictures += self._picture(place, content)
                case Grid(rows, header_rows):
                    self._blocks += tables_in(rows, self._tables, header_rows)
                case _ if piece.text.strip():
                    if isinstance(piece, Heading) and place.heading is None:
                        place = replace(place, heading=" ".join(piece.text.split())[:_LONGEST_HEADING])
                    self._add(_block(piece))
        yield self._item(place), None
        yield from pictures

    def _add(self, block: Block) -> None:
        if self._is_opening and isinstance(block, Heading):
            self.title = " ".join(block.text.split())
        self._is_opening = False
        self._blocks.append(block)
        if isinstance(block, Table):
            self._lines += [row.number for row in block.rows if row.number]
        else:
            self._lines += block.lines or ()

    def _fitted(self, place: Source, block: Block, size: int) -> _Items:
        if self._size >= _LEAD_IN_WORDS and self._size + size > ITEM_WORDS:
            yield from self._flushed(place)
        self._add(block)
        self._size += size

    def _table(self, place: Source, table: Table) -> _Items:
        for number, part in enumerate(parts_of(table)):
            if number:
                yield from self._flushed(place)
            size = sum(size_of(" ".join(row.cells)) for row in part.rows)
            yield from self._fitted(place, part, max(size, 1))
            # The header's line belongs to the first part only.
            if part.header and part.header.number > self._last_line:
                self._lines.append(part.header.number)

    def _picture(self, place: Source, content: bytes | str) -> _Items:
        if isinstance(content, str):
            self._embeds.append(content)
            return
        if self._words_only:
            return
        if (digest := hashlib.sha256(content).digest()) not in self._pictures:
            self._pictures[digest] = None
            try:
                image = picture.load(io.BytesIO(content), edge=OCR_EDGE)
            except UnreadableError:
                return  # A drawing in one of Office's vector formats does not cost the document.
            if min(image.size) >= _SMALLEST_PICTURE:
                self._pictures[digest] = part = next(self._parts)
                page = read_picture(image, self._languages)
                if page.unread and (omission := f"a picture in it has {page.unread}") not in self.omissions:
                    self.omissions.append(omission)
                yield page_item(replace(place, part=part), lines_in(page), picture.jpeg(image)), image
        if self._pictures[digest] is not None:
            self._embeds.append(f"#{self._pictures[digest]}")

    def _flushed(self, place: Source) -> _Items:
        if not self._blocks:
            self._embeds = []
            return
        if lines := self._lines:
            place = replace(place, lines=(min(lines), max(lines)))
        # Passages of one very long line would otherwise share a place.
        if not lines or min(lines) <= self._last_line:
            place = replace(place, part=next(self._parts))
        self._last_line = max(lines, default=0)
        yield self._item(place), None

    def _item(self, source: Source) -> Item:
        item = replace(item_of(source, self._blocks), embeds=tuple(self._embeds))
        self._blocks, self._embeds, self._lines, self._size = [], [], [], 0
        return item


def size_of(text: str) -> int:
    """About how many words it has."""
    if len(text) > _LETTERS_A_STRETCH:
        return len(text) // 6
    words = len(text.split())
    return words if text.isascii() and len(text) <= 20 * words else len(word_spans(text))


def without_lines(piece: Piece) -> Piece:
    """For text that is part of another file, where its line numbers would mean nothing."""
    if isinstance(piece, Grid):
        return replace(piece, rows=[row.cells if isinstance(row, Row) else row for row in piece.rows])
    return replace(piece, lines=None) if isinstance(piece, Words) else piece


def _block(words: Words) -> _Prose:
    return words if isinstance(words, Block) else Paragraph(words.text, lines=words.lines)


def _passages(text: str) -> Iterator[tuple[int, int]]:
    """Found a stretch at a time, since one line may be a whole file."""
    first = 0
    while first < len(text):
        last = first + _LETTERS_A_STRETCH
        last = max(text.find(" ", last, last + 1000), last)
        yield from ((first + start, first + end) for start, end in passages(text[first:last], ITEM_WORDS))
        first = last


def _cut(words: Words) -> Iterator[_Prose]:
    """A block, or if it is too long for an item, its passages."""
    text = words.text
    block = Paragraph(text, lines=words.lines) if isinstance(words, Heading) else _block(words)
    if size_of(text) <= ITEM_WORDS:
        yield block
        return
    line = words.lines[0] if words.lines and is_line_for_line(words) else None
    offset = 0
    for start, end in _passages(text):
        lines = words.lines
        if line is not None:
            line += text.count("\n", offset, start)
            lines = line, line + text.count("\n", start, end)
        offset = start
        if start and isinstance(block, Field | ListItem):
            block = Paragraph(text)
        yield replace(block, text=text[start:end], lines=lines)
