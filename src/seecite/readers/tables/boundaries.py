"""Finding where one table ends and the next begins, in rows that arrive one at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from seecite.core.blocks import Row
from seecite.readers.tables.headers import figure_columns, filled, is_label, shape_of, top_of

LOOK_AHEAD = 24


def cut(row: Row, start: int, end: int) -> Row:
    """Some of a row's columns, with empty cells for those that it lacks."""
    if start == 0 and len(row.cells) == end:
        return row

    def own[Each](values: Sequence[Each], empty: Each) -> Sequence[Each]:
        return [*values[start:end], *[empty] * (end - max(len(values), start))] if values else ()

    return Row(own(row.cells, ""), row.number, own(row.boxes, ()), exact=own(row.exact, ""))


class RowQueue:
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
        ahead = self._peek(LOOK_AHEAD)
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
        gaps = [after_gap for _, after_gap in self._peek(len(sample))]
        may_end &= not (len(gaps) > 3 and all(gaps[1:]))  # Some programs write an empty line after every row.
        previous = None
        while entry := self._ahead.popleft() if self._ahead else next(self._source, None):
            row, after_gap = entry
            if after_gap and may_end and previous is not None and not _carries_on(row, columns, numeric):
                self._ahead.appendleft(entry)
                if _starts_anew(self.opening(), headings, columns, numeric, is_far=row.number > previous + 2):
                    return
                self._ahead.popleft()
            previous = row.number
            if next(filter(None, row.cells)) not in openers or list(filter(None, row.cells)) not in headings:
                yield row


def _carries_on(row: Row, columns: set[int], numeric: set[int]) -> bool:
    """Whether it is plainly one more row of a table with these columns."""
    own = filled(row)
    shapes = {shape_of(row.cells[at]) for at in own if at in numeric}
    return columns.issuperset(own) and "number" in shapes and "text" not in shapes


def _starts_anew(
    rows: Sequence[Row], headings: Sequence[Sequence[str]], columns: set[int], numeric: set[int], is_far: bool
) -> bool:
    """Whether the rows after a gap are another table, or notes beneath this one."""
    if all(map(is_label, rows)):
        return len(columns) > 1 and len(rows) < LOOK_AHEAD
    titles, headers = top_of(rows)
    first = rows[titles]
    if not headers:
        return not columns.intersection(filled(first))
    if list(filter(None, first.cells)) in headings:
        return titles > 0
    own = {at for row in rows[titles:] for at in filled(row)}
    words_for_figures = any(shape_of(first.cells[at]) in ("text", "year") for at in numeric & own)
    is_evident = any(shape_of(first.cells[at]) != "blank" for at in figure_columns(rows[titles + headers :]))
    if not columns.issuperset(own):
        return True
    # A row such as "Ann, unpaid" has words among figures too, but not in the style of the headings.
    is_out_of_style = first.cells[min(own)][:1].isupper() and not _is_capitalised(first.cells)
    if len(rows) == titles + headers or (
        is_out_of_style and own == columns and not titles and all(map(_is_capitalised, headings))
    ):
        return False
    return is_evident or words_for_figures or (titles > 0 and own != columns) or (is_far and not numeric)


def _is_capitalised(cells: Sequence[str]) -> bool:
    return not any(cell[:1].islower() for cell in cells)
