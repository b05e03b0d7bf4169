"""The cells that have been worked out, kept in the library for as long as their files are unchanged."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from seecite.agent.answer import Answer
from seecite.core.keys import key_of
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.records import FileRecord

_JSON = TypeAdapter(Answer)
_NAME = re.compile(r"(?P<file>[0-9a-f]{32})-[0-9a-f]{32}\.json")


class CellCache:
    """`setup` stands for all that a cell depends on besides its file and its field."""

    def __init__(self, location: str, setup: str) -> None:
        self._blobs, self._setup = BlobStore(location, layout.CELLS), setup

    def get(self, file: FileRecord, field: tuple[str, str]) -> Answer | None:
        with suppress(ValidationError):
            return _JSON.validate_json(self._blobs.read(self._name(file, field)) or b"")
        return None

    def put(self, file: FileRecord, field: tuple[str, str], answer: Answer) -> None:
        # Prompts and topics' titles may quote other files, so the trace keeps only its question.
        trace = replace(answer.trace, graph=answer.trace.graph[:1], steps=[], notices=[])
        with suppress(OSError):  # A library that cannot be written to can still be asked.
            self._blobs.write(self._name(file, field), _JSON.dump_json(replace(answer, trace=trace)))

    def _name(self, file: FileRecord, field: tuple[str, str]) -> str:
        return f"{_file_key(file)}-{key_of(self._setup, field, file.read_with, file.pending)}.json"


def forget_removed(location: str, files: Mapping[str, FileRecord]) -> None:
    """The removal hook."""
    blobs = BlobStore(location, layout.CELLS)
    if names := list(filter(None, map(_NAME.fullmatch, blobs.names()))):
        current = set(map(_file_key, files.values()))
        blobs.delete(*(name[0] for name in names if name["file"] not in current))


def _file_key(file: FileRecord) -> str:
    return key_of(file.path, file.digest)
