"""The LanceDB table. Everything is in one table, so that one commit replaces a file's content whole.

A row is a `file` (its record), an `item` (a page, picture or passage, with its picture vector) or a
`passage` (a part of an item's text, with its text vector).
"""

import hashlib
import json
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

# Lance reads this when it is imported; otherwise it reports routine events on standard error.
os.environ.setdefault("LANCEDB_LOG", "error")

import lancedb
import pyarrow as pa
from lancedb.index import FTS
from lancedb.query import MatchQuery

from seecite.core.errors import LibraryError, first_line
from seecite.core.items import Floats, Item, Span
from seecite.core.source import Source
from seecite.index.encoders import Encoder
from seecite.index.files import FileRecord

FORMAT_VERSION = 1
_TABLE = "content"
_SOURCE_COLUMNS = ["path", "page", "start", "end", "lines", "heading"]
_FILE_COLUMNS = [field.name for field in fields(FileRecord)]


@dataclass(frozen=True)
class Manifest:
    format_version: int
    text_encoder: str
    picture_encoder: str


@dataclass
class Entry:
    """An item with its vectors."""

    item: Item
    passages: list[Span]
    text_vectors: Sequence[Floats] = ()
    picture_vector: Floats | None = None


class Match(NamedTuple):
    """A row that a query found. `span` is None for a whole item."""

    item_id: str
    span: Span | None
    score: float


class Store:
    def __init__(self, location: str, table: Any) -> None:
        self.location = location
        self._table = table
        recorded = json.loads(table.schema.metadata[b"seecite"])
        if recorded["format_version"] > FORMAT_VERSION:
            raise LibraryError(f"The library at {location} was written by a newer seecite. Upgrade to open it.")
        self.manifest = Manifest(**recorded)

    @classmethod
    def open(cls, location: str) -> "Store | None":
        """The store at a location, or None if there is none. Nothing is created."""
        if "://" not in location and not Path(location, f"{_TABLE}.lance").exists():
            return None
        try:
            return cls(location, _connect(location).open_table(_TABLE))
        except (ValueError, RuntimeError, OSError) as error:
            if "was not found" in str(error):
                return None
            raise LibraryError(
                f"The library at {location} cannot be opened ({first_line(error)}). "
                "Check that it can be read, or delete it and index again."
            ) from error

    @classmethod
    def create(cls, location: str, text: Encoder, picture: Encoder) -> "Store":
        manifest = Manifest(FORMAT_VERSION, text.name, picture.name)
        schema = _schema(text.width, picture.width).with_metadata({"seecite": json.dumps(asdict(manifest))})
        return cls(location, _connect(location).create_table(_TABLE, schema=schema, exist_ok=True))

    def files(self, paths: Collection[str] | None = None) -> dict[str, FileRecord]:
        rows = self._rows(_both("kind = 'file'", paths), _FILE_COLUMNS)
        return {row["path"]: FileRecord(**row) for row in sorted(rows, key=lambda row: row["path"])}

    def items(self, ids: Collection[str]) -> dict[str, Item]:
        return self._items(_among("id", ids))

    def items_of(self, paths: Collection[str], page: int | None = None) -> dict[str, Item]:
        return self._items(_both("kind = 'item'" if page is None else f"kind = 'item' AND page = {page:d}", paths))

    def by_keywords(self, query: str, paths: Collection[str] | None, limit: int) -> list[Match]:
        # A MatchQuery has no syntax, so quotes and operators in a question stay words.
        found = self._table.search(MatchQuery(query, "text"))
        if paths is not None:
            found = found.where(_among("path", paths))
        rows = found.select(["item_id", "span", "_score"]).limit(limit).to_list()
        return [_match(row, row["_score"]) for row in rows]

    def by_vector(self, column: str, vector: Floats, paths: Collection[str] | None, limit: int) -> list[Match]:
        found = self._table.search(vector, vector_column_name=column).distance_type("dot")
        if paths is not None:
            found = found.where(_among("path", paths))
        rows = found.select(["item_id", "span", "_distance"]).limit(limit).to_list()
        return [_match(row, 1 - row["_distance"]) for row in rows]

    def replace(self, contents: Sequence[tuple[FileRecord, Sequence[Entry]]]) -> None:
        """Swap in the whole content of some files, in one commit."""
        rows = [row for record, entries in contents for row in _file_rows(record, entries)]
        old = _among("path", [record.path for record, _ in contents])
        self._write(self._upsert().when_not_matched_by_source_delete(old), rows)

    def restamp(self, records: Iterable[FileRecord]) -> None:
        """Update the records of files whose content is the same."""
        rows = [row for record in records for row in _file_rows(record, ())]
        self._write(self._upsert(), rows)

    def delete(self, paths: Collection[str]) -> None:
        self._table.delete(_among("path", paths))

    def prepare(self) -> None:
        """Make the keyword index before any content, so that whatever is committed can be searched."""
        if not self._table.list_indices():
            self._index_keywords()

    def tidy(self) -> None:
        """Merge small commits and count word frequencies afresh, so that ranks do not depend on history."""
        self._table.optimize(cleanup_older_than=timedelta(minutes=10))
        self._index_keywords()

    def _index_keywords(self) -> None:
        self._table.create_index("text", config=FTS(base_tokenizer="icu", stem=True, remove_stop_words=True))

    def _upsert(self) -> Any:
        return self._table.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()

    def _write(self, merge: Any, rows: list[dict[str, Any]]) -> None:
        # Lance calls an absent vector a bad one.
        merge.execute(pa.Table.from_pylist(rows, self._table.schema), on_bad_vectors="null")

    def _items(self, condition: str) -> dict[str, Item]:
        rows = self._rows(condition, ["id", *_SOURCE_COLUMNS, "text", "word_boxes", "snapshot"])
        return {row["id"]: _item(row) for row in rows}

    def _rows(self, condition: str, columns: list[str]) -> list[dict[str, Any]]:
        return list(self._table.search().where(condition).select(columns).limit(None).to_list())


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


def _connect(location: str) -> Any:
    # Without an interval, an open table never sees another process's commits.
    return lancedb.connect(location, read_consistency_interval=timedelta(0))


def _schema(text_width: int, picture_width: int) -> pa.Schema:
    return pa.schema(
        {
            "id": pa.string(),
            "kind": pa.string(),
            "path": pa.string(),
            "size": pa.int64(),
            "modified": pa.int64(),
            "digest": pa.string(),
            "items": pa.int32(),
            "problem": pa.string(),
            "item_id": pa.string(),
            "page": pa.int32(),
            "start": pa.float64(),
            "end": pa.float64(),
            "lines": pa.list_(pa.int32()),
            "heading": pa.string(),
            "span": pa.list_(pa.int32()),
            "text": pa.string(),
            "word_boxes": pa.binary(),
            "snapshot": pa.large_binary(),
            "text_vector": pa.list_(pa.float32(), text_width),
            "picture_vector": pa.list_(pa.float32(), picture_width),
        }
    )


def _file_rows(record: FileRecord, entries: Sequence[Entry]) -> Iterator[dict[str, Any]]:
    file_id = hashlib.sha256(record.path.encode()).hexdigest()[:20]
    yield {"id": file_id, "kind": "file", **asdict(record)}
    for number, entry in enumerate(entries):
        item, item_id = entry.item, f"{file_id}.{number:06}"
        shared = {"item_id": item_id, **asdict(item.source)}
        yield shared | {
            "id": item_id,
            "kind": "item",
            "text": item.text,
            "word_boxes": None if item.word_boxes is None else item.word_boxes.astype("<f4").tobytes(),
            "snapshot": item.snapshot,
            "picture_vector": entry.picture_vector,
        }
        for span, vector in zip(entry.passages, entry.text_vectors, strict=True):
            passage = {"kind": "passage", "span": span, "text": item[span], "text_vector": vector}
            yield shared | passage | {"id": f"{item_id}.{span.start}"}


def _item(row: dict[str, Any]) -> Item:
    place = {name: row[name] for name in _SOURCE_COLUMNS} | {"lines": row["lines"] and tuple(row["lines"])}
    boxes = None if row["word_boxes"] is None else np.frombuffer(row["word_boxes"], "<f4").reshape(-1, 4)
    return Item(Source(**place), row["text"], boxes, row["snapshot"])


def _match(row: dict[str, Any], score: float) -> Match:
    return Match(row["item_id"], row["span"] and Span(*row["span"]), score)


def _among(column: str, values: Collection[str]) -> str:
    quoted = ", ".join("'" + value.replace("'", "''") + "'" for value in values)
    return f"{column} IN ({quoted})" if values else "false"


def _both(condition: str, paths: Collection[str] | None) -> str:
    return condition if paths is None else f"{condition} AND {_among('path', paths)}"
