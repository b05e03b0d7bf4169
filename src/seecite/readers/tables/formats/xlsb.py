"""XLSB, whose parts are binary records, as [MS-XLSB] describes them. Libraries for it leave out number formats."""

from collections.abc import Iterator
from enum import IntEnum
from io import BufferedReader
from struct import unpack_from
from typing import IO
from zipfile import ZipFile

from xlrd import error_text_from_code
from xlrd.sheet import unpack_RK

from seecite.readers.tables.formats.package import drawings, related, relations
from seecite.readers.tables.number_formats import format_code, shown
from seecite.readers.tables.sheets import Merge, Sheet, SheetRow

_LAST_COLUMN = 16383


class _Record(IntEnum):
    ROW = 0
    RK = 2
    ERROR = 3
    BOOL = 4
    REAL = 5
    STRING = 6
    SHARED = 7
    FORMULA_STRING = 8
    FORMULA_REAL = 9
    FORMULA_BOOL = 10
    FORMULA_ERROR = 11
    SHARED_STRING = 19
    FORMAT = 44
    STYLE = 47
    COLUMNS = 60
    RICH_STRING = 62
    PROPERTIES = 153
    SHEET = 156
    FILTER = 163
    MERGE = 176
    CELL_STYLES = 617
    NOTE = 635
    NOTE_TEXT = 637


def sheets(archive: ZipFile, workbook: str) -> Iterator[Sheet]:
    reader, parts = _SheetReader(archive, workbook), relations(archive, workbook)
    for kind, record in _records(archive, workbook):
        if kind == _Record.SHEET:
            sheet = Sheet(_string(record, 12 + 2 * _length(record, 8)), hidden=record[0] != 0)
            relation = parts.get(_string(record, 8))
            if not sheet.hidden and relation and relation.kind == "worksheet":
                reader.fill(sheet, relation.part)
            yield sheet


class _SheetReader:
    def __init__(self, archive: ZipFile, workbook: str) -> None:
        self._archive = archive
        self._from_1904 = any(
            kind == _Record.PROPERTIES and record[0] & 1 for kind, record in _records(archive, workbook)
        )
        strings = _records(archive, *related(archive, workbook, "sharedStrings"))
        self._strings = [_string(record, 1) for kind, record in strings if kind == _Record.SHARED_STRING]
        own: dict[int, str] = {}
        self._codes: dict[int, str] = {}
        for kind, record in _records(archive, *related(archive, workbook, "styles")):
            match kind:
                case _Record.FORMAT:
                    own[unpack_from("<H", record)[0]] = _string(record, 2)
                case _Record.CELL_STYLES:
                    self._codes.clear()  # Those before were the named styles.
                case _Record.STYLE:
                    self._codes[len(self._codes)] = format_code(unpack_from("<H", record, 2)[0], own)

    def fill(self, sheet: Sheet, part: str) -> None:
        archive, is_filtered = self._archive, False
        row = column = 0
        for kind, record in _records(
            archive, part, *related(archive, part, "table"), *related(archive, part, "comments")
        ):
            match kind:
                case _Record.COLUMNS:
                    first, last, _, _, flags = unpack_from("<4IH", record)
                    if flags & 0x0701 == 1:  # Hidden, and in no group.
                        sheet.hidden_columns.update(range(first, min(last, _LAST_COLUMN) + 1))
                case _Record.MERGE:
                    top, bottom, left, right = unpack_from("<4I", record)
                    sheet.merges[top + 1].append(Merge(bottom + 1, left, right))
                case _Record.FILTER:
                    is_filtered = True
                case _Record.NOTE:
                    _, row, _, column = unpack_from("<4I", record)
                case _Record.NOTE_TEXT:
                    sheet.notes[row + 1][column] = _string(record, 1)
        sheet.drawings += drawings(archive, part)
        sheet.rows = self._rows(part, is_filtered)

    def _rows(self, part: str, is_filtered: bool) -> Iterator[SheetRow]:
        row = None
        for kind, record in _records(self._archive, part):
            if kind == _Record.ROW:
                if row:
                    yield row
                is_hidden = record[11] & 0x17 == 0x10  # Of no height, and in no group.
                row = SheetRow(unpack_from("<I", record)[0] + 1, {}, is_hidden and not is_filtered)
            elif row and (value := self._value(kind, record)) is not None:
                column, style = unpack_from("<II", record)
                code = self._codes.get(style & 0xFFFFFF, "General")
                row.cells[min(column, _LAST_COLUMN)] = shown(value, code, self._from_1904)
        if row:
            yield row

    def _value(self, kind: int, record: bytes) -> float | str | bool | None:
        match kind:
            case _Record.RK:
                return float(unpack_RK(record[8:12]))
            case _Record.REAL | _Record.FORMULA_REAL:
                return float(unpack_from("<d", record, 8)[0])
            case _Record.SHARED:
                return self._strings[_length(record, 8)]
            case _Record.STRING | _Record.FORMULA_STRING:
                return _string(record, 8)
            case _Record.RICH_STRING:
                return _string(record, 9)
            case _Record.BOOL | _Record.FORMULA_BOOL:
                return bool(record[8])
            case _Record.ERROR | _Record.FORMULA_ERROR:
                return str(error_text_from_code.get(record[8], "#N/A"))
        return None


def _records(archive: ZipFile, *parts: str) -> Iterator[tuple[int, bytes]]:
    for part in parts:
        with archive.open(part) as packed:
            stream = BufferedReader(packed)  # type: ignore[type-var]
            while stream.peek(1):
                kind = _varint(stream)
                yield kind, stream.read(_varint(stream))


def _varint(stream: IO[bytes]) -> int:
    number = 0
    for shift in range(0, 28, 7):
        byte = stream.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def _length(record: bytes, at: int) -> int:
    """A string that is absent has the length -1."""
    return max(int(unpack_from("<i", record, at)[0]), 0)


def _string(record: bytes, at: int) -> str:
    return record[at + 4 : at + 4 + 2 * _length(record, at)].decode("utf-16-le", "replace")
