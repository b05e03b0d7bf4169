"""Read-only SQL over a library's tables."""

import atexit
import os
import pickle
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, NamedTuple

from seecite.core.errors import UsageError
from seecite.core.source import Source
from seecite.core.tables import QueryResult, Scalar, TableInfo
from seecite.runtime.processes import start_module

OUT_OF_TIME, OUT_OF_MEMORY = 71, 72
"""The engine's exit statuses."""
IDLE_SECONDS = 60
_LONGEST_SQL = 100_000
_MOST_LISTED = 10

type Place = tuple[int | None, int | None, int | None, str | None]
"""A row's page, row or line, part and member."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 20
    memory: int = 10**9
    rows: int = 10_000
    result_bytes: int = 20 * 10**6


class StoredTable(NamedTuple):
    info: TableInfo
    load: Callable[[], bytes]
    """Gives its Parquet bytes. It is called only if a query names the table."""


class Outcome(NamedTuple):
    """What the engine sends back."""

    columns: list[str]
    rows: list[tuple[Scalar, ...]]
    columns_read: set[str] | None
    """None for all."""
    places: list[Place]
    with_totals: set[str]


def run_query(sql: str, tables: Mapping[str, StoredTable], limits: Limits | None = None) -> QueryResult:
    """Run one SELECT over `tables`, whose names are in lower case. Past a limit it fails, and never gives a part."""
    if len(sql) > _LONGEST_SQL:
        raise UsageError(f"A query may have up to {_LONGEST_SQL:,} characters.")
    limits = limits or Limits()
    with _engine() as engine:
        named = engine.exchange((sql.encode(errors="replace").decode(), limits), limits)
        for name, is_its_own in named.items():
            if name not in tables and not is_its_own:
                raise UsageError(_no_table(name, list(tables)))
        read = {name: tables[name] for name in named if name in tables}
        outcome: Outcome = engine.exchange({name: table.load() for name, table in read.items()}, limits)
    sources = [table.info.source for table in read.values()]
    if outcome.places:
        sources = _sources(sources[0], outcome.places)
    notes = [note for name, table in read.items() for note in _notes(name, table.info, outcome)]
    return QueryResult(outcome.columns, outcome.rows, sources, notes)


def _no_table(name: str, names: Sequence[str]) -> str:
    near = get_close_matches(name, names, _MOST_LISTED) + [each for each in names if name in each]
    listed = list(dict.fromkeys(near or names))[:_MOST_LISTED]
    cure = f"Try {', '.join(listed)}; `tables` lists them all." if listed else "No file in scope has a table."
    return f'There is no table "{" ".join(name.split())[:100]}". {cure}'


def _sources(table: Source, places: Sequence[Place]) -> list[Source]:
    """The places of some rows of a table, with neighbouring rows joined."""
    sources: list[Source] = []
    for page, row, part, member in places:
        lines = (row, row) if row and table.lines else None
        heading = table.heading if page == table.page else None
        source = replace(table, page=page, lines=lines, part=part, member=member, heading=heading)
        last = sources[-1] if sources else None
        if last and last.lines and row == last.lines[1] + 1 and last == replace(source, lines=last.lines):
            sources[-1] = replace(last, lines=(last.lines[0], last.lines[1] + 1))
        else:
            sources.append(source)
    return list(dict.fromkeys(sources))


def _notes(name: str, table: TableInfo, outcome: Outcome) -> Iterator[str]:
    if name not in outcome.with_totals:
        yield from (f"{name}: {note}" for note in table.notes)
    for column in table.columns:
        if outcome.columns_read is None or column.name in outcome.columns_read:
            yield from (f"{name}.{column.name}: {note}" for note in column.notes)


class _Engine:
    """A process that runs one query at a time, each in a database of its own."""

    def __init__(self) -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = start_module("seecite.index.tables.engine", start_new_session=True, **pipes)
        self._owner, self._replied = os.getpid(), time.monotonic()
        self._between_queries = True

    @property
    def is_ready(self) -> bool:
        is_fresh = self._owner == os.getpid() and time.monotonic() - self._replied < IDLE_SECONDS / 2
        return self._between_queries and is_fresh and self._process.poll() is None

    def exchange(self, message: object, limits: Limits) -> Any:
        assert self._process.stdin and self._process.stdout
        self._between_queries = False
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            reply = pickle.load(self._process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            cause = {
                OUT_OF_TIME: f"took over {limits.seconds:g} s",
                OUT_OF_MEMORY: f"needed over {limits.memory / 1e6:,.0f} MB of memory",
            }.get(self._process.wait(), "stopped the SQL engine")
            raise UsageError(f"The query {cause}. Ask for less, or check the conditions of its joins.") from None
        self._between_queries, self._replied = isinstance(reply, Outcome | UsageError), time.monotonic()
        if isinstance(reply, UsageError):
            raise reply
        return reply

    def stop(self) -> None:
        if self._owner == os.getpid():
            self._process.kill()
            with suppress(OSError), self._process:
                pass


_idle: list[_Engine] = []


@contextmanager
def _engine() -> Iterator[_Engine]:
    """One is kept for the next query, since starting takes longer than most queries do."""
    engine = _idle_engine() or _Engine()
    try:
        yield engine
    finally:
        if engine.is_ready and not _idle:
            _idle.append(engine)
        else:
            engine.stop()


def _idle_engine() -> _Engine | None:
    with suppress(IndexError):
        if (engine := _idle.pop()).is_ready:
            return engine
        engine.stop()
    return None


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()
