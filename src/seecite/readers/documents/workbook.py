"""Excel workbooks, with values as their cells show them."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.packaging.relationship import get_dependents, get_rels_path

from seecite.core.source import Source
from seecite.readers.documents import archive
from seecite.readers.documents.blocks import Block, Figure, Flow, Table
from seecite.readers.documents.tables import numbered
from seecite.readers.options import Options, Reading

count_pages = archive.count_pages


def read(path: Path, options: Options) -> Reading:
    warnings.filterwarnings("ignore", module="openpyxl")
    with (
        archive.opened(path) as parts,
        closing(load_workbook(path, read_only=True, data_only=True)) as values,
        closing(load_workbook(path, read_only=True)) as formulas,
    ):
        flow = Flow(options)
        for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
            place = Source(str(path), values.sheetnames.index(sheet.title) + 1, heading=sheet.title)
            blocks: list[Block] = [Table(numbered(_rows(sheet, written)), numbered=True)]
            yield from flow.items(place, [*blocks, *_pictures(parts, sheet._worksheet_path)])


def _rows(sheet: Any, written: Any) -> Iterator[list[str]]:
    # Many programs declare a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    written.reset_dimensions()
    for cells, formulas in zip(sheet.iter_rows(), written.iter_rows(values_only=True), strict=True):
        # A formula that no spreadsheet program has worked out yet has no value, and stands for itself.
        yield [
            _shown(cell.value, cell.number_format) if cell.value is not None else _unworked(cell, formula)
            for cell, formula in zip(cells, formulas, strict=True)
        ]


def _unworked(cell: Any, formula: Any) -> str:
    return formula if isinstance(formula, str) and cell.data_type == "n" else ""


def _shown(value: Any, number_format: str) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ", "minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    number = Decimal(f"{value:.15g}")
    if "%" in re.sub(r'"[^"]*"|\\.', "", number_format):
        return f"{(number * 100).normalize():f}%"
    if re.fullmatch("00+", number_format):
        return f"{number:f}".zfill(len(number_format))
    currency = re.search("[$€£¥]", number_format.replace("[$", "["))
    return f"{currency[0] if currency else ''}{number:f}"


def _pictures(parts: ZipFile, name: str) -> Iterator[Figure]:
    if (relations := get_rels_path(name)) in parts.NameToInfo:
        for relation in get_dependents(parts, relations):
            if relation.Type.endswith("/drawing"):
                yield from _pictures(parts, relation.target)
            elif relation.Type.endswith("/image") and relation.target in parts.NameToInfo:
                yield Figure(parts.read(relation.target))
