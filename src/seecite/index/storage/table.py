"""The LanceDB table, with reads that outlast a writer's clean-up and writes that leave nothing behind if they fail."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import lancedb
import pyarrow as pa

from seecite.core.errors import LibraryError, first_line
from seecite.index.storage import layout, maintenance
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.rows import FORMAT_VERSION, Manifest

_NAME = layout.TABLE.removesuffix(".lance")
_LANCE_ERRORS = (ValueError, RuntimeError, OSError)
BATCH_ROWS = 2000
_RETRY_SECONDS = (0, 0.01, 0.05, 0.2)


class Table:
    def __init__(self, location: str, connect: Callable[[Any], Any]) -> None:
        self.location, self._blobs = location, BlobStore(location)
        self._identity = self._identity_now()
        # Without an interval, an open table never sees another process's commits.
        self._database = lancedb.connect(location, read_consistency_interval=timedelta(0))
        self._lance = connect(self._database)
        self._schema: pa.Schema = self._lance.schema

    @classmethod
    def open(cls, location: str) -> Table | None:
        """The table at a location, or None if there is none. Nothing is created."""
        try:
            if "://" not in location:
                Path(location, layout.TABLE).stat()
            return _retried(lambda: cls(location, lambda database: database.open_table(_NAME)))
        except FileNotFoundError, NotADirectoryError:
            return None
        except _LANCE_ERRORS as error:
            if "was not found" in str(error):
                return None
            raise _unreadable(location, error) from error

    @classmethod
    def create(cls, location: str, schema: pa.Schema) -> Table:
        with explaining_writes(location):
            BlobStore(location).write(layout.CREATED, str(time.time_ns()).encode())
            return cls(location, lambda database: database.create_table(_NAME, schema=schema, exist_ok=True))

    @property
    def is_replaced(self) -> bool:
        """Whether the library has been deleted, or another put in its place. That one counts its versions afresh."""
        return self._identity_now() != self._identity

    @property
    def schema(self) -> pa.Schema:
        if Manifest.of(self._schema).format_version < FORMAT_VERSION:  # Another process may have migrated it.
            self._schema = self.read(lambda lance: lance.schema)
        return self._schema

    def read[Result](self, action: Callable[[Any], Result]) -> Result:
        """Run anything that only reads Lance's table."""
        try:
            return _retried(lambda: action(self._lance))
        except _LANCE_ERRORS as error:
            raise _unreadable(self.location, error) from error

    def scan(self, condition: str, columns: list[str]) -> pa.Table:
        """The rows that meet a condition. A column that an earlier format lacks is null."""
        return _with_nulls(self.read(lambda lance: self._select(lance, condition, columns).to_arrow()), columns)

    def batches(self, condition: str, columns: list[str]) -> Iterator[pa.Table]:
        """The same a few at a time, for the writer. Arrow sets room aside even for absent vectors."""
        for batch in self.read(lambda lance: self._select(lance, condition, columns).to_batches(BATCH_ROWS)):
            yield _with_nulls(pa.Table.from_batches([batch]), columns)

    def overwrite(self, rows: pa.RecordBatchReader) -> None:
        with self.writing():
            self._database.create_table(_NAME, rows, rows.schema, mode="overwrite", on_bad_vectors="null")

    @contextmanager
    def writing(self) -> Iterator[Any]:
        """Lance's table, for the holder of the writer's lock."""
        with explaining_writes(self.location):
            try:
                yield self._lance
            except _LANCE_ERRORS:
                with suppress(*_LANCE_ERRORS):
                    if not self._blobs.stamp(layout.UNDO):  # A clean-up would take the version to go back to.
                        maintenance.discard_failed_writes(self._lance, self.location)
                raise

    def _select(self, lance: Any, condition: str, columns: list[str]) -> Any:
        present = set(self.schema.names)
        return lance.search().where(condition).select([name for name in columns if name in present]).limit(None)

    def _identity_now(self) -> object:
        with suppress(FileNotFoundError):
            inode = None if "://" in self.location else Path(self.location).stat().st_ino
            return inode, self._blobs.stamp(layout.CREATED)
        return None


@contextmanager
def explaining_writes(location: str) -> Iterator[None]:
    try:
        yield
    except _LANCE_ERRORS as error:
        cause = "the disk is full" if "No space left" in str(error) else first_line(error)
        raise LibraryError(
            f"Cannot write to {location}: {cause}. What was indexed before is safe; make room and index again."
        ) from error


def among(column: str, values: Collection[str]) -> str:
    return f"{column} IN ({', '.join(map(quoted, values))})" if values else "false"


def quoted(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def _with_nulls(table: pa.Table, columns: list[str]) -> pa.Table:
    present = set(table.column_names)
    return pa.table({name: table[name] if name in present else pa.nulls(len(table)) for name in columns})


def _retried[Result](action: Callable[[], Result]) -> Result:
    """A writer's clean-up can take a version away in mid-read. The next try reads the one that replaced it."""
    for pause in _RETRY_SECONDS:
        with suppress(*_LANCE_ERRORS):
            return action()
        time.sleep(pause)
    return action()


def _unreadable(location: str, error: Exception) -> LibraryError:
    return LibraryError(
        f"The library at {location} cannot be read ({first_line(error)}). "
        "Check its permissions and its drive or bucket. If it is damaged, index into a new one."
    )
