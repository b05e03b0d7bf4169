"""XLSX and XLSM. Sheets are streamed here, since openpyxl's streaming leaves out merges, notes and what is hidden."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_ISO8601, to_excel

from seecite.readers.tables.formats.package import Element, drawings, elements, name_of, related, relations
from seecite.readers.tables.number_formats import Shown, format_code, shown
from seecite.readers.tables.sheets import Merge, Sheet, SheetRow

_TRUE = ("1", "true")
_LAST_COLUMN = 16384
_ESCAPE = re.compile("_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
_THREAD_PREAMBLE = re.compile(r"\A\[Threaded comment\].*?\nComment:", re.DOTALL)


def sheets(archive: ZipFile, workbook: str) -> Iterator[Sheet]:
    reader, parts = _SheetReader(archive, workbook), relations(archive, workbook)
    for entry in elements(archive, workbook, "sheet"):
        sheet = Sheet(entry.get("name"), entry.get("state", "visible") != "visible")
        relation = parts.get(next((value for key, value in entry.items() if key.endswith("}id")), ""))
        if not sheet.hidden and relation and relation.kind == "worksheet":
            reader.fill(sheet, relation.part)
        yield sheet


class _SheetReader:
    def __init__(self, archive: ZipFile, workbook: str) -> None:
        self._archive = archive
        self._from_1904 = any(each.get("date1904") in _TRUE for each in elements(archive, workbook, "workbookPr"))
        strings = related(archive, workbook, "sharedStrings")
        self._strings = [_text(each) for part in strings for each in elements(archive, part, "si")]
        self._codes: dict[str, str] = {}
        for part in related(archive, workbook, "styles"):
            for styles in elements(archive, part, "styleSheet"):
                own = {int(each.get("numFmtId")): each.get("formatCode") for each in styles.iterfind("{*}numFmts/*")}
                for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                    self._codes[str(at)] = format_code(int(style.get("numFmtId", 0)), own)

    def fill(self, sheet: Sheet, part: str) -> None:
        archive = self._archive
        tables = related(archive, part, "table")
        is_filtered = any(True for table in tables for _ in elements(archive, table, "filterColumn"))
        # Merges and filters are listed after the rows.
        for element in elements(archive, part, "row", "col", "mergeCell", "filterColumn"):
            match name_of(element):
                case "col" if _is_hidden(element):
                    last = min(int(element.get("max")), _LAST_COLUMN)
                    sheet.hidden_columns.update(range(int(element.get("min")) - 1, last))
                case "mergeCell":
                    left, top, right, bottom = range_boundaries(element.get("ref"))
                    if left and top:
                        sheet.merges[top].append(Merge(bottom, left - 1, right - 1))
                case "filterColumn":
                    is_filtered = True
        for notes in related(archive, part, "comments"):
            for note in elements(archive, notes, "comment"):
                column, row, *_ = range_boundaries(note.get("ref"))
                sheet.notes[row][column - 1] = _THREAD_PREAMBLE.sub("", _text(note))
        sheet.drawings += drawings(archive, part)
        sheet.rows = self._rows(part, is_filtered)

    def _rows(self, part: str, is_filtered: bool) -> Iterator[SheetRow]:
        number = 0
        for row in elements(self._archive, part, "row"):
            number, column = int(float(row.get("r", number + 1))), -1
            cells = {}
            for cell in row.iterchildren("{*}c"):
                place = cell.get("r")
                column = column_index_from_string(place.rstrip("0123456789")) - 1 if place else column + 1
                if len(cell):
                    cells[column] = self._cell(cell)
            yield SheetRow(number, cells, not is_filtered and _is_hidden(row))

    def _cell(self, cell: Element) -> Shown:
        kind, code = cell.get("t", "n"), self._codes.get(cell.get("s", "0"), "General")
        if kind == "inlineStr":
            return shown(_text(cell), code)
        if not (value := next((each.text for each in cell if each.tag.endswith("}v")), None)):
            # A formula that no spreadsheet program has worked out yet has no value, and stands for itself.
            formula = cell.findtext("{*}f")
            return Shown(f"={formula}" if formula and kind == "n" else "")
        match kind:
            case "n":
                return shown(float(value), code, self._from_1904)
            case "s":
                return shown(self._strings[int(value)], code)
            case "b":
                return shown(value in _TRUE, code)
            case "d":
                return shown(float(to_excel(from_ISO8601(value))), code)
        return shown(value, code)


def _is_hidden(line: Element) -> bool:
    return line.get("hidden") in _TRUE and line.get("outlineLevel", "0") == "0"


def _text(element: Element) -> str:
    """Its runs of text, without the guides to pronunciation that Japanese cells carry."""
    text = "".join(run.text or "" for run in element.iter("{*}t") if name_of(run.getparent()) != "rPh")
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
