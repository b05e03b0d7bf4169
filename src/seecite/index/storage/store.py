"""The LanceDB table: reading it while it is written, and writing it so that nothing removed stays behind."""

import json
import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

# Lance reads this when it is imported; otherwise it reports routine events on standard error.
os.environ.setdefault("LANCEDB_LOG", "error")

import lancedb
import pyarrow as pa
from lancedb.query import MatchQuery

from seecite.core.errors import LibraryError, first_line
from seecite.core.items import Floats, Item
from seecite.core.paths import prefix_of
from seecite.index.embedding.encoders import Encoder
from seecite.index.storage import maintenance, matches, rows
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.catalogue import Catalogue, Selection
from seecite.index.storage.matches import HeldVectors, Match, matches_in
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Content, Entry, Row

FORMAT_VERSION = 1
_TABLE = "content"
_PURGE_OWED = "purge-owed"
_LANCE_ERRORS = (ValueError, RuntimeError, OSError)
_READ_ATTEMPTS = 4
_MOST_RANGES = 50
_PROBES = 64
"""Partitions that a search of the whole library looks into. It takes many: a question lies far from all passages."""


@dataclass(frozen=True)
class Manifest:
    format_version: int
    text_encoder: str
    picture_encoder: str


class _Version(NamedTuple):
    """What has been read of one commit, and is read again only after another."""

    number: int
    catalogue: Catalogue
    vectors: dict[str, HeldVectors | None]


class Store:
    def __init__(self, location: str, table: Any) -> None:
        self.location = location
        self.shelf = BlobStore(location, "map")
        self.before_commit: Callable[[], None] = lambda: None
        """Set by the writer, to check that it still is the only one."""
        self._table, self._notes = table, BlobStore(location)
        recorded = json.loads(table.schema.metadata[b"seecite"])
        if recorded["format_version"] > FORMAT_VERSION:
            raise LibraryError(f"The library at {location} was written by a newer seecite. Upgrade to open it.")
        self.manifest = Manifest(**recorded)
        self._latest: _Version | None = None

    @classmethod
    def open(cls, location: str) -> Store | None:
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
    def create(cls, location: str, text: Encoder, picture: Encoder) -> Store:
        manifest = Manifest(FORMAT_VERSION, text.name, picture.name)
        schema = rows.schema(text.width, picture.width).with_metadata({"seecite": json.dumps(asdict(manifest))})
        with _writing(location):
            return cls(location, _connect(location).create_table(_TABLE, schema=schema, exist_ok=True))

    @property
    def catalogue(self) -> Catalogue:
        """What the latest commit holds."""
        return self._version().catalogue

    def files(self) -> dict[str, FileRecord]:
        return self.catalogue.files

    def files_under(self, roots: Iterable[str]) -> dict[str, FileRecord]:
        """For a few roots, without reading the others' records."""
        starts = {root: prefix_of(root) for root in roots}
        ranges = (
            f"path = {_quoted(root)} OR (path > {_quoted(start)} AND path < {_quoted(start + chr(0x10FFFF))})"
            for root, start in starts.items()
        )
        if len(starts) <= _MOST_RANGES:
            return self._records(" OR ".join(ranges))
        inside = tuple(starts.values())
        return {path: record for path, record in self.files().items() if path in starts or path.startswith(inside)}

    def files_of_size(self, sizes: Collection[int]) -> dict[str, FileRecord]:
        return self._records(f"size IN ({', '.join(map(str, sizes))})") if sizes else {}

    def items(self, ids: Collection[str]) -> dict[str, Item]:
        found = self._scan(_among("id", ids), ["id", *rows.ITEM_COLUMNS]).to_pylist() if ids else []
        return {row["id"]: rows.item_in(row) for row in found}

    def entries(self, ids: Collection[str]) -> dict[str, Entry]:
        """Some items with their vectors, but without snapshots and the times of words."""
        heavy = ["snapshot", "word_times"]
        table = self._scan(_among("item_id", ids), [name for name in rows.ENTRY_COLUMNS if name not in heavy])
        for name in heavy:
            table = table.append_column(name, pa.nulls(len(table)))
        return rows.entries_in(table)

    def entries_of(self, paths: Collection[str]) -> dict[str, list[Entry]]:
        """Each file's entries, whole and in order."""
        table = self._scan(f"{_among('path', paths)} AND kind != 'file'", rows.ENTRY_COLUMNS)
        by_file: dict[str, list[Entry]] = {path: [] for path in paths}
        for entry in rows.entries_in(table).values():
            by_file[entry.item.source.path].append(entry)
        return by_file

    def pages_of(self, paths: Collection[str]) -> dict[str, dict[int, tuple[str, str]]]:
        """For each file, by page number, the id and the text of the page's first item."""
        condition = f"{_among('path', paths)} AND kind = 'item' AND page IS NOT NULL"
        pages: dict[str, dict[int, tuple[str, str]]] = {path: {} for path in paths}
        for row in self._scan(condition, ["id", "path", "page", "text"]).sort_by("id").to_pylist():
            pages[row["path"]].setdefault(row["page"], (row["id"], row["text"]))
        return pages

    def by_keywords(self, query: str, among: Selection, limit: int) -> list[Match]:
        # A MatchQuery has no syntax, so quotes and operators in a question stay words.
        found = self._ranked(lambda: self._table.search(MatchQuery(query, "text")), ["_score"], among, limit)
        return matches_in(found, found["_score"].to_numpy())

    def by_vector(
        self, column: str, vector: Floats, among: Selection, limit: int, with_vectors: bool = False
    ) -> list[Match]:
        if held := self._held(column):
            return held.nearest(vector, among, limit)

        def nearest() -> Any:
            return _probing(self._table.search(vector, vector_column_name=column).distance_type("dot"), among)

        found = self._ranked(nearest, ["_distance", *[column] * with_vectors], among, limit)
        return matches_in(
            found, 1 - found["_distance"].to_numpy(), rows.matrix_of(found[column]) if with_vectors else None
        )

    def replace(self, contents: Sequence[Content]) -> None:
        """Swap in the whole content of some files, in one commit."""
        digests = {record.path: record.digest for record, _ in contents}
        before = self._records(own := _among("path", digests))
        if any(record.items and record.digest != digests[path] for path, record in before.items()):
            self._owe_purge()
        new = self._as_table([row for record, entries in contents for row in rows.rows_of(record, entries)])
        with self._committing():
            if before:
                self._merge().when_not_matched_by_source_delete(own).execute(new, on_bad_vectors="null")
            else:
                self._table.add(new, on_bad_vectors="null")  # Lance calls an absent vector a bad one.

    def restamp(self, records: Iterable[FileRecord]) -> None:
        """Update the records of files whose content is the same."""
        self._upsert([row for record in records for row in rows.rows_of(record, ())])

    def delete(self, paths: Collection[str]) -> None:
        self._owe_purge()
        with self._committing():
            self._table.delete(_among("path", paths))

    def prepare(self) -> None:
        """Make the keyword index before any content, so that whatever is committed can be searched."""
        if not self._table.list_indices():
            with self._committing():
                maintenance.index_keywords(self._table)

    @property
    def is_large(self) -> bool:
        return maintenance.is_large(self._table)

    @property
    def needs_tidying(self) -> bool:
        """A small table is tidy when only its latest version is left. So work is seen even after a kill."""
        if self._notes.stamp(_PURGE_OWED):
            return True
        return maintenance.is_behind(self._table) if self.is_large else len(self._table.list_versions()) > 1

    @contextmanager
    def tidied(self) -> Iterator[None]:
        """What was deleted leaves the disk, and a small table's ranks do not depend on its history.

        The work counts as done only when the block, which tidies what is derived from the table, has ended.
        """
        afresh = bool(self._notes.stamp(_PURGE_OWED)) or not self.is_large
        yield
        with self._committing():
            maintenance.bring_up_to_date(self._table, afresh, is_local="://" not in self.location)
        self._notes.delete(_PURGE_OWED)

    def _version(self) -> _Version:
        number = self._table.version
        if self._latest is None or self._latest.number != number:
            self._latest = _Version(number, Catalogue(self._scan("kind = 'file'", rows.FILE_COLUMNS), self._scan), {})
        return self._latest

    def _held(self, column: str) -> HeldVectors | None:
        """None where there is an index, or so many that there is about to be one."""
        _, catalogue, held = self._version()
        if column not in held:
            kind = "passage" if column == "text_vector" else "item"
            most = self._table.count_rows() if kind == "passage" else sum(f.pictures for f in catalogue.files.values())
            if most >= maintenance.LARGE or any(index.columns == [column] for index in self._table.list_indices()):
                held[column] = None
            else:
                present = self._scan(f"kind = '{kind}' AND {column} IS NOT NULL", [*matches.COLUMNS, "path", column])
                held[column] = HeldVectors(present, column)
        return held[column]

    def _owe_purge(self) -> None:
        with _writing(self.location):
            self._notes.write(_PURGE_OWED, b"")

    def _records(self, condition: str) -> dict[str, FileRecord]:
        return rows.records_in(self._scan(f"kind = 'file' AND ({condition})", rows.FILE_COLUMNS))

    def _upsert(self, new: list[Row]) -> None:
        with self._committing():
            self._merge().execute(self._as_table(new), on_bad_vectors="null")

    def _merge(self) -> Any:
        return self._table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()

    def _as_table(self, new: list[Row]) -> pa.Table:
        return pa.Table.from_pylist(new, self._table.schema)

    @contextmanager
    def _committing(self) -> Iterator[None]:
        self.before_commit()
        with _writing(self.location):
            yield

    def _ranked(self, search: Callable[[], Any], more: list[str], among: Selection, limit: int) -> pa.Table:
        def query() -> Any:
            found = search()
            if among.bounds:
                found = found.where("path BETWEEN {} AND {}".format(*map(_quoted, among.bounds)))
            elif among.paths is not None:
                found = found.where(f"{'NOT ' * among.inverted}({_among('path', among.paths)})")
            return found.select([*matches.COLUMNS, *more]).limit(limit)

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


def _probing(search: Any, among: Selection) -> Any:
    """The fewer rows a filter leaves, the further from the query its best ones lie."""
    return search.nprobes(math.ceil(_PROBES / max(among.share, 1e-4))).refine_factor(1)


def _among(column: str, values: Collection[str]) -> str:
    return f"{column} IN ({', '.join(map(_quoted, values))})" if values else "false"


def _quoted(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
