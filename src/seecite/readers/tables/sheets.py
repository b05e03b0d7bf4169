"""A sheet as every workbook format gives it, and the rows of it that a viewer shows."""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from openpyxl.utils import get_column_letter

from seecite.core.blocks import Field, Row, Words
from seecite.core.errors import UnreadableError
from seecite.core.values import POINT, value_of
from seecite.readers.tables.number_formats import Shown

MOST_CELLS = 50_000_000
_WIDEST_MERGE = 100
_EMPTY = Shown("")


class SheetRow(NamedTuple):
    number: int
    cells: dict[int, Shown]
    """By column, from 0. Empty cells may be missing."""
    hidden: bool = False
    """Hidden by hand. Rows that a filter or a folded group hides are still the sheet's data."""


class Merge(NamedTuple):
    last_row: int
    first_column: int
    last_column: int


@dataclass
class Sheet:
    """A format may fill in the merges and notes of a row as late as when it gives that row."""

    name: str
    hidden: bool = False
    rows: Iterable[SheetRow] = ()
    hidden_columns: set[int] = field(default_factory=set)
    merges: defaultdict[int, list[Merge]] = field(default_factory=lambda: defaultdict(list))
    """By their first row."""
    notes: defaultdict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    """By row and column."""
    drawings: list[bytes | str] = field(default_factory=list)
    """Its pictures, and the words in its text boxes."""


def check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise UnreadableError(f"a sheet of it spans over {MOST_CELLS:,} cells, which is the limit; split it")


class SheetView:
    """What a viewer shows of a sheet."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._notes: deque[Field] = deque()
        self._merges: list[tuple[Merge, Shown]] = []
        self.hides_cells = False

    def rows(self) -> Iterator[Row]:
        """With one empty row for each gap."""
        last = size = 0
        for number, cells, hidden in self._sheet.rows:
            cells = self._merged(number, {at: cell for at, cell in cells.items() if cell.text})
            visible = {} if hidden else {at: cell for at, cell in cells.items() if at not in self._sheet.hidden_columns}
            self.hides_cells |= len(visible) < len(cells)
            notes = self._sheet.notes.pop(number, {})
            if not hidden:
                self._keep_notes(number, notes, next(iter(visible.values()), _EMPTY).text)
            if number > last + 1 or not (visible or hidden):
                yield Row(())
            last = number
            if visible:
                check_size(size := size + (width := max(visible) + 1))
                own = (visible.get(at, _EMPTY) for at in range(width) if at not in self._sheet.hidden_columns)
                texts, exact = zip(*own, strict=True)
                yield Row([_composed(text) for text in texts], number, exact=exact if any(exact) else ())
        for number, notes in sorted(self._sheet.notes.items()):
            self._keep_notes(number, notes, "")

    def notes(self, last_row: float) -> Iterator[Field]:
        """The notes on the rows so far, each once."""
        while self._notes and (lines := self._notes[0].lines) and lines[0] <= last_row:
            yield self._notes.popleft()

    def _keep_notes(self, row: int, notes: dict[int, str], row_label: str) -> None:
        for column, text in sorted(notes.items()):
            if column not in self._sheet.hidden_columns and text.strip():
                label = f"Note on {get_column_letter(column + 1)}{row}" + f" ({row_label[:60]})" * bool(row_label)
                label, text = (_composed(" ".join(each.split())) for each in (label, text))
                self._notes.append(Field(text, Words(label, lines=(row, row)), lines=(row, row)))

    def _merged(self, number: int, cells: dict[int, Shown]) -> dict[int, Shown]:
        """With a merged cell's text in each cell that it covers. An empty row stays empty, and a title stays single."""
        started = self._sheet.merges.pop(number, ())
        if not started and not self._merges:
            return cells
        self._merges = [each for each in self._merges if each[0].last_row >= number]
        self._merges += [(merge, cells.get(merge.first_column, _EMPTY)) for merge in started]
        if not cells or (len(cells) == len(started) == len(self._merges) == 1 and 0 in cells):
            return cells
        for merge, cell in self._merges:
            first = merge.first_column + (merge in started)
            covered = range(first, min(merge.last_column, first + _WIDEST_MERGE) + 1)
            cells |= dict.fromkeys(covered, _repeated(cell))
        return dict(sorted((at, cell) for at, cell in cells.items() if cell.text))


def _repeated(cell: Shown) -> Shown:
    """An amount is shown again but has no value again, so that a sum counts it once."""
    value = value_of(cell.exact or cell.text, POINT)
    is_amount = value and isinstance(value.value, Decimal) and not re.fullmatch(r"(19|20)\d\d", cell.text)
    return Shown(cell.text, "-") if is_amount else cell


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
