"""Turning blocks into text: an item's text for search and prompts, and Markdown for reading."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from seecite.core.blocks import CELL_BAR, Block, Code, Field, Heading, ListItem, Margin, Row, Table, Words
from seecite.core.items import Item
from seecite.core.source import WHOLE, Box, Source, Span, union

# Only what Markdown would act on is escaped, so that most text reads as it was written.
_INLINE_MARKUP = re.compile(r"[*`]|\\(?![^\W_])|(?<![^\W_])_|_(?![^\W_])|<(?=[^\s\d=])|\](?=[(:])|&(?=#?\w+;)|~(?=~)")
_LINE_MARKUP = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=>|#+(?: |$)|[-+](?: |$)|[-=:| ]+$))")


def item_of(source: Source, blocks: Iterable[Block], on_page: bool = False) -> Item:
    """An item that holds these blocks, each on its own lines. On a page, every word of its text has a box."""
    text = _Text(on_page)
    placed = tuple(map(text.add, blocks))
    boxes = np.array(text.boxes, np.float32).reshape(-1, 4).clip(0, 1) if on_page else None
    return Item(source, "".join(text.pieces), boxes, blocks=placed)


class _Text:
    """An item's text as it grows."""

    def __init__(self, on_page: bool) -> None:
        self.pieces: list[str] = []
        self.boxes: list[Box] = []
        self._on_page, self._length = on_page, 0

    def add(self, block: Block) -> Block:
        """Write a block on a new line, and return it with its place in the text."""
        if isinstance(block, Table):
            return self._table(block)
        self._new_line()
        if isinstance(block, ListItem) and block.marker:
            self._write(f"{block.marker} ", block.boxes[:1])
        if isinstance(block, Field):
            block = replace(block, label=self._words(block.label))
            self._join(": ")
        return self._words(block)

    def _words[Kind: Words](self, words: Kind) -> Kind:
        start = self._write(words.text, words.boxes)
        return replace(words, boxes=(), span=Span(start, self._length))

    def _table(self, table: Table) -> Table:
        # A title or header that is repeated from an earlier page has no place on this one.
        near = next(([box] for row in table.rows for cell in row.boxes for box in cell), [])
        if table.title:
            self._new_line()
            self._write(table.title, near)
        header = table.header and self._row(table.header, near)
        return replace(table, header=header, rows=[self._row(row, near) for row in table.rows])

    def _row(self, row: Row, near: Sequence[Box]) -> Row:
        self._new_line()
        if not self._on_page:
            return Row(row.cells, row.number, start=self._write(CELL_BAR.join(row.cells), ()), exact=row.exact)
        start, last = self._length, next((cell[:1] for cell in row.boxes if cell), near)
        for column, cell in enumerate(row.cells):
            self._write(CELL_BAR * bool(column), last)
            own = (row.boxes[column] if row.boxes else ()) or last
            self._write(cell, own)
            last = own[-1:]
        return replace(row, boxes=(), start=start)

    def _new_line(self) -> None:
        self._join("\n" * bool(self._length))

    def _join(self, marks: str) -> None:
        self.pieces.append(marks)
        self._length += len(marks)

    def _write(self, text: str, boxes: Sequence[Box]) -> int:
        start = self._length
        self._join(text)
        if self._on_page:
            count = len(text.split())
            self.boxes += boxes if len(boxes) == count else [union(boxes) if boxes else WHOLE] * count
        return start


def markdown(blocks: Iterable[Block]) -> str:
    """Blocks as a document to read. The parts of a table are joined, and running headers and footers are left out."""
    shown = (block for block in blocks if not isinstance(block, Margin))
    return "\n\n".join(filter(None, (text for _, run in groupby(shown, _run) for text in _written(list(run)))))


def _run(block: Block) -> object:
    """Neighbouring blocks for which this is equal are written together."""
    return (block.number, block.title, _headings(block)) if isinstance(block, Table) else block.kind


def _headings(table: Table) -> list[str]:
    return list(filter(None, table.header.cells)) if table.header else []


def _written(run: Sequence[Block]) -> Iterator[str]:
    words = [block for block in run if isinstance(block, Words)]
    match run[0]:
        case Table(title=title):
            yield _escaped(title)
            yield _pipe_table([block for block in run if isinstance(block, Table)])
        case Code():
            code = "\n".join(block.text for block in words)
            fence = "`" * (max(map(len, re.findall("``+", code)), default=2) + 1)
            yield f"{fence}\n{code}\n{fence}"
        case ListItem():
            yield "\n".join(_list_lines([block for block in run if isinstance(block, ListItem)]))
        case _:
            yield from map(_paragraph, words)


def _paragraph(block: Words) -> str:
    match block:
        case Heading():
            return f"{'#' * min(max(block.level, 1), 6)} {re.sub(' (?=#+$)', r' \\', _inline(block.text))}"
        case Field():
            return _escaped(f"{block.label.text}: {block.text}")
    return _escaped(block.text)


def _list_lines(entries: Sequence[ListItem]) -> Iterator[str]:
    indents = [0]
    for entry in entries:
        # Markdown has only bullets and "1.", so any other number stays as text after a bullet.
        counted = re.fullmatch(r"\d{1,9}[.)]", entry.marker)
        marker = f"{entry.marker} " if counted else "- "
        kept = entry.marker if not counted and re.search(r"\w|[☐☑☒]", entry.marker) else ""
        del indents[entry.depth + 1 :]
        yield " " * indents[-1] + marker + _escaped(" ".join(f"{kept} {entry.text}".split()))
        indents.append(indents[-1] + len(marker))


def _pipe_table(parts: Sequence[Table]) -> str:
    header = parts[0].header.cells if parts[0].header else []
    rows = [row.cells for part in parts for row in part.rows]
    width = max(map(len, [header, *rows]))
    if not header and width <= 1:
        return "\n\n".join(_escaped(cell) for cells in rows for cell in cells)
    lines = [[_inline(cell).replace("|", r"\|") for cell in cells] for cells in [header, *rows]]
    lines.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join([*cells, *[''] * (width - len(cells))])} |" for cells in lines)


def _inline(text: str) -> str:
    return _INLINE_MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _escaped(text: str) -> str:
    return "\n".join(_LINE_MARKUP.sub(r"\g<0>\\", _inline(line)) for line in text.splitlines() if line.strip())
