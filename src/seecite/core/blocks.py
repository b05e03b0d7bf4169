"""A document's structure: the headings, paragraphs, lists, fields, figures and tables that readers give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from seecite.core.source import Box, Source, Span
from seecite.core.values import Notation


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


Block = Heading | Paragraph | ListItem | Code | Field | Figure | Margin | Table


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
