"""Indexed files by id. A request names content in this way alone, and never by a path."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from seecite.core.errors import MissingPathError
from seecite.core.source import Source
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.readers.kinds import kind_of

_SOURCE_FIELDS = {field.name for field in fields(Source)}


@dataclass(frozen=True)
class Document:
    id: str
    path: str
    name: str
    kind: str | None
    size: int
    items: int
    problem: str | None
    pending: str | None

    @classmethod
    def of(cls, record: FileRecord) -> Document:
        path = Path(record.path)
        state = record.size, record.items, record.problem, record.pending
        return cls(file_id(record.path), record.path, path.name, kind_of(path), *state)


def documents_in(library: Library) -> list[Document]:
    return [Document.of(record) for record in library.scope().catalogue.files.values()]


def record_of(library: Library, document: str) -> FileRecord:
    if record := library.scope().catalogue.by_id.get(document):
        return record
    raise MissingPathError("There is no document with that id. List the documents, or search, to get one.")


def paths_of(library: Library, documents: Sequence[str] | None) -> list[str] | None:
    return None if documents is None else [record_of(library, document).path for document in documents]


def as_json(value: Any) -> Any:
    """The Python objects' own fields, with the id of its `document` added to each source."""

    def marked(node: Any) -> Any:
        if isinstance(node, list):
            return [marked(child) for child in node]
        if not isinstance(node, dict):
            return node
        if node.keys() == _SOURCE_FIELDS:
            return node | {"document": file_id(node["path"])}
        return {name: marked(child) for name, child in node.items()}

    return marked(to_jsonable_python(value))
