"""Reading a library's files, items and vectors from its table."""

import json
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import pyarrow as pa
from lancedb.query import MatchQuery

from seecite.core.errors import LibraryError
from seecite.core.items import Floats, Item
from seecite.core.paths import prefix_of
from seecite.index.embedding.encoders import Encoder
from seecite.index.storage import layout, maintenance, matches, rows
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.catalogue import Catalogue, Selection
from seecite.index.storage.matches import HeldVectors, Match, matches_in
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Entry
from seecite.index.storage.table import Table, among, quoted

FORMAT_VERSION = 1
_MOST_RANGES = 50
_PROBES = 64
"""Partitions that a search of the whole library looks into. It takes many: a question lies far from all passages."""


@dataclass(frozen=True)
class Manifest:
    """How a library was built."""

    format_version: int
    text_encoder: str
    picture_encoder: str


class _Version(NamedTuple):
    """What has been read of one commit, and is read again only after another."""

    number: int
    catalogue: Catalogue
    vectors: dict[str, HeldVectors | None]


class Store:
    """A library's table, as files, items and matches. Only a `Writer` changes it."""

    def __init__(self, table: Table) -> None:
        self.table, self.location = table, table.location
        self.map_files = BlobStore(self.location, layout.MAP)
        self.schema: pa.Schema = table.read(lambda lance: lance.schema)
        recorded = json.loads(self.schema.metadata[b"seecite"])
        if recorded["format_version"] > FORMAT_VERSION:
            raise LibraryError(f"The library at {self.location} was written by a newer seecite. Upgrade to open it.")
        self.manifest = Manifest(**recorded)
        self._latest: _Version | None = None

    @classmethod
    def open(cls, location: str) -> Store | None:
        """The store at a location, or None if there is none. Nothing is created."""
        table = Table.open(location)
        return cls(table) if table else None

    @classmethod
    def create(cls, location: str, text: Encoder, picture: Encoder) -> Store:
        manifest = Manifest(FORMAT_VERSION, text.name, picture.name)
        schema = rows.schema(text.width, picture.width).with_metadata({"seecite": json.dumps(asdict(manifest))})
        return cls(Table.create(location, schema))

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
            f"path = {quoted(root)} OR (path > {quoted(start)} AND path < {quoted(start + chr(0x10FFFF))})"
            for root, start in starts.items()
        )
        if len(starts) <= _MOST_RANGES:
            return self.records(" OR ".join(ranges))
        inside = tuple(starts.values())
        return {path: record for path, record in self.files().items() if path in starts or path.startswith(inside)}

    def files_of_size(self, sizes: Collection[int]) -> dict[str, FileRecord]:
        return self.records(f"size IN ({', '.join(map(str, sizes))})") if sizes else {}

    def items(self, ids: Collection[str]) -> dict[str, Item]:
        found = self.table.scan(among("id", ids), ["id", *rows.ITEM_COLUMNS]).to_pylist() if ids else []
        return {row["id"]: rows.item_in(row) for row in found}

    def entries(self, ids: Collection[str]) -> dict[str, Entry]:
        """Some items with their vectors, but without snapshots and the times of words."""
        heavy = ["snapshot", "word_times"]
        table = self.table.scan(among("item_id", ids), [name for name in rows.ENTRY_COLUMNS if name not in heavy])
        for name in heavy:
            table = table.append_column(name, pa.nulls(len(table)))
        return rows.entries_in(table)

    def entries_of(self, paths: Collection[str]) -> dict[str, list[Entry]]:
        """Each file's entries, whole and in order."""
        table = self.table.scan(f"{among('path', paths)} AND kind != 'file'", rows.ENTRY_COLUMNS)
        by_file: dict[str, list[Entry]] = {path: [] for path in paths}
        for entry in rows.entries_in(table).values():
            by_file[entry.item.source.path].append(entry)
        return by_file

    def pages_of(self, paths: Collection[str]) -> dict[str, dict[int, tuple[str, str]]]:
        """For each file, by page number, the id and the text of the page's first item."""
        condition = f"{among('path', paths)} AND kind = 'item' AND page IS NOT NULL"
        pages: dict[str, dict[int, tuple[str, str]]] = {path: {} for path in paths}
        for row in self.table.scan(condition, ["id", "path", "page", "text"]).sort_by("id").to_pylist():
            pages[row["path"]].setdefault(row["page"], (row["id"], row["text"]))
        return pages

    def by_keywords(self, query: str, selection: Selection, limit: int) -> list[Match]:
        # A MatchQuery has no syntax, so quotes and operators in a question stay words.
        found = self._ranked(lambda lance: lance.search(MatchQuery(query, "text")), ["_score"], selection, limit)
        return matches_in(found, found["_score"].to_numpy())

    def by_vector(
        self, column: str, vector: Floats, selection: Selection, limit: int, with_vectors: bool = False
    ) -> list[Match]:
        if held := self._held(column):
            return held.nearest(vector, selection, limit)

        def nearest(lance: Any) -> Any:
            return _probing(lance.search(vector, vector_column_name=column).distance_type("dot"), selection)

        found = self._ranked(nearest, ["_distance", *[column] * with_vectors], selection, limit)
        return matches_in(
            found, 1 - found["_distance"].to_numpy(), rows.matrix_of(found[column]) if with_vectors else None
        )

    @property
    def is_large(self) -> bool:
        return self.table.read(maintenance.is_large)

    @property
    def committed_at(self) -> float:
        """The time of the latest commit."""
        return float(self.table.read(lambda lance: lance.list_versions())[-1]["timestamp"].timestamp())

    def records(self, condition: str) -> dict[str, FileRecord]:
        return rows.records_in(self.table.scan(f"kind = 'file' AND ({condition})", rows.FILE_COLUMNS))

    def _version(self) -> _Version:
        number = self.table.read(lambda lance: lance.version)
        if self._latest is None or self._latest.number != number:
            self._latest = _Version(
                number, Catalogue(self.table.scan("kind = 'file'", rows.FILE_COLUMNS), self.table.scan), {}
            )
        return self._latest

    def _held(self, column: str) -> HeldVectors | None:
        """None where there is an index, or so many that there is about to be one."""
        _, catalogue, held = self._version()
        if column not in held:
            kind = "passage" if column == "text_vector" else "item"
            count, indexes = self.table.read(lambda lance: (lance.count_rows(), lance.list_indices()))
            most = count if kind == "passage" else sum(record.pictures for record in catalogue.files.values())
            if most >= maintenance.LARGE or any(index.columns == [column] for index in indexes):
                held[column] = None
            else:
                present = self.table.scan(
                    f"kind = '{kind}' AND {column} IS NOT NULL", [*matches.COLUMNS, "path", column]
                )
                held[column] = HeldVectors(present, column)
        return held[column]

    def _ranked(self, search: Callable[[Any], Any], more: list[str], selection: Selection, limit: int) -> pa.Table:
        def query(lance: Any) -> pa.Table:
            found = search(lance)
            if selection.bounds:
                found = found.where("path BETWEEN {} AND {}".format(*map(quoted, selection.bounds)))
            elif selection.paths is not None:
                found = found.where(f"{'NOT ' * selection.inverted}({among('path', selection.paths)})")
            return found.select([*matches.COLUMNS, *more]).limit(limit).to_arrow()

        return self.table.read(query)


def _probing(search: Any, selection: Selection) -> Any:
    """The fewer rows a filter leaves, the further from the query its best ones lie."""
    return search.nprobes(math.ceil(_PROBES / max(selection.share, 1e-4))).refine_factor(1)
