"""The process that runs SQL. DuckDB's own limits miss some functions, so only ending a process bounds a query.

It takes a statement on standard input, replies with the names of the tables that it needs, takes those, and
replies with an `Outcome`. Either reply may be a UsageError instead.
"""

import math
import os
import pickle
import re
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

import duckdb
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from seecite.core.errors import UsageError, first_line
from seecite.core.tables import PLACE_COLUMNS, TOTAL_COLUMN, Scalar
from seecite.index.tables.query import IDLE_SECONDS, OUT_OF_MEMORY, OUT_OF_TIME, Limits, Outcome
from seecite.index.tables.statements import Statement

_MOST_PLACES = 200
_MOST_LISTED = 40
_SETTINGS: dict[str, Any] = {
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "threads": min(os.process_cpu_count() or 1, 4),
}
# Once external access is off, the temporary folder cannot be unset, so that comes after the settings above.
_SET_UP = """
    SET enable_external_access = false; SET TimeZone = 'UTC'; SET lock_configuration = true; CREATE SCHEMA with_totals
"""


class _Watchdog:
    """Ends this process when it is past its time or its memory."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self.allow(IDLE_SECONDS)
        threading.Thread(target=self._watch, daemon=True).start()

    def allow(self, seconds: float, more_memory: float = math.inf) -> None:
        self._bounds = time.monotonic() + seconds, self._process.memory_info().rss + more_memory

    def _watch(self) -> None:
        while True:
            deadline, memory = self._bounds
            if time.monotonic() > deadline:
                os._exit(OUT_OF_TIME)
            if memory < math.inf and self._process.memory_info().rss > memory:
                os._exit(OUT_OF_MEMORY)
            time.sleep(0.02)


def _answer(sql: str, limits: Limits, watchdog: _Watchdog) -> Outcome | UsageError:
    columns: dict[str, list[str]] = {}
    try:
        watchdog.allow(limits.seconds, limits.memory)
        with duckdb.connect(config=_SETTINGS | {"memory_limit": f"{limits.memory}B"}) as connection:
            connection.execute(_SET_UP)
            statement = Statement(connection, sql)
            watchdog.allow(IDLE_SECONDS)  # Fetching tables from a slow store is not the query's time.
            _send(statement.tables)
            files = {name: pq.ParquetFile(pa.BufferReader(stored)) for name, stored in _receive().items()}
            watchdog.allow(limits.seconds, limits.memory)
            columns = {
                name: [each for each in file.schema_arrow.names if each[0] != "_"] for name, file in files.items()
            }
            tables = {name: _load(file, statement) for name, file in files.items()}
            _show(connection, tables, statement, statement.columns)
            names, rows = _fetch(connection, sql, limits)
            return Outcome(
                names,
                rows,
                None if statement.takes_any_column else statement.columns,
                _places(connection, tables, statement),
                statement.with_totals,
            )
    except UsageError as error:
        return error
    except duckdb.OutOfMemoryException, MemoryError:
        os._exit(OUT_OF_MEMORY)
    except (duckdb.Error, pa.ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
        message = f"The query failed: {re.sub(r'^[\w ]+ Error: ', '', first_line(error).rstrip('!'))}."
        if isinstance(error, duckdb.BinderException):
            for name, own in columns.items():
                message += f" {name} has {', '.join(own[:_MOST_LISTED])}{', …' * (len(own) > _MOST_LISTED)}."
        return UsageError(message)


def _load(file: pq.ParquetFile, statement: Statement) -> pa.Table:
    wanted = statement.columns | {TOTAL_COLUMN, *(PLACE_COLUMNS if statement.filter_on_places() else ())}
    every = statement.takes_any_column
    return file.read([name for name in file.schema_arrow.names if name in wanted or (every and name[0] != "_")])


def _show(
    connection: duckdb.DuckDBPyConnection, tables: Mapping[str, pa.Table], statement: Statement, named: set[str]
) -> None:
    """Make a view of each table, without those of seecite's own columns that are not named."""
    for name, table in tables.items():
        connection.register(f"stored {name}", table)
        shown = [_quoted(each) for each in table.column_names if each[0] != "_" or each in named]
        select = f"SELECT {', '.join(shown) or 'NULL'} FROM {_quoted(f'stored {name}')}"
        connection.execute(f"CREATE OR REPLACE VIEW {_quoted(name)} AS {select} WHERE NOT {TOTAL_COLUMN}")
        if name in statement.with_totals:
            connection.execute(f"CREATE OR REPLACE VIEW with_totals.{_quoted(name)} AS {select}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _fetch(
    connection: duckdb.DuckDBPyConnection, sql: str, limits: Limits
) -> tuple[list[str], list[tuple[Scalar, ...]]]:
    reader: Any = connection.execute(sql).to_arrow_reader(1024)
    rows: list[tuple[Scalar, ...]] = []
    size = 0
    for batch in reader:
        size += batch.nbytes
        if len(rows) + len(batch) > limits.rows:
            raise UsageError(f"The result has over {limits.rows:,} rows. Add a LIMIT or a WHERE, or total them.")
        if size > limits.result_bytes:
            raise UsageError(f"The result is over {limits.result_bytes / 1e6:g} MB. Ask for fewer rows or columns.")
        rows += zip(*(map(_scalar, column.to_pylist()) for column in batch.columns), strict=True)
    return reader.schema.names, rows


def _scalar(value: object) -> Scalar:
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0:
        return int(value)
    if isinstance(value, pa.MonthDayNano):
        parts = {"months": value.months, "days": value.days, "seconds": Decimal(value.nanoseconds) / 10**9}
        return " ".join(f"{count} {unit}" for unit, count in parts.items() if count) or "0 seconds"
    if isinstance(value, list):
        return ", ".join(str(_scalar(each)) for each in value)
    return value if value is None or isinstance(value, int | float | Decimal | date | str) else str(value)


def _places(connection: duckdb.DuckDBPyConnection, tables: Mapping[str, pa.Table], statement: Statement) -> list[Any]:
    """The places of the rows that a simple filter kept. Empty where that is not known, or they are very many."""
    if tables and (sql := statement.filter_on_places()):
        _show(connection, tables, statement, statement.columns | set(PLACE_COLUMNS))
        with suppress(duckdb.Error):  # As when the filter uses a name from the SELECT list.
            places = connection.sql(sql).limit(_MOST_PLACES + 1).fetchall()
            return places if len(places) <= _MOST_PLACES else []
    return []


def _send(reply: object) -> None:
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _receive() -> Any:
    try:
        return pickle.load(sys.stdin.buffer)
    except EOFError:
        os._exit(0)


def main() -> None:
    watchdog = _Watchdog()
    while True:
        sql, limits = _receive()
        reply = _answer(sql, limits, watchdog)
        pa.default_memory_pool().release_unused()
        watchdog.allow(IDLE_SECONDS)
        _send(reply)


if __name__ == "__main__":
    main()
