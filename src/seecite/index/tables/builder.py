"""Gathering the tables of a file from its items, as Parquet with typed columns."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import batched, islice, zip_longest
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from seecite.core.blocks import Row, Table
from seecite.core.items import Item
from seecite.core.source import Source
from seecite.core.tables import PLACE_COLUMNS, TOTAL_COLUMN, Column, TableInfo
from seecite.core.values import UNKNOWN, Notation, agreed
from seecite.index.tables.columns import Batches, ColumnBuilder
from seecite.index.tables.names import column_name, unique
from seecite.index.tables.totals import TotalFinder

_BATCH_CELLS = 400_000
_BATCH_ROWS = 2000
_MOST_COLUMNS = 2000
_PLACE_TYPES = [pa.int32(), pa.int64(), pa.int64(), pa.string()]


class BuiltTable(NamedTuple):
    info: TableInfo
    parquet: bytes


class TableBuilder:
    """Takes one file's items in order, and then gives its tables. It holds their cells compressed, and no item."""

    def __init__(self) -> None:
        self._tables: dict[tuple[str | None, int], _GrowingTable] = {}
        self._latest: _GrowingTable | None = None

    def add(self, item: Item) -> None:
        for part in item.blocks:
            if isinstance(part, Table) and part.rows:
                if (key := (item.source.member, part.number)) not in self._tables:
                    self._tables[key] = _GrowingTable(part, item.source)
                if self._latest and self._latest is not self._tables[key]:
                    self._latest.flush()
                self._latest = self._tables[key]
                self._latest.add(part, item.source)

    def finish(self) -> Iterator[BuiltTable]:
        shown: defaultdict[str | None, list[Notation]] = defaultdict(list)
        for (member, _), table in self._tables.items():
            table.flush()
            shown[member] += table.notations
        in_file = {member: agreed(notations) for member, notations in shown.items()}
        self._latest = None
        for member, number in list(self._tables):
            if built := self._tables.pop((member, number)).finish(in_file[member]):
                yield built


class _GrowingTable:
    def __init__(self, first: Table, source: Source) -> None:
        self._title, self._source = first.title, replace(source, box=None)
        self._headings = first.header.cells if first.header else ()
        self._hint = UNKNOWN
        self._columns: list[ColumnBuilder] = []
        self._places = Batches()
        self._sizes: list[int] = []
        self._waiting: list[tuple[Row, Source]] = []
        self._waiting_cells = 0
        self._is_too_wide = False

    def add(self, part: Table, source: Source) -> None:
        self._hint = self._hint.or_else(agreed(part.notations))
        self._waiting += [(row, source) for row in part.rows]
        self._waiting_cells += len(part.rows) * len(part.rows[0].cells)
        if self._source.lines and source.lines and source.page == self._source.page:
            self._source = replace(self._source, lines=(self._source.lines[0], source.lines[1]))
        # Each column of a batch has a fixed cost, so a wide table's batches are larger.
        if self._waiting_cells >= _BATCH_CELLS * (1 if len(self._waiting) >= _BATCH_ROWS else 8):
            self.flush()

    def flush(self) -> None:
        if not (waiting := self._waiting):
            return
        self._waiting, self._waiting_cells = [], 0
        self._is_too_wide |= any(len(row.cells) > _MOST_COLUMNS for row, _ in waiting)
        texts = list(islice(zip_longest(*(row.cells for row, _ in waiting), fillvalue=""), _MOST_COLUMNS))
        exact = list(islice(zip_longest(*(row.exact for row, _ in waiting), fillvalue=""), _MOST_COLUMNS))
        for at in range(len(self._columns), len(texts)):
            self._columns.append(column := ColumnBuilder(self._headings[at] if at < len(self._headings) else ""))
            for size in self._sizes:
                column.add([""] * size, None)
        for column, own, behind in zip_longest(self._columns, texts, exact):
            column.add(own or [""] * len(waiting), behind)
        places = zip(*((at.page, row.number or None, at.part, at.member) for row, at in waiting), strict=True)
        arrays = map(pa.array, places, _PLACE_TYPES, strict=True)
        self._places.append(**dict(zip(PLACE_COLUMNS, arrays, strict=True)))
        self._sizes.append(len(waiting))

    @property
    def notations(self) -> list[Notation]:
        return [column.notation for column in self._columns]

    def finish(self, in_file: Notation) -> BuiltTable | None:
        columns = [column for column in self._columns if column.heading or not column.is_empty]
        notation = agreed(self.notations).or_else(in_file)
        for column in columns:
            column.settle(notation, self._hint)
        described = _described(columns)
        if [(column.heading, column.type) for column in described] in ([], [("", "VARCHAR")]):
            return None  # These are lines of text, such as the notes beneath a table.
        finder, sink = TotalFinder(sum(self._sizes)), pa.BufferOutputStream()
        names = [*(column.name for column in described), *PLACE_COLUMNS, TOTAL_COLUMN]
        writer, totals = None, 0
        for places, *batches in zip(self._places, *(column.batches() for column in columns), strict=True):
            flags = finder.flags([shown for shown, _ in batches], [arrays[0] for _, arrays in batches])
            batch = pa.record_batch(
                [*(each for _, arrays in batches for each in arrays), *places.columns, flags], names
            )
            writer = writer or pq.ParquetWriter(sink, batch.schema, compression="zstd")
            writer.write_batch(batch)
            totals += int(flags.sum())
        assert writer
        writer.close()
        notes = list(_notes(totals, finder.doubtful, self._is_too_wide))
        info = TableInfo(self._title, self._source, described, sum(self._sizes) - totals, notes)
        return BuiltTable(info, sink.getvalue().to_pybytes())


def _described(columns: list[ColumnBuilder]) -> list[Column]:
    own = unique(column_name(column.heading, at) for at, column in enumerate(columns, 1))
    extra = unique([*own, *(f"{name}_{what}" for name in own for what in ("unit", "text"))])[len(own) :]
    named = zip(columns, own, batched(extra, 2, strict=True), strict=True)
    return [each for column, name, pair in named for each in column.described(name, *pair)]


def _notes(totals: int, doubtful: int, is_too_wide: bool) -> Iterator[str]:
    if totals:
        yield f"Its printed totals ({totals}) are left out; put with_totals. before its name to have them."
    if doubtful:
        yield f'Rows labelled "Total" that do not add up the rows above ({doubtful}) are counted as data.'
    if is_too_wide:
        yield f"Only its first {_MOST_COLUMNS:,} columns can be queried."
