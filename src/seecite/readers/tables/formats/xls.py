"""XLS, the format of Excel 97 to 2003."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import xlrd

from seecite.core.errors import UnreadableError
from seecite.readers.tables.number_formats import Shown, format_code, shown
from seecite.readers.tables.sheets import Merge, Sheet, SheetRow

_LOCAL_DATES = (14, 22)


def sheets(path: Path) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True)
    except xlrd.XLRDError:
        raise UnreadableError("it has a password or is not a workbook; save a copy without one, as XLSX") from None
    with book:
        own = {number: each.format_str for number, each in book.format_map.items() if number not in _LOCAL_DATES}
        codes = [format_code(style.format_key, own) for style in book.xf_list]
        filtered = {name.scope for name in book.name_obj_list if name.name == "_FilterDatabase"}
        for index in range(book.nsheets):
            stored = book.sheet_by_index(index)
            sheet = Sheet(stored.name, bool(stored.visibility), _rows(stored, codes, index in filtered))
            sheet.hidden_columns.update(at for at, column in stored.colinfo_map.items() if _is_hidden(column))
            for top, bottom, left, right in stored.merged_cells:
                sheet.merges[top + 1].append(Merge(bottom, left, right - 1))
            for (row, column), note in stored.cell_note_map.items():
                sheet.notes[row + 1][column] = note.text
            yield sheet
            book.unload_sheet(index)


def _rows(sheet: Any, codes: list[str], is_filtered: bool) -> Iterator[SheetRow]:
    for row in range(sheet.nrows):
        own = ((at, cell) for at, cell in enumerate(sheet.row(row)) if cell.value != "")
        cells = {at: _cell(cell, codes[cell.xf_index], bool(sheet.book.datemode)) for at, cell in own}
        yield SheetRow(row + 1, cells, not is_filtered and _is_hidden(sheet.rowinfo_map.get(row)))


def _cell(cell: Any, code: str, from_1904: bool) -> Shown:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return Shown(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return shown(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value, code, from_1904)


def _is_hidden(line: Any) -> bool:
    return bool(line and line.hidden and not line.outline_level)
