"""Spelling out a table's rows. A small model cannot count columns, so each cell is given its row and its heading."""

from collections.abc import Iterator
from itertools import groupby

from seecite.core.blocks import Cell, Table
from seecite.core.items import Item, Span


def spelled_out(item: Item, span: Span) -> str:
    """The span's text, with "Docklands | 18 | 265" as "Docklands, Stations: 18. Docklands, Bikes: 265."."""
    pieces, position = [], span.start
    for row in _rows(item):
        start, end = row[0].span.start, row[-1].span.end
        if start < span.end and span.start < end and (sentences := " ".join(filter(None, map(_sentence, row)))):
            pieces += [item.text[position:start], sentences]
            position = end
    return "".join([*pieces, item.text[position : span.end]])


def _rows(item: Item) -> Iterator[list[Cell]]:
    for block in item.blocks:
        if isinstance(block, Table) and block.header:
            yield from (list(cells) for _, cells in groupby(block.cells(), lambda cell: cell.row))


def _sentence(cell: Cell) -> str | None:
    """None for an empty cell, and for the row's label, which the other cells' sentences hold."""
    is_label = not cell.value and (cell.column == 0 or cell.text == cell.row_header)
    if is_label or not cell.text:
        return None
    place = ", ".join(filter(None, [cell.row_header, cell.column_header]))
    return f"{place}: {cell.text}." if place else f"{cell.text}."
