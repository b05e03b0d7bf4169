"""The LanceDB table: reading it while it is written, and writing it so that nothing removed stays behind."""

import json
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

# Lance reads this when it is imported; otherwise it reports routine events on standard error.
os.environ.setdefault("LANCEDB_LOG", "error")

import lancedb
import pyarrow as pa
from lancedb.index import FTS
from lancedb.query import MatchQuery

from seecite.core.errors import LibraryError, first_line
from seecite.core.items import Floats, Item, Span
from seecite.index import rows
from seecite.index.catalogue import Catalogue
from seecite.index.encoders import Encoder
from seecite.index.files import FileRecord
from seecite.index.rows import Entry, Row
from seecite.index.shelf import Shelf

FORMAT_VERSION = 1
_TABLE = "content"
_LANCE_ERRORS = (ValueError, RuntimeError, OSError)
_READ_ATTEMPTS = 4


@dataclass(frozen=True)
class Manifest:
    format_version: int
    text_encoder: str
    picture_encoder: str


class Match(NamedTuple):
    """A row that a query found. `span` is None for a whole item."""

    item_id: str
    span: Span | None
    score: float
    vector: Floats | None = None


class Store:
    def __init__(self, location: str, table: Any) -> None:
        self.location = location
        self.shelf = Shelf(location, "map")
        self._table = table
        recorded = json.loads(table.schema.metadata[b"seecite"])
        if recorded["format_version"] > FORMAT_VERSION:
            raise LibraryError(f"The library at {location} was written by a newer seecite. Upgrade to open it.")
        self.manifest = Manifest(**recorded)
        self._catalogue: tuple[int, Catalogue] | None = None

    @classmethod
    def open(cls, location: str) -> "Store | None":
        """The store at a location, or None if there is none. Nothing is created."""
        if "://" not in location and not Path(location, f"{_TABLE}.lance").exists():
            return None
        try:
            return cls(location, _connect(location).open_table(_TABLE))
        except _LANCE_ERRORS as error:
            if "was not found" in str(error):
                return None
            raise LibraryError(
                f"The library at {location} cannot be opened ({first_line(error)}). "
                "Check that it can be read, or delete it and index again."
            ) from error

    @classmethod
    def create(cls, location: str, text: Encoder, picture: Encoder) -> "Store":
        manifest = Manifest(FORMAT_VERSION, text.name, picture.name)
        schema = rows.schema(text.width, picture.width).with_metadata({"seecite": json.dumps(asdict(manifest))})
        with _writing(location):
            return cls(location, _connect(location).create_table(_TABLE, schema=schema, exist_ok=True))

    @property
    def catalogue(self) -> Catalogue:
        """What the latest commit holds. It is read again only after another commit."""
        version = self._table.version
        if self._catalogue is None or self._catalogue[0] != version:
            columns = dict.fromkeys(["id", "kind", "visual", "embeds", *rows.FILE_COLUMNS, *rows.SOURCE_COLUMNS])
            self._catalogue = version, Catalogue(self._scan("kind IN ('file', 'item')", list(columns)))
        return self._catalogue[1]

    def files(self) -> dict[str, FileRecord]:
        return self.catalogue.files

    def items(self, ids: Collection[str]) -> dict[str, Item]:
        found = self._scan(_among("id", ids), ["id", *rows.ITEM_COLUMNS]).to_pylist() if ids else []
        return {row["id"]: rows.item_in(row) for row in found}

    def entries(self, ids: Collection[str] | None = None, whole: bool = False) -> dict[str, Entry]:
        """Some items, or all, with their vectors. Snapshots are left out unless they are wanted `whole`."""
        columns = ["item_id", "span", "text_vector", "picture_vector", "caption_vector", *rows.ITEM_COLUMNS]
        if not whole:
            columns.remove("snapshot")
        table = self._scan("item_id IS NOT NULL" if ids is None else _among("item_id", ids), columns)
        return rows.entries_in(table if whole else table.append_column("snapshot", pa.nulls(len(table))))

    def by_keywords(self, query: str, paths: Collection[str] | None, limit: int) -> list[Match]:
        # A MatchQuery has no syntax, so quotes and operators in a question stay words.
        found = self._ranked(lambda: self._table.search(MatchQuery(query, "text")), ["_score"], paths, limit)
        return [_match(row, row["_score"]) for row in found.to_pylist()]

    def by_vector(
        self, column: str, vector: Floats, paths: Collection[str] | None, limit: int, with_vectors: bool = False
    ) -> list[Match]:
        def nearest() -> Any:
            return self._table.search(vector, vector_column_name=column).distance_type("dot")

        found = self._ranked(nearest, ["_distance", *[column] * with_vectors], paths, limit)
        vectors = found[column].to_numpy(zero_copy_only=False) if with_vectors else [None] * len(found)
        places = found.select(["item_id", "span", "_distance"]).to_pylist()
        return [_match(row, 1 - row["_distance"], own) for row, own in zip(places, vectors, strict=True)]

    def replace(self, contents: Sequence[tuple[FileRecord, Sequence[Entry]]]) -> None:
        """Swap in the whole content of some files, in one commit."""
        new = [row for record, entries in contents for row in rows.rows_of(record, entries)]
        self._upsert(new, _among("path", [record.path for record, _ in contents]))

    def restamp(self, records: Iterable[FileRecord]) -> None:
        """Update the records of files whose content is the same."""
        self._upsert([row for record in records for row in rows.rows_of(record, ())])

    def delete(self, paths: Collection[str]) -> None:
        with _writing(self.location):
            self._table.delete(_among("path", paths))

    def prepare(self) -> None:
        """Make the keyword index before any content, so that whatever is committed can be searched."""
        if not self._table.list_indices():
            self._index_keywords()

    def tidy(self) -> None:
        """Rewrite the table as one fresh piece: ranks do not depend on history, and what was deleted leaves the disk.

        Only the latest version is left afterwards, so older ones mean work to do, even from a run that was killed.
        """
        # Lance warns that this can fail a reader, which `_read` allows for.
        with _writing(self.location), warnings.catch_warnings(action="ignore", category=UserWarning):
            if len(self._table.list_versions()) > 1:
                # Lance only hides deleted rows, unless their fragment has another to merge with under one index.
                self._upsert([{"id": "mark", "kind": "mark"}])
                self._index_keywords()
                self._table.optimize(cleanup_older_than=timedelta(0), delete_unverified="://" not in self.location)

    def _index_keywords(self) -> None:
        with _writing(self.location):
            self._table.create_index("text", config=FTS(base_tokenizer="icu", stem=True, remove_stop_words=True))

    def _upsert(self, new: list[Row], instead_of: str | None = None) -> None:
        merge = self._table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()
        if instead_of:
            merge = merge.when_not_matched_by_source_delete(instead_of)
        with _writing(self.location):
            # Lance calls an absent vector a bad one.
            merge.execute(pa.Table.from_pylist(new, self._table.schema), on_bad_vectors="null")

    def _ranked(
        self, search: Callable[[], Any], more: list[str], paths: Collection[str] | None, limit: int
    ) -> pa.Table:
        def query() -> Any:
            found = search() if paths is None else search().where(_among("path", paths))
            return found.select(["item_id", "span", *more]).limit(limit)

        return self._read(query)

    def _scan(self, condition: str, columns: list[str]) -> pa.Table:
        return self._read(lambda: self._table.search().where(condition).select(columns).limit(None))

    def _read(self, query: Callable[[], Any]) -> pa.Table:
        """A writer's clean-up can take a version away in mid-query. The next try reads the one that replaced it."""
        for _ in range(_READ_ATTEMPTS):
            try:
                return query().to_arrow()
            except _LANCE_ERRORS as error:
                cause = error
        raise LibraryError(
            f"The library at {self.location} cannot be read ({first_line(cause)}). Delete it and index again."
        ) from cause


@contextmanager
def sole_writer(location: str) -> Iterator[None]:
    """Keep other writers out of a library on disk, creating its folder if need be."""
    if "://" in location:
        yield
        return
    try:
        Path(location).mkdir(parents=True, exist_ok=True)
        lock = FileLock(Path(location, "writer.lock")).acquire(timeout=1)
    except Timeout:
        raise LibraryError(f"Another process is writing to {location}. Try again when it ends.") from None
    except OSError as error:
        raise LibraryError(f"Cannot write to {location} ({error.strerror}). Name another with --library.") from None
    with lock:
        yield


@contextmanager
def _writing(location: str) -> Iterator[None]:
    try:
        yield
    except _LANCE_ERRORS as error:
        cause = "the disk is full" if "No space left" in str(error) else first_line(error)
        raise LibraryError(
            f"Cannot write to {location}: {cause}. What was indexed before is safe; make room and index again."
        ) from error


def _connect(location: str) -> Any:
    # Without an interval, an open table never sees another process's commits.
    return lancedb.connect(location, read_consistency_interval=timedelta(0))


def _match(row: Row, score: float, vector: Floats | None = None) -> Match:
    return Match(row["item_id"], row["span"] and Span(*row["span"]), score, vector)


def _among(column: str, values: Collection[str]) -> str:
    quoted = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    return f"{column} IN ({quoted})" if values else "false"
