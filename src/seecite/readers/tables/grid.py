"""From rows of cells to tables, and from a table to parts of an item's size."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from seecite.core.blocks import Row, Table
from seecite.core.passages import ITEM_WORDS
from seecite.core.values import UNKNOWN, Notation
from seecite.readers.tables.boundaries import LOOK_AHEAD, RowQueue, cut
from seecite.readers.tables.headers import Top, figure_columns, filled, is_label, joined, top_of

_PIECE_CELLS = 100_000
_LETTERS_IN_WORD = 8
_LONGEST_TITLE = 600
_NOTATION_ROWS = 200
_NOTE = re.compile(r"[*†#]|\w+: |(\S+ ){5}")


def tables_in(
    rows: Iterable[Row | Sequence[str]], numbers: Iterator[int], header_rows: int | None = None, title: str = ""
) -> Iterator[Table]:
    """The tables in a grid of cells. A very long one comes in pieces that share its number.

    `numbers` counts the file's tables: pass one `itertools.count()` for the whole file.
    `header_rows` is how many rows the format marks as headings, and makes the grid one table. With None, the titles,
    the header and the starts of further tables are found from the cells.
    """
    queue = RowQueue(rows)
    is_first = True
    while opening := queue.opening():
        if header_rows is not None:
            top = Top(0, min(header_rows, len(opening)))
        else:
            top = top_of(opening) if is_first or not _are_notes(opening) else Top(0, 0)
        heading = opening[top.titles : sum(top)]
        titles = [title, *(" ".join(dict.fromkeys(filter(None, row.cells))) for row in opening[: top.titles])]
        if len(named := "\n".join(filter(None, titles))) > _LONGEST_TITLE and top.titles:
            # So much text is not a title, and is not repeated in every part.
            yield _squared(Table(None, opening[: top.titles], next(numbers), title))
            named = ""
        queue.drop(sum(top))
        table = Table(joined(heading) if heading else None, [], next(numbers), named)
        margin = min(filled(row)[0] for row in opening[top.titles :])
        body = queue.body(heading, opening[sum(top) :], may_end=header_rows is None)
        for piece, is_last in _pieces(table, body):
            notes = _notes_beneath(piece) if is_last and header_rows is None else []
            # A long table keeps its empty first columns, since a later piece may have text there.
            margin *= is_last
            yield _squared(replace(piece, rows=piece.rows[: len(piece.rows) - len(notes)]), margin)
            if notes:
                yield _squared(Table(None, notes, next(numbers)), margin)
        title, is_first = "", False


def parts_of(table: Table, words: int = ITEM_WORDS) -> Iterator[Table]:
    """A table cut into parts of about so many words, each with the title and the header."""
    head = _size(table.header.cells) + _size([table.title]) if table.header else _size([table.title])
    # Under a long header the parts grow, so that repeating it at most doubles the text.
    room = max(words - head, head, words // 2)
    rows: list[Row] = []
    notations = None
    used = 0
    for row in table.rows:
        size = _size(row.cells)
        if rows and used + size > room and used >= head:
            if notations is None:
                notations = _notations(table)
            yield Table(table.header, rows, table.number, table.title, notations=notations)
            rows, used = [], 0
        rows.append(row)
        used += size
    yield replace(table, rows=rows, notations=notations or table.notations)


def rows_of(part: Table) -> tuple[int, int]:
    """The numbers of its first and last row."""
    rows = part.rows or [part.header or Row(())]
    return rows[0].number, rows[-1].number


def _notations(table: Table) -> Sequence[Notation]:
    """What rows from all over a table show of how it is written, which one part alone may not."""
    sample = table.rows[:: len(table.rows) // _NOTATION_ROWS + 1]
    notations = replace(table, rows=sample).column_notations()
    return notations if any(notation != UNKNOWN for notation in notations) else ()


def _size(cells: Sequence[str]) -> int:
    """About how many words they hold. Text without spaces is measured by its length."""
    text = " ".join(cells)
    return max(len(text.split()), len(text.encode(errors="replace")) // _LETTERS_IN_WORD)


def _pieces(table: Table, body: Iterator[Row]) -> Iterator[tuple[Table, bool]]:
    """Each with whether it is the last."""
    rows: list[Row] = []
    cells = 0
    for row in body:
        if cells >= _PIECE_CELLS:
            yield replace(table, rows=rows), False
            rows, cells = [], 0
        rows.append(row)
        cells += len(row.cells)
    yield replace(table, rows=rows), True


def _are_notes(rows: Sequence[Row]) -> bool:
    return all(map(is_label, rows)) and not figure_columns(rows)


def _notes_beneath(table: Table) -> Sequence[Row]:
    """Its last rows, if they are lines such as "Source: the payroll" and not records with one cell filled."""
    rows = table.rows
    start = next((at + 1 for at in reversed(range(len(rows))) if not is_label(rows[at])), 0)
    if not 0 < start < len(rows) or not _are_notes(rows[start:]):
        return []
    column = filled(rows[start])[0]
    if column > filled(table.header or rows[0])[0]:
        return []
    above = rows[max(start - LOOK_AHEAD, 0) : start]
    is_unlike = column in figure_columns(above) or (
        bool(_NOTE.match(rows[start].cells[column]))
        and not any(_NOTE.match("".join(row.cells[column : column + 1])) for row in above)
    )
    return rows[start:] if is_unlike else []


def _squared(table: Table, margin: int = 0) -> Table:
    """With rows of one length, and without the empty columns on either side."""
    rows = [table.header, *table.rows] if table.header else table.rows
    if margin:
        margin = min(margin, *(filled(row)[0] for row in rows))
    width = max(len(row.cells) for row in rows)
    while not any(len(row.cells) >= width and row.cells[width - 1] for row in rows):
        width -= 1
    header = table.header and cut(table.header, margin, width)
    return replace(table, header=header, rows=[cut(row, margin, width) for row in table.rows])
