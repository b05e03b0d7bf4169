"""A document's structure: the headings, paragraphs, lists, fields, figures and tables that readers give."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from seecite.core.source import Box, Source, Span
from seecite.core.values import POINT, UNKNOWN, Notation, Value, agreed, notation_of, value_of

CELL_BAR = " | "
"""What stands between a row's cells in an item's text."""


@dataclass(frozen=True, slots=True)
class Words:
    """Text as a viewer shows it, with its place."""

    text: str
    boxes: Sequence[Box] = field(default=(), kw_only=True, repr=False, compare=False)
    """On a page, one box for each word of `text.split()`. Rendering moves them into the item."""
    lines: tuple[int, int] | None = field(default=None, kw_only=True, compare=False)
    """In a text file, its first and last line."""
    span: Span | None = field(default=None, kw_only=True, compare=False)
    """Where `text` stands in its item's text. Rendering sets it."""


@dataclass(frozen=True, slots=True)
class Heading(Words):
    level: int = 1
    kind: Literal["heading"] = field(default="heading", kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class Paragraph(Words):
    kind: Literal["paragraph"] = field(default="paragraph", kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class ListItem(Words):
    marker: str = "-"
    """Its bullet or number as shown, such as "2.1"."""
    depth: int = 0
    kind: Literal["list item"] = field(default="list item", kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class Code(Words):
    """Source code, a log or other text whose spacing matters."""

    kind: Literal["code"] = field(default="code", kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class Field(Words):
    """A value on a form or receipt, or in an email's header, with its label."""

    label: Words = Words("")
    kind: Literal["field"] = field(default="field", kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class Figure(Words):
    """A picture's caption or description, or the words in it."""

    kind: Literal["figure"] = field(default="figure", kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class Margin(Words):
    """A running header or footer."""

    kind: Literal["margin"] = field(default="margin", kw_only=True, repr=False)


@dataclass(frozen=True, slots=True)
class Row:
    """A table's row. It holds plain strings, since a sheet may have millions of cells."""

    cells: Sequence[str]
    """As shown, one for each column. An empty cell keeps its place, and a merged one is repeated."""
    number: int = 0
    """In a sheet or a text file, the row or line that a viewer shows."""
    boxes: Sequence[Sequence[Box]] = field(default=(), repr=False, compare=False)
    """On a page, each cell's boxes, one for each word."""
    start: int = field(default=0, compare=False)
    """Where its line starts in its item's text. Rendering sets it."""
    exact: Sequence[str] = field(default=(), repr=False, compare=False)
    """In a workbook, the value behind each cell, as in "19.987" or "2024-03-01". Empty where the text says it all."""


@dataclass(frozen=True, slots=True)
class Cell:
    """One cell of a table's body."""

    text: str
    value: Value | None
    """None for words, and for an empty cell."""
    row_header: str
    """The words that its row starts with or, where it starts with a figure, that figure."""
    column_header: str
    span: Span
    """Where `text` stands in its item's text."""
    row: int
    """The index of its row in `Table.rows`."""
    column: int


@dataclass(frozen=True, slots=True)
class Table:
    """A table, or the part of one that an item holds. Every part has the header."""

    header: Row | None
    """Several rows of headings are joined into one."""
    rows: Sequence[Row]
    number: int = 0
    """Which table of its file it is. Parts of one table share it."""
    title: str = ""
    notations: Sequence[Notation] = field(default=(), kw_only=True, repr=False, compare=False)
    """How each column is written, where more of the table was seen than this part."""
    kind: Literal["table"] = field(default="table", kw_only=True, repr=False)

    def column_notations(self) -> list[Notation]:
        """How each column is written. One that does not show it follows the rest of the table."""
        width = max((len(row.cells) for row in self.rows), default=0)
        own = [notation_of(row.cells[at] for row in self.rows if at < len(row.cells)) for at in range(width)]
        known, whole = [*self.notations, *[UNKNOWN] * width], agreed(own)
        return [own[at].or_else(known[at]).or_else(whole) for at in range(width)]

    def cells(self) -> Iterator[Cell]:
        """The cells of its body, row by row, with the empty ones."""
        notations = self.column_notations()
        headings = [*(self.header.cells if self.header else ()), *[""] * len(notations)]
        for index, row in enumerate(self.rows):
            exact = row.exact or [""] * len(row.cells)
            values = [cell_value(*each) for each in zip(row.cells, exact, notations, strict=False)]
            labels = next((at for at, value in enumerate(values) if value), 1) or 1
            start = row.start
            for at, text in enumerate(row.cells):
                label = " ".join(dict.fromkeys(filter(None, row.cells[: min(at, labels)])))
                yield Cell(text, values[at], label, headings[at], Span(start, start + len(text)), index, at)
                start += len(text) + len(CELL_BAR)


def cell_value(text: str, exact: str, notation: Notation) -> Value | None:
    """The value behind a cell where its workbook has one, in the unit that it shows; else what its text says."""
    shown = value_of(text, notation)
    if not exact or not (behind := value_of(exact, POINT)):
        return shown
    return behind._replace(unit=behind.unit or (shown.unit if shown else ""))


Block = Heading | Paragraph | ListItem | Code | Field | Figure | Margin | Table

_PLAIN: dict[str, type[Paragraph | Code | Figure | Margin]] = {
    "paragraph": Paragraph,
    "code": Code,
    "figure": Figure,
    "margin": Margin,
}


def blocks_to_bytes(blocks: Iterable[Block]) -> bytes:
    """An item's blocks as JSON, without their boxes."""
    lists = [_as_list(block) for block in blocks]
    return json.dumps(lists, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass")


def blocks_from_bytes(stored: bytes) -> tuple[Block, ...]:
    return tuple(_block(*each) for each in json.loads(stored))


def _as_list(block: Block) -> list[Any]:
    if isinstance(block, Table):
        header, rows = block.header and _row_as_list(block.header), list(map(_row_as_list, block.rows))
        return [block.kind, header, rows, block.number, block.title, block.notations]
    common = [block.kind, block.text, block.lines, block.span]
    match block:
        case Heading():
            return [*common, block.level]
        case ListItem():
            return [*common, block.marker, block.depth]
        case Field():
            return [*common, block.label.text, block.label.lines, block.label.span]
    return common


def _row_as_list(row: Row) -> list[Any]:
    return [row.cells, row.number, row.start, row.exact] if row.exact else [row.cells, row.number, row.start]


def _block(kind: str, *values: Any) -> Block:
    if kind == "table":
        header, rows, number, title, notations = values
        known = [Notation(*each) for each in notations]
        return Table(header and _row(*header), [_row(*row) for row in rows], number, title, notations=known)
    text, lines, span, *own = values
    place = _place(lines, span)
    match kind:
        case "heading":
            return Heading(text, *own, **place)
        case "list item":
            return ListItem(text, *own, **place)
        case "field":
            return Field(text, Words(own[0], **_place(*own[1:])), **place)
    return _PLAIN[kind](text, **place)


def _place(lines: list[int] | None, span: list[int] | None) -> dict[str, Any]:
    return {"lines": lines and tuple(lines), "span": span and Span(*span)}


def _row(cells: list[str], number: int, start: int, exact: Sequence[str] = ()) -> Row:
    return Row(cells, number, start=start, exact=exact)


@dataclass(frozen=True)
class Section:
    """An entry of a file's outline."""

    title: str
    level: int
    source: Source
    label: str | None = None
    """The page number that is printed on its page."""


@dataclass(frozen=True)
class FileInfo:
    """What a reader knows of a file as a whole."""

    title: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict)
    """Such as author, subject, sender, recipients and date, which is in ISO form."""
    outline: Sequence[Section] = ()
    """The file's own, such as a PDF's bookmarks. Without one, its headings make the outline."""
    omissions: Sequence[str] = ()
    """The parts that could not be read, each with its cause and cure."""
