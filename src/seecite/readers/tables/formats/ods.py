"""ODS, whose cells hold their text as shown beside their value."""

import re
from collections.abc import Iterator
from decimal import Decimal
from zipfile import ZipFile

from lxml import etree

from seecite.readers.tables.formats.package import Element, name_of, release
from seecite.readers.tables.number_formats import Shown, hours, with_exact
from seecite.readers.tables.sheets import Merge, Sheet, SheetRow, check_size

_TABLE, _OFFICE, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "style")
)
_LINK = "{http://www.w3.org/1999/xlink}href"
_LAST_COLUMN = 16384
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")
_CODE = re.compile(r"0\d+|\d+(-\d+)+")

type Events = Iterator[tuple[str, Element]]


def sheets(archive: ZipFile) -> Iterator[Sheet]:
    hidden_styles = set()
    tags = [
        f"{_TABLE}table",
        f"{_TABLE}table-row",
        f"{_TABLE}table-column",
        f"{_TABLE}shapes",
        f"{_STYLE}table-properties",
    ]
    with archive.open("content.xml") as stream:
        events = etree.iterparse(stream, ("start", "end"), tag=tags, resolve_entities=False)
        for event, element in events:
            if name_of(element) == "table-properties" and element.get(f"{_TABLE}display") == "false":
                hidden_styles.add(element.getparent().get(f"{_STYLE}name"))
            elif (event, name_of(element), name_of(element.getparent())) == ("start", "table", "spreadsheet"):
                sheet = Sheet(element.get(f"{_TABLE}name", ""), element.get(f"{_TABLE}style-name") in hidden_styles)
                sheet.rows = _rows(archive, events, sheet)
                yield sheet
            elif (event, name_of(element)) == ("end", "table-row"):
                release(element)  # It is in a sheet that was not read.


def _rows(archive: ZipFile, events: Events, sheet: Sheet) -> Iterator[SheetRow]:
    row, column = 1, 0
    for event, element in events:
        match event, name_of(element):
            case "end", "table":
                return
            case "end", "shapes":
                sheet.drawings += _drawings(archive, element)
            case "end", "table-column":
                first, column = column, min(column + _count(element, "columns-repeated"), _LAST_COLUMN)
                sheet.hidden_columns.update(range(first, column) if _is_hidden(element) else ())
            case "end", "table-row":
                cells, repeats = _cells(archive, element, row, sheet), _count(element, "rows-repeated")
                if cells:
                    check_size(repeats * (max(cells) + 1))
                for offset in range(repeats if cells else 1):
                    yield SheetRow(row + offset, cells, _is_hidden(element))
                row += repeats
                release(element)


def _cells(archive: ZipFile, row: Element, number: int, sheet: Sheet) -> dict[int, Shown]:
    cells: dict[int, Shown] = {}
    end = 0
    for cell in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
        start, end = end, min(end + _count(cell, "columns-repeated"), _LAST_COLUMN)
        if not len(cell) or name_of(cell) != "table-cell":
            continue
        if text := _paragraphs(cell):
            cells |= dict.fromkeys(range(start, end), with_exact(text, _exact(cell, text)))
        rows, columns = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
        if rows * columns > 1:
            sheet.merges[number].append(Merge(number + rows - 1, start, start + columns - 1))
        for child in cell:
            if name_of(child) == "annotation":
                sheet.notes[number][start] = _paragraphs(child)
            elif name_of(child) != "p":
                sheet.drawings += _drawings(archive, child)
    return cells


def _exact(cell: Element, text: str) -> str:
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "currency" if not _CODE.fullmatch(text):
            return f"{_number(cell):f}"
        case "percentage":
            return f"{(_number(cell) * 100).normalize():f}"
        case "date":
            return str(cell.get(f"{_OFFICE}date-value", "")).removesuffix("T00:00:00")
        case "time" if (found := _DURATION.fullmatch(cell.get(f"{_OFFICE}time-value", ""))) and int(found[2]) >= 24:
            return found[1] + hours(int(found[2]) + int(found[3]) / 60 + float(found[4]) / 3600)
    return ""


def _number(cell: Element) -> Decimal:
    return Decimal(f"{float(cell.get(f'{_OFFICE}value', 0)):.15g}")


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _is_hidden(line: Element) -> bool:
    return line.get(f"{_TABLE}visibility") == "collapse" and not name_of(line.getparent()).endswith("-group")


def _paragraphs(element: Element) -> str:
    for space in element.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = " "
    return "\n".join("".join(line.itertext()) for line in element.iterchildren("{*}p")).strip()


def _drawings(archive: ZipFile, element: Element) -> Iterator[bytes | str]:
    for shape in element.iter("{*}text-box", "{*}custom-shape", "{*}image"):
        yield archive.read(link) if (link := shape.get(_LINK)) in archive.NameToInfo else _paragraphs(shape)
