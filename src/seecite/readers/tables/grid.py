"""From rows of cells to tables, and from a table to parts of an item's size."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from seecite.core.blocks import Row, Table
from seecite.core.passages import ITEM_WORDS
from seecite.core.values import UNKNOWN, Notation
from seecite.readers.tables.headers import Top, figure_columns, filled, is_label, joined, shape_of, top_of

_LOOK_AHEAD = 24
_PIECE_CELLS = 100_000
_LETTERS_IN_WORD = 8
_LONGEST_TITLE = 600
_NOTATION_ROWS = 200


def tables_in(
    rows: Iterable[Row | Sequence[str]], numbers: Iterator[int], header_rows: int | None = None, title: str = ""
) -> Iterator[Table]:
    """The tables in a grid of cells. A very long one comes in pieces that share its number.

    `numbers` counts the file's tables: pass one `itertools.count()` for the whole file.
    `header_rows` is how many rows the format marks as headings, and makes the grid one table. With None, the titles,
    the header and the starts of further tables are found from the cells.
    """
    queue = _Queue(rows)
    while opening := queue.opening():
        top = top_of(opening) if header_rows is None else Top(0, min(header_rows, len(opening)))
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
        yield from _pieces(table, body, margin)
        title = ""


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


def _pieces(table: Table, body: Iterator[Row], margin: int) -> Iterator[Table]:
    rows: list[Row] = []
    cells = 0
    for row in body:
        if cells >= _PIECE_CELLS:
            yield _squared(replace(table, rows=rows))
            # Its empty first columns stay, since a later piece may have text there.
            rows, cells, margin = [], 0, 0
        rows.append(row)
        cells += len(row.cells)
    yield _squared(replace(table, rows=rows), margin)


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


def cut(row: Row, start: int, end: int) -> Row:
    """Some of a row's columns, with empty cells for those that it lacks."""
    if start == 0 and len(row.cells) == end:
        return row

    def own[Each](values: Sequence[Each], empty: Each) -> Sequence[Each]:
        return [*values[start:end], *[empty] * (end - max(len(values), start))] if values else ()

    return Row(own(row.cells, ""), row.number, own(row.boxes, ()), exact=own(row.exact, ""))


class _Queue:
    """The rows that have text, each with whether an empty one came before it."""

    def __init__(self, rows: Iterable[Row | Sequence[str]]) -> None:
        self._source = self._tidied(rows)
        self._ahead: deque[tuple[Row, bool]] = deque()

    @staticmethod
    def _tidied(rows: Iterable[Row | Sequence[str]]) -> Iterator[tuple[Row, bool]]:
        after_gap = False
        for given in rows:
            row = given if isinstance(given, Row) else Row(given)
            cells = [" ".join(cell.split()) for cell in row.cells]
            if any(cells):
                yield (row if cells == row.cells else replace(row, cells=cells)), after_gap
            after_gap = not any(cells)

    def _peek(self, count: int) -> list[tuple[Row, bool]]:
        self._ahead.extend(islice(self._source, max(count - len(self._ahead), 0)))
        return list(islice(self._ahead, count))

    def opening(self) -> list[Row]:
        """The next rows at one length, as far as the first gap that could end a table."""
        ahead = self._peek(_LOOK_AHEAD)
        rows = [row for row, _ in ahead[:1]]
        in_band = 0
        for (previous, _), (row, after_gap) in pairwise(ahead):
            in_band += not is_label(previous)
            if after_gap and in_band >= 2:
                break
            in_band *= not after_gap
            rows.append(row)
        width = max((filled(row)[-1] + 1 for row in rows), default=0)
        return [cut(row, 0, width) for row in rows]

    def drop(self, count: int) -> None:
        for _ in range(count):
            self._ahead.popleft()

    def body(self, heading: Sequence[Row], sample: Sequence[Row], may_end: bool) -> Iterator[Row]:
        """The rows up to the next table, less any repeats of the header."""
        headings = [list(filter(None, row.cells)) for row in heading]
        openers = {cells[0] for cells in headings}
        numeric = figure_columns(sample)
        columns = {at for row in (*heading, *sample) for at in filled(row)}
        # The sample was judged as one table already.
        settled = len(sample) if all(not gap for _, gap in self._peek(len(sample))[1:]) else 1
        while entry := self._ahead.popleft() if self._ahead else next(self._source, None):
            row, after_gap = entry
            settled -= 1
            if after_gap and may_end and settled < 0 and not _carries_on(row, columns, numeric):
                self._ahead.appendleft(entry)
                if _starts_anew(self.opening(), headings, columns, numeric):
                    return
                self._ahead.popleft()
            if next(filter(None, row.cells)) not in openers or list(filter(None, row.cells)) not in headings:
                yield row


def _carries_on(row: Row, columns: set[int], numeric: set[int]) -> bool:
    """Whether it is plainly one more row of a table with these columns."""
    own = filled(row)
    shapes = {shape_of(row.cells[at]) for at in own if at in numeric}
    return columns.issuperset(own) and bool(shapes) and shapes <= {"number", "blank"}


def _starts_anew(rows: Sequence[Row], headings: Sequence[Sequence[str]], columns: set[int], numeric: set[int]) -> bool:
    """Whether the rows after a gap are another table, or notes beneath this one."""
    if all(map(is_label, rows)):
        return len(columns) > 1 and len(rows) < _LOOK_AHEAD
    titles, headers = top_of(rows)
    first = rows[titles]
    if not headers:
        return not columns.intersection(filled(first))
    if list(filter(None, first.cells)) in headings:
        return titles > 0
    own = {at for row in rows[titles:] for at in filled(row)}
    words_for_figures = any(shape_of(first.cells[at]) in ("text", "year") for at in numeric & own)
    is_evident = any(shape_of(first.cells[at]) != "blank" for at in figure_columns(rows[titles + headers :]))
    if len(rows) == titles + headers:
        return not columns.issuperset(own)
    return is_evident or words_for_figures or not columns.issuperset(own) or (titles > 0 and own != columns)
