"""The table's layout. Everything is in one table, so that one commit replaces a file's content whole.

A row is a `file` (its record), an `item` (a page, picture, passage or time span, with its picture vectors) or a
`passage` (a part of an item's text, with its text vector).
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seecite.core.items import Floats, Item, Span
from seecite.core.source import Source
from seecite.index.storage.records import FileRecord

Row = dict[str, Any]

FILE_COLUMNS = [field.name for field in fields(FileRecord)]
SOURCE_COLUMNS = ["path", "page", "start", "end", "lines", "heading", "part"]
ITEM_COLUMNS = [*SOURCE_COLUMNS, "text", "word_boxes", "snapshot", "word_times", "embeds"]
VECTOR_COLUMNS = ["text_vector", "picture_vector", "caption_vector"]
ENTRY_COLUMNS = ["item_id", "span", *VECTOR_COLUMNS, *ITEM_COLUMNS]


@dataclass
class Entry:
    """An item with its vectors."""

    item: Item
    passages: list[Span]
    text_vectors: Sequence[Floats] = ()
    picture_vector: Floats | None = None
    caption_vector: Floats | None = None
    """The title of a text that embeds pictures, as the picture encoder reads it."""


Content = tuple[FileRecord, Sequence[Entry]]


def schema(text_width: int, picture_width: int) -> pa.Schema:
    return pa.schema(
        {
            "id": pa.string(),
            "kind": pa.string(),
            "path": pa.string(),
            "size": pa.int64(),
            "modified": pa.int64(),
            "digest": pa.string(),
            "saved": pa.float64(),
            "items": pa.int32(),
            "pictures": pa.int32(),
            "problem": pa.string(),
            "pending": pa.string(),
            "item_id": pa.string(),
            "page": pa.int32(),
            "start": pa.float64(),
            "end": pa.float64(),
            "lines": pa.list_(pa.int32()),
            "heading": pa.string(),
            "part": pa.int32(),
            "span": pa.list_(pa.int32()),
            "text": pa.string(),
            "wordless": pa.bool_(),
            "word_boxes": pa.binary(),
            "word_times": pa.binary(),
            "snapshot": pa.large_binary(),
            "embeds": pa.list_(pa.string()),
            "text_vector": pa.list_(pa.float32(), text_width),
            "picture_vector": pa.list_(pa.float32(), picture_width),
            "caption_vector": pa.list_(pa.float32(), picture_width),
        }
    )


def file_id(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:20]


def item_id(path: str, number: int) -> str:
    return f"{file_id(path)}.{number:06}"


def rows_of(record: FileRecord, entries: Sequence[Entry]) -> Iterator[Row]:
    yield {"id": file_id(record.path), "kind": "file", **asdict(record)}
    for number, entry in enumerate(entries):
        item, own_id = entry.item, item_id(record.path, number)
        shared = {"item_id": own_id, **vars(item.source)}
        yield shared | {
            "id": own_id,
            "kind": "item",
            "text": item.text,
            "wordless": item.is_mostly_picture,
            "word_boxes": _packed(item.word_boxes),
            "word_times": _packed(item.word_times),
            "snapshot": item.snapshot,
            "embeds": item.embeds,
            "picture_vector": entry.picture_vector,
            "caption_vector": entry.caption_vector,
        }
        for span, vector in zip_longest(entry.passages, entry.text_vectors):
            passage = {"kind": "passage", "span": span, "text": item[span], "text_vector": vector}
            yield shared | passage | {"id": f"{own_id}.{span.start}"}


def records_in(table: pa.Table) -> dict[str, FileRecord]:
    return {row["path"]: FileRecord(**row) for row in table.sort_by("path").to_pylist()}


def neighbours(item_id: str) -> tuple[str, str]:
    """The ids that the items before and after this one in its file have, if there are any."""
    own_id, number = item_id.split(".")
    return f"{own_id}.{int(number) - 1:06}", f"{own_id}.{int(number) + 1:06}"


def source_in(row: Row) -> Source:
    place: Row = {name: row[name] for name in SOURCE_COLUMNS}
    place["lines"] = row["lines"] and tuple(row["lines"])
    return Source(**place)


def item_in(row: Row) -> Item:
    boxes, times = _unpacked(row["word_boxes"], 4), _unpacked(row["word_times"], 2)
    return Item(source_in(row), row["text"], boxes, row["snapshot"], times, tuple(row["embeds"] or ()))


def entries_in(table: pa.Table) -> dict[str, Entry]:
    """The entries behind some item rows and their passages' rows."""
    vectors = zip(*(_vectors(table[name]) for name in VECTOR_COLUMNS), strict=True)
    rows = zip(table.drop_columns(VECTOR_COLUMNS).to_pylist(), vectors, strict=True)
    entries: dict[str, Entry] = {}
    for row, (text, picture, caption) in sorted(rows, key=lambda pair: (pair[0]["item_id"], pair[0]["span"] or [])):
        if row["span"] is None:
            entries[row["item_id"]] = Entry(item_in(row), [], [], picture, caption)
        else:
            entry = entries[row["item_id"]]
            entry.passages.append(Span(*row["span"]))
            entry.text_vectors = [] if text is None else [*entry.text_vectors, text]
    return entries


def matrix_of(column: pa.ChunkedArray) -> Floats:
    """Of the vectors that are present."""
    return np.asarray(pc.list_flatten(column).to_numpy().reshape(-1, column.type.list_size))


def _vectors(column: pa.ChunkedArray) -> list[Floats | None]:
    """Copied out, since Arrow sets room aside for the absent ones too."""
    present = iter(matrix_of(column).copy())
    return [next(present) if is_there else None for is_there in column.is_valid().to_pylist()]


def _packed(values: Floats | None) -> bytes | None:
    return None if values is None else values.astype("<f4").tobytes()


def _unpacked(packed: bytes | None, width: int) -> Floats | None:
    return None if packed is None else np.frombuffer(packed, "<f4").reshape(-1, width)
