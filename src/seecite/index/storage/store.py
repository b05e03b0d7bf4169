"""Reading a library's files, items and vectors from its table."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import pyarrow as pa

from seecite.core.blocks import Section
from seecite.core.errors import LibraryError
from seecite.core.items import Item
from seecite.core.paths import prefix_of
from seecite.core.source import Source
from seecite.core.tables import TableInfo
from seecite.index.embedding.encoders import Encoder
from seecite.index.storage import layout, maintenance, rows
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Content, Entry
from seecite.index.storage.search_index.matches import SearchIndex
from seecite.index.storage.search_index.segment_files import SegmentFiles
from seecite.index.storage.table import Table, among, quoted
from seecite.index.tables.builder import BuiltTable

_MOST_RANGES = 50
_START_LETTERS = 400


class ItemText(NamedTuple):
    id: str
    path: str
    page: int | None
    text: str


class Places(NamedTuple):
    """How a file is laid out."""

    items: dict[str, Source]
    """By id, in order."""
    starts: dict[str, str]
    """How each item's text starts."""
    outline: list[Section]
    tables: list[TableInfo]


class Store:
    """A library's table, as files, items and matches. Only a `Writer` changes it."""

    def __init__(self, table: Table) -> None:
        self.table, self.location = table, table.location
        self.map_files = BlobStore(self.location, layout.MAP)
        if self.manifest.format_version > rows.FORMAT_VERSION:
            raise LibraryError(f"The library at {self.location} was written by a newer seecite. Upgrade to open it.")
        self.segments = SegmentFiles(table)
        self._latest: tuple[int, Catalogue] | None = None
        self._searched: tuple[Catalogue, SearchIndex] | None = None
        self._loading = threading.RLock()

    @classmethod
    def open(cls, location: str) -> Store | None:
        """The store at a location, or None if there is none. Nothing is created."""
        table = Table.open(location)
        return cls(table) if table else None

    @classmethod
    def create(cls, location: str, text: Encoder, picture: Encoder) -> Store:
        return cls(Table.create(location, rows.schema(text.name, picture.name, text.width, picture.width)))

    @property
    def manifest(self) -> rows.Manifest:
        return rows.Manifest.of(self.table.schema)

    @property
    def catalogue(self) -> Catalogue:
        """What the latest commit holds."""
        version, latest = self.table.read(lambda lance: lance.version), self._latest
        if latest is None or latest[0] != version:
            with self._loading:  # Many searches at once would each read it.
                if (latest := self._latest) is None or latest[0] != version:
                    files = self.table.scan("kind = 'file'", rows.FILE_COLUMNS)
                    latest = self._latest = version, Catalogue(files, self.table.scan)
        return latest[1]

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

    def items(self, ids: Collection[str], with_snapshots: bool = True) -> dict[str, Item]:
        return self._items(among("id", ids), with_snapshots) if ids else {}

    def items_of(
        self, path: str, pages: Collection[int] | None = None, between: tuple[float, float] | None = None
    ) -> list[Item]:
        """A file's items in order, without their snapshots: all, or those on some pages, lines or seconds."""
        conditions = [f"path = {quoted(path)} AND kind = 'item'"]
        if pages:
            conditions.append(f"page BETWEEN {min(pages)} AND {max(pages)}")
        if between:
            start, end = map(float, between)
            first, last = (f"coalesce(`{name}`, array_element(lines, {at}))" for at, name in ((1, "start"), (2, "end")))
            conditions.append(f"{first} <= {end} AND {last} >= {start}")
        return list(self._items(" AND ".join(conditions), False).values())

    def texts(self, ids: Collection[str] | None = None, paths: Collection[str] = ()) -> list[ItemText]:
        """The text of some items, or of all those of some files, in order."""
        condition = f"{among('path', paths)} AND kind = 'item'" if ids is None else among("id", ids)
        found = self.table.scan(condition, list(ItemText._fields)).sort_by("id")
        return [ItemText(**row) for row in found.to_pylist()]

    def places_of(self, paths: Collection[str]) -> dict[str, Places]:
        columns = ["id", "kind", "outline", "table_info", "text", *rows.SOURCE_COLUMNS]
        found = {path: Places({}, {}, [], []) for path in paths}
        for row in self.table.scan(f"{among('path', paths)} AND kind != 'passage'", columns).sort_by("id").to_pylist():
            places = found[row["path"]]
            if row["kind"] == "item":
                places.items[row["id"]], places.starts[row["id"]] = rows.source_in(row), row["text"][:_START_LETTERS]
            elif row["kind"] == "file":
                places.outline.extend(rows.outline_in(row))
            else:
                places.tables.append(rows.table_info_in(row))
        return found

    def outline(self, path: str) -> list[Section]:
        found = self.table.scan(f"id = '{rows.file_id(path)}'", ["path", "outline"]).to_pylist()
        return [section for row in found for section in rows.outline_in(row)]

    def parquet(self, table_id: str, digest: str) -> bytes:
        """A table's rows, if its file is still the one with this digest."""
        file = table_id.partition(".")[0]
        found = self.table.scan(among("id", [file, table_id]), ["id", "digest", "parquet"]).sort_by("id").to_pylist()
        if len(found) < 2 or found[0]["digest"] != digest:
            raise LibraryError("A table's file was indexed again during the query. Run it again.")
        return bytes(found[1]["parquet"])

    def entries(self, ids: Collection[str]) -> dict[str, Entry]:
        """Some items with their vectors, but without blocks, snapshots and the times of words."""
        heavy = ["blocks", "snapshot", "word_times"]
        table = self.table.scan(among("item_id", ids), [name for name in rows.ENTRY_COLUMNS if name not in heavy])
        for name in heavy:
            table = table.append_column(name, pa.nulls(len(table)))
        return rows.entries_in([table])

    def contents_of(self, paths: Collection[str]) -> dict[str, Content]:
        """All that is stored of some files, for the writer."""
        own, entries, tables = among("path", paths), defaultdict(list), defaultdict(list)
        for entry in rows.entries_in(self.table.batches(f"{own} AND item_id IS NOT NULL", rows.ENTRY_COLUMNS)).values():
            entries[entry.item.source.path].append(entry)
        others = self.table.scan(f"{own} AND item_id IS NULL", ["id", "path", "outline", "table_info", "parquet"])
        outlines = {}
        for row in others.sort_by("id").to_pylist():
            if row["parquet"]:
                tables[row["path"]].append(BuiltTable(rows.table_info_in(row), row["parquet"]))
            else:
                outlines[row["path"]] = rows.outline_in(row)
        records = self.records(own)
        return {path: Content(records[path], entries[path], outlines[path], tables[path]) for path in paths}

    @property
    def search_index(self) -> SearchIndex:
        """That of the latest commit. It is loaded when first needed."""
        catalogue = self.catalogue
        with self._loading:
            if self._searched is None or self._searched[0] is not catalogue:
                self._searched = catalogue, self.segments.index(map(vars, catalogue.files.values()))
            return self._searched[1]

    @property
    def is_large(self) -> bool:
        return self.table.read(maintenance.is_large)

    @property
    def committed_at(self) -> float:
        """The time of the latest commit."""
        return float(self.table.read(lambda lance: lance.list_versions())[-1]["timestamp"].timestamp())

    def records(self, condition: str) -> dict[str, FileRecord]:
        return rows.records_in(self.table.scan(f"kind = 'file' AND ({condition})", rows.FILE_COLUMNS))

    def _items(self, condition: str, with_snapshots: bool) -> dict[str, Item]:
        columns = ["id", *(name for name in rows.ITEM_COLUMNS if with_snapshots or name != "snapshot")]
        found = self.table.scan(condition, columns).sort_by("id").to_pylist()
        return {row["id"]: rows.item_in({"snapshot": None} | row) for row in found}
