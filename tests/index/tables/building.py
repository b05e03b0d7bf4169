from itertools import count

from seecite.core.blocks import Row
from seecite.core.rendering import item_of
from seecite.core.source import Source
from seecite.index.tables.builder import TableBuilder
from seecite.index.tables.names import table_names
from seecite.index.tables.query import StoredTable
from seecite.readers.tables.grid import parts_of, tables_in


def stored(items):
    """The tables of some items, by their names in SQL."""
    builder = TableBuilder()
    for item in items:
        builder.add(item)
    built = list(builder.finish())
    names = table_names([table.info for table in built])
    return {
        name: StoredTable(info, lambda parquet=parquet: parquet)
        for name, (info, parquet) in zip(names, built, strict=True)
    }


def table_of(text):
    """The table `t`, from rows that are written as "a|b / c|d", with the header first."""
    rows = [Row(line.split("|"), number) for number, line in enumerate(text.split(" / "), 1)]
    parts = (part for table in tables_in(rows, count(), header_rows=1) for part in parts_of(table))
    return stored(item_of(Source("t.csv", lines=(part.rows[0].number, part.rows[-1].number)), [part]) for part in parts)
