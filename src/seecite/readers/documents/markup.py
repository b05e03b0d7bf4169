"""HTML as blocks. Word documents and e-books come through here too."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement, PreformattedString

from seecite.readers.documents.blocks import Block, Figure, Heading, Table
from seecite.readers.documents.tables import numbered
from seecite.readers.picture import local_path

Resolver = Callable[[str], bytes | str | None]

_UNSEEN = {"script", "style", "template", "noscript", "head", "svg", "iframe", "select"}
_HEADINGS = [f"h{level}" for level in range(1, 7)]
_INLINE = re.compile(
    "a|abbr|b|bd[io]|cite|code|data|del|dfn|em|font|i|ins|kbd|label|mark|q|s|samp|small|span|strong|sub|sup|time|u|var|wbr"
)
_WIDEST_SPAN = 50


def blocks_in(html: str | bytes, resolve: Resolver = lambda path: path) -> Iterator[Block]:
    soup = BeautifulSoup(html, "lxml")
    if soup.title and not soup.find(_HEADINGS):
        yield Heading(soup.title.get_text())
    words: list[str] = []
    for piece in _pieces(soup, resolve):
        if isinstance(piece, str):
            words.append(piece)
            continue
        yield "".join(words)
        words = []
        if piece:
            yield piece
    yield "".join(words)


def _pieces(root: Tag, resolve: Resolver) -> Iterator[Block | None]:
    """Running text, other blocks, and None wherever a paragraph ends. Pages nest too deeply for recursion."""
    stack: list[PageElement | None] = list(reversed(root.contents))
    while stack:
        node = stack.pop()
        if isinstance(node, NavigableString):
            if not isinstance(node, PreformattedString):
                yield str(node) if node.find_parent("pre") else re.sub(r"\s+", " ", node)
        elif not isinstance(node, Tag):
            yield None
        elif node.name in _UNSEEN or node.has_attr("hidden") or re.search(r"display:\s*none", str(node.get("style"))):
            continue
        elif node.name == "img":
            yield from _figure(node, resolve)
        elif node.name in _HEADINGS:
            yield Heading(_text(node))
        elif node.name == "table" and not node.find(["table", *_HEADINGS]):
            yield from (_text(caption) for caption in node.find_all("caption"))
            yield Table(numbered(_grid(node)))
            yield from (figure for image in node.find_all("img") for figure in _figure(image, resolve))
        elif _INLINE.fullmatch(node.name):
            # Without the mark, a footnote's 2 after 350 would read as 3502.
            yield "^" * (node.name == "sup" and node.get_text()[:1].isdigit())
            stack += reversed(node.contents)
        else:
            stack += [None, *reversed(node.contents), None]


def _text(node: Tag) -> str:
    pieces = _pieces(node, lambda path: None)
    return " ".join("".join(piece if isinstance(piece, str) else " " for piece in pieces).split())


def _grid(table: Tag) -> Iterator[list[str]]:
    """The rows, with a merged cell repeated in each place that it covers."""
    below: dict[tuple[int, int], str] = {}
    for number, row in enumerate(table.find_all("tr")):
        cells: list[str] = []
        own = row.find_all(["td", "th"], recursive=False)
        for cell in [*own, None]:
            while (number, len(cells)) in below:
                cells.append(below.pop((number, len(cells))))
            if cell is not None:
                text = _text(cell)
                for _ in range(_span(cell, "colspan") if len(own) > 1 else 1):
                    below |= {(number + down, len(cells)): text for down in range(1, _span(cell, "rowspan"))}
                    cells.append(text)
        yield cells


def _span(cell: Tag, attribute: str) -> int:
    value = str(cell.get(attribute))
    return min(max(int(value), 1), _WIDEST_SPAN) if value.isdecimal() else 1


def _figure(image: Tag, resolve: Resolver) -> Iterator[Figure]:
    address = str(image.get("src", ""))
    content: bytes | str | None = None
    if inline := re.match(r"data:image/[^,]*;base64,", address):
        with suppress(ValueError):
            content = base64.b64decode(address[inline.end() :])
    elif path := local_path(address):
        content = resolve(path)
    yield Figure(content or "", str(image.get("alt", "")))
