"""Workbooks, with values as their cells show them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from zipfile import ZipFile

from seecite.core.blocks import Block, Heading, Paragraph, Section
from seecite.core.errors import UnreadableError
from seecite.core.items import Item
from seecite.core.rendering import item_of
from seecite.core.source import Source
from seecite.readers.documents import archive, web
from seecite.readers.documents.flow import Flow, Picture
from seecite.readers.documents.properties import file_info
from seecite.readers.options import Options, Reading
from seecite.readers.tables import delimited
from seecite.readers.tables.formats import ods, package, xls, xlsb, xlsx
from seecite.readers.tables.grid import parts_of, rows_of, tables_in
from seecite.readers.tables.sheets import Sheet, SheetView
from seecite.readers.tables.side_by_side import grids_in

_MANIFEST = "META-INF/manifest.xml"


def count_pages(path: Path, options: Options) -> float:
    return archive.count_pages(path, options) if _start(path).startswith(b"PK") else path.stat().st_size / 20_000


def read(path: Path, options: Options) -> Reading:
    """The format is told from the content, since many programs export a web page or a TSV under the name .xls."""
    start = _start(path)
    if start.startswith(archive.COMPOUND_FILE):
        yield from _reading(path, xls.sheets(path), {}, options)
    elif start.startswith(b"PK") or path.suffix.lower() != ".xls":
        with archive.opened(path) as parts:
            sheets = _zipped_sheets(parts)
            declared = archive.properties_in(
                parts, "meta.xml" if _MANIFEST in parts.NameToInfo else "docProps/core.xml"
            )
            yield from _reading(path, sheets, declared, options)
    elif b"urn:schemas-microsoft-com:office:spreadsheet" in start:
        raise UnreadableError("it is in Excel 2003's XML format; save it as XLSX")
    else:
        is_web_page = start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<")
        yield from web.read(path, options) if is_web_page else delimited.read(path, options)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _zipped_sheets(parts: ZipFile) -> Iterator[Sheet]:
    if _MANIFEST in parts.NameToInfo and b"encryption-data" in parts.read(_MANIFEST):
        raise UnreadableError("it has a password; save a copy without one")
    if "content.xml" in parts.NameToInfo:
        return ods.sheets(parts)
    for workbook in package.related(parts, "", "officeDocument"):
        return xlsb.sheets(parts, workbook) if workbook.endswith(".bin") else xlsx.sheets(parts, workbook)
    raise UnreadableError("it is a ZIP archive with no workbook in it; save it again")


def _reading(path: Path, sheets: Iterable[Sheet], declared: Mapping[str, str | None], options: Options) -> Reading:
    flow, numbers = Flow(options), count()
    outline, omissions = [], []
    for page, sheet in enumerate(sheets, 1):
        if sheet.hidden:
            omissions.append(f"sheet {page} is hidden; unhide it to have it read")
            continue
        place, view = Source(str(path), page, heading=sheet.name), SheetView(sheet)
        outline.append(Section(sheet.name, 1, place))
        yield from ((item, None) for item in _items(place, view, numbers))
        yield from flow.items(
            place, [Picture(each) if isinstance(each, bytes) else Paragraph(each) for each in sheet.drawings]
        )
        if view.hides_cells:
            omissions.append(f"sheet {page} has hidden rows or columns; unhide them to have them read")
    yield replace(file_info(declared, None), outline=outline, omissions=[*omissions, *flow.omissions])


def _items(place: Source, view: SheetView, numbers: Iterator[int]) -> Iterator[Item]:
    opening: list[Block] = [Heading(place.heading or "")]
    for index, grid in enumerate(grids_in(view.rows())):
        for table in tables_in(grid, numbers):
            for part in parts_of(table):
                # Tables that stand side by side have the same rows.
                source = replace(place, lines=(lines := rows_of(part)), part=index or None)
                yield item_of(source, [*opening, part, *view.notes(lines[1])])
                opening = []
    for index, note in enumerate(view.notes(math.inf)):
        yield item_of(replace(place, lines=note.lines, part=index), [note])
