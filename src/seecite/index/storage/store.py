"""Reading a library's files, items and vectors from its table."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import pyarrow as pa
from lancedb.query import BooleanQuery, MatchQuery, Occur

from seecite.core.blocks import Section
from seecite.core.errors import LibraryError
from seecite.core.items import Floats, Item
from seecite.core.paths import prefix_of
from seecite.core.source import Source
from seecite.core.tables import TableInfo
from seecite.index.embedding.encoders import Encoder
from seecite.index.storage import layout, maintenance, matches, rows
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.catalogue import Catalogue, Selection
from seecite.index.storage.matches import HeldVectors, Match, matches_in
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Content, Entry
from seecite.index.storage.table import Table, among, quoted
from seecite.index.tables.builder import BuiltTable

_MOST_RANGES = 50
_START_LETTERS = 400
_PROBES = 64
"""Partitions that a search of the whole library looks into. It takes many: a question lies far from all passages."""


class _Version(NamedTuple):
    """What has been read of one commit, and is read again only after another."""

    number: int
    catalogue: Catalogue
    vectors: dict[str, HeldVectors | None]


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
        self._latest: _Version | None = None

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

    def texts_of(self, paths: Collection[str]) -> dict[str, list[str]]:
        """The text of each file's items, in order."""
        found = self.table.scan(f"{among('path', paths)} AND kind = 'item'", ["id", "path", "text"]).sort_by("id")
        texts = defaultdict(list)
        for path, text in zip(found["path"].to_pylist(), found["text"].to_pylist(), strict=True):
            texts[path].append(text)
        return texts

    def texts(self, ids: Collection[str]) -> list[rows.Row]:
        """The `id`, `path` and `text` of some items, in order."""
        return list(self.table.scan(among("id", ids), ["id", "path", "text"]).sort_by("id").to_pylist())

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

    def pages_of(self, paths: Collection[str]) -> dict[str, dict[int, tuple[str, str]]]:
        """For each file, by page number, the id and the text of the page's first item."""
        condition = f"{among('path', paths)} AND kind = 'item' AND page IS NOT NULL"
        pages: dict[str, dict[int, tuple[str, str]]] = {path: {} for path in paths}
        for row in self.table.scan(condition, ["id", "path", "page", "text"]).sort_by("id").to_pylist():
            pages[row["path"]].setdefault(row["page"], (row["id"], row["text"]))
        return pages

    def by_keywords(
        self, query: str, selection: Selection, limit: int, roots: Mapping[str, int] | None = None
    ) -> list[Match]:
        """Each word of `roots` also matches, at half its weight, with another ending after that many letters."""
        # A MatchQuery has no syntax, so quotes and operators in a question stay words.
        wanted: MatchQuery | BooleanQuery = MatchQuery(query, "text")
        if roots:
            forms = (MatchQuery(word, "text", boost=0.5, fuzziness=2, prefix_length=n) for word, n in roots.items())
            wanted = BooleanQuery([(Occur.SHOULD, each) for each in [wanted, *forms]])
        found = self._ranked(lambda lance: lance.search(wanted), ["_score"], selection, limit)
        return matches_in(found, found["_score"].to_numpy())

    def texts_by_keywords(self, query: str, selection: Selection, limit: int) -> list[tuple[str, str]]:
        """The ids and texts of the items, and passages of items, that match best."""
        found = self._ranked(
            lambda lance: lance.search(MatchQuery(query, "text")), ["_score", "text"], selection, limit
        )
        return list(zip(found["item_id"].to_pylist(), found["text"].to_pylist(), strict=True))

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

    def _items(self, condition: str, with_snapshots: bool) -> dict[str, Item]:
        columns = ["id", *(name for name in rows.ITEM_COLUMNS if with_snapshots or name != "snapshot")]
        found = self.table.scan(condition, columns).sort_by("id").to_pylist()
        return {row["id"]: rows.item_in({"snapshot": None} | row) for row in found}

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
