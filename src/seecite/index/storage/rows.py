"""The table's layout. Everything is in one table, so that one commit replaces a file's content whole.

A row is a `file` (its record and outline), an `item` (a page, picture, passage or time span, with its blocks and its
picture vectors), a `passage` (a part of an item's text, with its text vector) or a `table` (for SQL, as Parquet).
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from seecite.core.blocks import Section, blocks_from_bytes, blocks_to_bytes
from seecite.core.items import Floats, Item, Span
from seecite.core.source import Source
from seecite.core.tables import TableInfo
from seecite.index.storage.records import FileRecord
from seecite.index.tables.builder import BuiltTable

Row = dict[str, Any]

FORMAT_VERSION = 2
FILE_COLUMNS = [field.name for field in fields(FileRecord)]
SOURCE_COLUMNS = ["path", "page", "start", "end", "lines", "heading", "part", "member"]
ITEM_COLUMNS = [*SOURCE_COLUMNS, "text", "word_boxes", "snapshot", "word_times", "embeds", "blocks", "label"]
VECTOR_COLUMNS = ["text_vector", "picture_vector", "caption_vector"]
ENTRY_COLUMNS = ["item_id", "span", *VECTOR_COLUMNS, *ITEM_COLUMNS]
_OUTLINE = TypeAdapter(list[Section])


@dataclass(frozen=True)
class Manifest:
    """How a library was built. It is kept in the schema's metadata."""

    format_version: int
    text_encoder: str
    picture_encoder: str

    @classmethod
    def of(cls, schema: pa.Schema) -> Manifest:
        recorded = json.loads(schema.metadata[b"seecite"])
        return cls(*(recorded[field.name] for field in fields(cls)))


@dataclass
class Entry:
    """An item with its vectors."""

    item: Item
    passages: list[Span]
    blocks: bytes | None = None
    """The item's blocks, packed. As objects, those of a long sheet would take gigabytes."""
    text_vectors: Sequence[Floats] = ()
    picture_vector: Floats | None = None
    caption_vector: Floats | None = None
    """The title of a text that embeds pictures, as the picture encoder reads it."""

    @classmethod
    def of(cls, item: Item, passages: list[Span]) -> Entry:
        return cls(replace(item, blocks=()), passages, blocks_to_bytes(item.blocks) if item.blocks else None)


@dataclass(frozen=True)
class Content:
    """All that the library holds of one file."""

    record: FileRecord
    entries: Sequence[Entry] = ()
    outline: Sequence[Section] = ()
    tables: Sequence[BuiltTable] = ()


def schema(text_encoder: str, picture_encoder: str, text_width: int, picture_width: int) -> pa.Schema:
    manifest = Manifest(FORMAT_VERSION, text_encoder, picture_encoder)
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
            "title": pa.string(),
            "metadata": pa.string(),
            "omissions": pa.list_(pa.string()),
            "read_with": pa.string(),
            "outline": pa.large_binary(),
            "member": pa.string(),
            "label": pa.string(),
            "blocks": pa.large_binary(),
            "keywords_only": pa.bool_(),
            "table_info": pa.string(),
            "parquet": pa.large_binary(),
        },
        metadata={"seecite": json.dumps(asdict(manifest))},
    )


def file_id(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:20]


def item_id(path: str, number: int) -> str:
    return f"{file_id(path)}.{number:06}"


def record_row(record: FileRecord) -> Row:
    return {"id": file_id(record.path), "kind": "file", **vars(record), "metadata": json.dumps(record.metadata)}


def rows_of(content: Content) -> Iterator[Row]:
    record = content.record
    yield record_row(record) | {"outline": _OUTLINE.dump_json(list(content.outline), exclude_defaults=True)}
    for number, (info, parquet) in enumerate(content.tables):
        place = {"id": f"{file_id(record.path)}.t{number:06}", "kind": "table", "path": record.path}
        yield place | {"table_info": json.dumps(info.to_json()), "parquet": parquet}
    for number, entry in enumerate(content.entries):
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
            "blocks": entry.blocks,
            "label": item.label,
            "keywords_only": not entry.passages and entry.picture_vector is None,
            "picture_vector": entry.picture_vector,
            "caption_vector": entry.caption_vector,
        }
        for span, vector in zip_longest(entry.passages, entry.text_vectors):
            passage = {"kind": "passage", "span": span, "text": item[span], "text_vector": vector}
            yield shared | passage | {"id": f"{own_id}.{span.start}"}


def records_in(table: pa.Table) -> dict[str, FileRecord]:
    def record_in(row: Row) -> FileRecord:
        row["metadata"], row["omissions"] = json.loads(row["metadata"] or "{}"), tuple(row["omissions"] or ())
        return FileRecord(**row)

    return {row["path"]: record_in(row) for row in table.sort_by("path").to_pylist()}


def outline_in(row: Row) -> list[Section]:
    """The path is the row's, since a renamed file keeps its outline and tables."""
    sections = _OUTLINE.validate_json(row["outline"] or b"[]")
    return [replace(section, source=replace(section.source, path=row["path"])) for section in sections]


def table_info_in(row: Row) -> TableInfo:
    info = TableInfo.from_json(json.loads(row["table_info"]))
    return replace(info, source=replace(info.source, path=row["path"]))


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
    embeds, blocks = tuple(row["embeds"] or ()), blocks_from_bytes(row["blocks"] or b"[]")
    return Item(source_in(row), row["text"], boxes, row["snapshot"], times, embeds, blocks, row["label"])


def entries_in(batches: Iterable[pa.Table]) -> dict[str, Entry]:
    """The entries behind some item rows and their passages' rows, in order."""
    entries: dict[str, Entry] = {}
    passages: list[tuple[str, Span, Floats | None]] = []
    for table in batches:
        vectors = zip(*(_vectors(table[name]) for name in VECTOR_COLUMNS), strict=True)
        for row, (text, picture, caption) in zip(table.drop_columns(VECTOR_COLUMNS).to_pylist(), vectors, strict=True):
            if row["span"] is None:
                entries[row["item_id"]] = Entry(
                    item_in(row | {"blocks": None}), [], row["blocks"], [], picture, caption
                )
            else:
                passages.append((row["item_id"], Span(*row["span"]), text))
    for own_id, span, vector in sorted(passages, key=lambda passage: passage[:2]):
        entry = entries[own_id]
        entry.passages.append(span)
        entry.text_vectors = [] if vector is None else [*entry.text_vectors, vector]
    return dict(sorted(entries.items()))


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
