"""HTML as pieces, for web pages, e-books, mail and the HTML in Markdown."""

import base64
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from lxml import etree

from seecite.core.blocks import Code, Field, Figure, Heading, ListItem, Paragraph, Words
from seecite.readers.decoding import decode
from seecite.readers.documents.cells import Cell, table_of
from seecite.readers.documents.flow import Picture, Piece
from seecite.readers.documents.runs import TICKED, UNTICKED, Run, joined, numeral, tidy
from seecite.readers.documents.styles import Styles
from seecite.readers.picture import local_path

type Resolver = Callable[[str], bytes | str | None]
"""From a picture's address to its content, or to the path of the file that holds it."""

_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|dialog|div|fieldset|figcaption|figure|footer"
    "|form|h[1-6r]|header|legend|li|main|menu|nav|[ou]l|p|pre|section|summary|table|t[dhr]|textarea"
)
# XHTML may close these at once, but to an HTML parser they would swallow the rest of the page.
_EMPTY_RAW_TEXT = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>")
_DECLARED = re.compile(rb"""<(?:meta|\?xml)[^<>]+(?:charset|encoding)=["']?([\w-]+)""", re.I)
_BYTES_A_FEED = 16_000
_DEEPEST_TABLE = 30
_DEEPEST = 512
"""Browsers, too, stop nesting elements here."""
_NO_SIZE = re.compile(r"font-size\s*:\s*0(?![.\d])")
_SPACES = re.compile(r"\s+")
_WRITTEN_INPUTS = ("text", "number", "date", "email", "tel", "url", "time")


@dataclass
class Page:
    pieces: list[Piece] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)


def html_in(content: bytes) -> str:
    declared = _DECLARED.search(content, 0, 4096)
    return decode(content, declared[1].decode() if declared else None)


def parse(html: str, resolve: Resolver = local_path) -> Page:
    """Parsed as a stream of events, so that time is linear however deeply unclosed tags nest."""
    builder = _Builder(Styles(html), resolve)
    parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)
    content, start = _EMPTY_RAW_TEXT.sub("", html).encode(errors="replace") + b" ", 0
    while start < len(content):
        end = max(content.find(b"<", start + _BYTES_A_FEED), 0) or len(content)
        parser.feed(content[start:end])
        # The parser looks through every open element for each end tag.
        parser.feed("".join(f"</{tag}>" for tag in builder.too_deep()).encode())
        start = end
    parser.close()
    return builder.page


def picture_at(address: str, resolve: Resolver) -> list[Piece]:
    content: bytes | str | None = None
    if inline := re.match(r"data:image/[^,]*;base64,", address):
        with suppress(ValueError):
            content = base64.b64decode(address[inline.end() :])
    else:
        content = resolve(address)
    return [Picture(content)] if content else []


@dataclass
class _List:
    style: str | None
    """None for bullets."""
    depth: int
    number: int = 1


class _Context(NamedTuple):
    """What an open element means for the text in it."""

    pieces: list[Piece]
    """Where its blocks go: to the page, or to a table's cell."""
    tag: str = ""
    role: str = ""
    """The nearest tag that says which kind of block its text is."""
    is_hidden: bool = False
    is_tiny: bool = False
    is_raised: bool = False
    listing: _List | None = None
    rows: _Rows | None = None
    tables: int = 0


type _Rows = list[list[Cell]]


class _Builder:
    """The target of lxml's parser."""

    def __init__(self, styles: Styles, resolve: Resolver) -> None:
        self.page = Page()
        self._styles, self._resolve = styles, resolve
        self._open = [_Context(self.page.pieces)]
        self._runs: list[Run] = []
        self._figures: list[Piece] = []
        self._marker: str | None = None
        self._term: Paragraph | None = None

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        outer = self._open[-1]
        if tag == "meta" and attributes.get("name"):
            self.page.properties.setdefault(attributes["name"].lower(), attributes.get("content", ""))
        unchosen = tag == "option" and "selected" not in attributes
        if outer.is_hidden or unchosen or self._styles.hide(tag, attributes):
            self._open.append(outer._replace(tag="" if outer.is_hidden else tag, is_hidden=True))
            return
        # A wrapper of no size is a way to close gaps. Only its own text is out of sight.
        is_tiny = "style" in attributes and bool(_NO_SIZE.search(attributes["style"]))
        inner = outer._replace(tag=tag, is_tiny=is_tiny, is_raised=outer.is_raised or tag == "sup")
        if _BLOCK.fullmatch(tag):
            self._end_block()
            inner = self._block(inner, attributes)
        else:
            self._inline(tag, attributes)
        self._open.append(inner)

    def data(self, text: str) -> None:
        context = self._open[-1]
        if context.tag == "title":
            self.page.properties["title"] = self.page.properties.get("title", "") + text
        elif not (context.is_hidden or context.is_tiny):
            self._runs.append((text if context.role == "pre" else _SPACES.sub(" ", text), context.is_raised))

    def end(self, tag: str) -> None:
        context = self._open[-1]
        if not context.is_hidden and _BLOCK.fullmatch(tag):
            self._end_block()
            if tag == "li":
                self._marker = None
            elif tag == "table" and context.rows:
                context.pieces.extend(table_of(context.rows))
        elif tag in ("button", "option"):
            self._runs.append((" ", False))
        if len(self._open) > 1:
            self._open.pop()

    def close(self) -> None:
        self._end_block()

    def too_deep(self) -> list[str]:
        """The innermost open elements past the limit that can be closed with no change to the text."""
        pairs = zip(self._open[:_DEEPEST:-1], self._open[-2::-1], strict=False)
        return [inner.tag for inner, _ in takewhile(lambda pair: _adds_nothing(*pair), pairs)]

    def _block(self, context: _Context, attributes: Mapping[str, str]) -> _Context:
        match tag := context.tag:
            case "ol" | "ul":
                depth = context.listing.depth + 1 if context.listing else 0
                style = attributes.get("type", "1") if tag == "ol" else None
                return context._replace(listing=_List(style, depth, _number(attributes, "start")))
            case "li":
                self._marker = "-"
                if (own := context.listing) and own.style:
                    number = _number(attributes, "value", own.number)
                    self._marker, own.number = f"{numeral(number, own.style)}.", number + 1
            case "table":
                is_layout = attributes.get("role") in ("presentation", "none") or context.tables > _DEEPEST_TABLE
                return context._replace(rows=None if is_layout else [], role="", tables=context.tables + 1)
            case "tr" if context.rows is not None:
                context.rows.append([])
            case "td" | "th" if context.rows is not None:
                cell = Cell([], _number(attributes, "colspan"), _number(attributes, "rowspan"), tag == "th")
                if not context.rows:
                    context.rows.append([])
                context.rows[-1].append(cell)
                return context._replace(pieces=cell.pieces)
            case _ if re.fullmatch(r"h\d|pre|d[dt]|figcaption", tag):
                return context._replace(role=tag)
        return context

    def _inline(self, tag: str, attributes: Mapping[str, str]) -> None:
        kind = attributes.get("type", "text").lower()
        if tag == "br":
            self._runs.append(("\n", False))
        elif tag == "img":
            self._figures += picture_at(attributes.get("src", ""), self._resolve)
            self._figures += [Figure(text) for text in [tidy(attributes.get("alt", ""))] if text]
        elif tag == "input" and kind in ("checkbox", "radio") and attributes.get("role") != "button":
            self._runs.append((f" {TICKED if 'checked' in attributes else UNTICKED} ", False))
        elif tag == "input" and kind in _WRITTEN_INPUTS:
            self._runs.append((f" {attributes.get('value', '')} ", False))

    def _end_block(self) -> None:
        if not (self._runs or self._figures):
            return
        context = self._open[-1]
        text = "".join(text for text, _ in self._runs).strip("\n") if context.role == "pre" else joined(self._runs)
        if text.strip():
            block = self._words(text, context)
            if isinstance(block, Field):
                context.pieces.pop()
            context.pieces.append(block)
        context.pieces.extend(self._figures)
        self._runs, self._figures = [], []

    def _words(self, text: str, context: _Context) -> Words:
        marker, term, self._marker, self._term = self._marker, self._term, None, None
        if context.role.startswith("h"):
            return Heading(" ".join(text.split()), int(context.role[1]))
        if context.role == "pre":
            return Code(text)
        if context.role == "figcaption":
            return Figure(text)
        if context.role == "dd" and term and context.pieces and context.pieces[-1] is term:
            return Field(text, Words(term.text.rstrip(": ")))
        if marker:
            return ListItem(text, marker, context.listing.depth if context.listing else 0)
        paragraph = Paragraph(text)
        self._term = paragraph if context.role == "dt" else None
        return paragraph


def _adds_nothing(inner: _Context, outer: _Context) -> bool:
    same = all(own is other for own, other in zip(inner._replace(tag=outer.tag), outer, strict=True))
    return same and not inner.is_hidden and inner.tag not in ("tr", "tbody", "thead")


def _number(attributes: Mapping[str, str], name: str, default: int = 1) -> int:
    value = attributes.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
