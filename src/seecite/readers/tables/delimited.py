"""CSV and TSV files, with commas, semicolons, tabs or bars."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from seecite.core.blocks import Row
from seecite.core.rendering import item_of
from seecite.core.source import Source
from seecite.core.values import Notation
from seecite.readers.decoding import decode
from seecite.readers.options import Options, Reading
from seecite.readers.tables.grid import parts_of, rows_of, tables_in

_LONGEST_QUOTED = 2**20
_SAMPLE = 200_000
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How programs stop Excel from taking the zeros off a code."""


def count_pages(path: Path, options: Options) -> float:
    return path.stat().st_size / 6000


def read(path: Path, options: Options) -> Reading:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_QUOTED))
    content = decode(path.read_bytes())
    if declared := re.match(r'"?sep=([^\n"])"?(?=\n)', content):  # Excel's way of saying it.
        delimiter, content = declared[1], content[declared.end() :]
    else:
        # csv.Sniffer is misled by a title row and by decimal commas. On a tie, a comma is likeliest to be in the data.
        delimiter = max("\t;|,", key=lambda candidate: _regularity(content[:_SAMPLE], candidate))
    for table in tables_in(_rows(content, delimiter), count()):
        if delimiter == ";":  # Spreadsheets write semicolons where the comma is the decimal mark.
            table = replace(table, notations=[Notation(",")] * len((table.header or table.rows[0]).cells))
        for part in parts_of(table):
            yield item_of(Source(str(path), lines=rows_of(part)), [part]), None


def _regularity(content: str, delimiter: str) -> int:
    """How many of the first rows it splits into the same number of columns."""
    widths = [len(row.cells) for row in islice(_rows(content, delimiter), 50) if any(row.cells)]
    is_one_column = delimiter == "," and widths[:1] == [1] and _has_only_decimal_commas(content)
    return 0 if is_one_column else max(Counter(width for width in widths if width > 1).values(), default=0)


def _has_only_decimal_commas(content: str) -> bool:
    return all(re.fullmatch(r"[^\w,]*[\d.]*(,\d+)?[^\w,]*", line) for line in content.split("\n", 51)[1:50])


def _rows(content: str, delimiter: str) -> Iterator[Row]:
    lines = _Lines(content)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    number = 1
    while True:
        lines.taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if cells is None or (len(lines.taken) > 1 and _are_whole_rows(lines.taken, delimiter, len(cells))):
            lines.give_back_all_but_first()
            cells = _with_stray_quotes(lines.taken[0].removesuffix("\n"), delimiter)
        if '="' in lines.taken[0]:
            cells = [kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell for cell in cells]
        yield Row(cells, number)
        number += len(lines.taken)


def _are_whole_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether what reads as one cell of several lines is several rows, with a stray quote in the first and the last."""
    return width > 1 and all(line.count(delimiter) == width - 1 for line in lines)


def _with_stray_quotes(line: str, delimiter: str) -> list[str]:
    """One line's cells, where a quote that does not enclose a cell is part of its text."""
    mark = re.escape(delimiter)
    found = re.finditer(rf'(?: *"((?:[^"]|"")*+)" *|([^{mark}]*)){mark}', line + delimiter)
    return [cell[2] if cell[1] is None else cell[1].replace('""', '"') for cell in found]


class _Lines:
    """A text's lines. It keeps those of the current row, so that they can be read again after a stray quote."""

    def __init__(self, content: str) -> None:
        self.taken: list[str] = []
        self._lines = re.finditer(r"[^\n]*\n|[^\n]+", content)
        self._again: deque[str] = deque()

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        if self.taken and self._again:
            # An open quote has run through these lines in vain once. Trying again would take quadratic time.
            raise csv.Error
        self.taken.append(line := self._again.popleft() if self._again else next(self._lines)[0])
        return line

    def give_back_all_but_first(self) -> None:
        self._again.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
