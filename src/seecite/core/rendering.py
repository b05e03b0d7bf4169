"""Turning blocks into text: an item's text for search and prompts, and Markdown for reading."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from seecite.core.blocks import Block, Field, ListItem, Row, Table, Words
from seecite.core.items import Item
from seecite.core.source import WHOLE, Box, Source, Span, union

_BAR = " | "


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
        start, last = self._length, next((cell[:1] for cell in row.boxes if cell), near)
        for column, cell in enumerate(row.cells):
            self._write(_BAR * bool(column), last)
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
