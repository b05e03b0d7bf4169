"""Indexed files and their folders by id. A request names content in this way alone, and never by a path."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from seecite.agent.answer import Answer
from seecite.core.errors import MissingPathError
from seecite.core.paths import folder_of
from seecite.core.source import Source
from seecite.core.tables import QueryResult
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.readers.kinds import kind_of
from seecite.report.outcomes import fields_of
from seecite.tools.files import File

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
    raise MissingPathError("There is no document with that id. List the files, or search, to get one.")


def paths_of(library: Library, ids: Sequence[str] | None) -> list[str] | None:
    """The paths of some documents and folders."""
    if ids is None:
        return None
    catalogue = library.scope().catalogue
    folders = {} if catalogue.by_id.keys() >= set(ids) else catalogue.folders_by_id
    return [folders.get(each) or record_of(library, each).path for each in ids]


def files_as_json(files: Sequence[File]) -> list[dict[str, Any]]:
    """Each with the ids of its `document` and its `folder`."""
    return [
        fields | {"document": file_id(fields["path"]), "folder": file_id(folder_of(fields["path"]))}
        for fields in to_jsonable_python(files)
    ]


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

    value = fields_of(value) if isinstance(value, Answer) else value
    return marked(to_jsonable_python(value.to_json() if isinstance(value, QueryResult) else value))
