"""The segments that a library keeps on disk. What they lack, as after a kill, a reader builds for itself in memory."""

import logging
import secrets
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa
from pydantic import TypeAdapter, ValidationError

from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.search_index import segment
from seecite.index.storage.search_index.matches import SearchIndex
from seecite.index.storage.search_index.segment import Segment, grouped, stamp_of
from seecite.index.storage.table import Table

log = logging.getLogger(__name__)

_LIST = "segments-1.json"
"""The number is raised whenever what a segment holds changes. The next run of indexing then builds them again."""
_MOST_SMALL = 8
_SLOW_TO_BUILD = 20_000

Files = Mapping[str, Mapping[str, Any]]
"""The records of the files that have items, by their stamps."""


class _Listed(NamedTuple):
    size: int
    stamps: list[str]


_JSON = TypeAdapter(dict[str, _Listed])


class SegmentFiles:
    def __init__(self, table: Table) -> None:
        self._table, self._blobs = table, BlobStore(table.location, layout.SEARCH)
        self._held: dict[str, Segment] = {}

    def index(self, records: Iterable[Mapping[str, Any]]) -> SearchIndex:
        """The index of these files. The segments that the last one used are not read or built again."""
        files = _stamped(records)
        lacking, used = set(files), {}
        listed = {name: each.stamps for name, each in self._listed().items()}
        for name, stamps in (listed | {name: each.stamps for name, each in self._held.items()}).items():
            if not lacking.isdisjoint(stamps) and (found := self._held.get(name) or self._read(name)):
                used[name] = found
                lacking.difference_update(stamps)
        if sum(files[stamp]["items"] for stamp in lacking) > _SLOW_TO_BUILD:
            log.warning("Building the search index in memory. Run `seecite index` once, so that it is kept.")
        self._held = used | {_new_name(): each for each in self._built(lacking, files)}
        return SearchIndex(self._held.values(), {stamp: record["path"] for stamp, record in files.items()})

    def update(self, purge: bool) -> None:
        """For the writer. Without `purge`, a segment that holds some old content stays, since more may be coming."""
        files, before, sizes = self._files(), self._listed(), self._blobs.sizes()
        kept = {
            name: each
            for name, each in before.items()
            if sizes.get(name) == each.size and (all if purge else any)(stamp in files for stamp in each.stamps)
        }
        counts = {name: sum(files[at]["items"] for at in each.stamps if at in files) for name, each in kept.items()}
        small = [name for name, count in counts.items() if count < segment.ITEMS / 4]
        if len(small) > _MOST_SMALL:
            kept = {name: each for name, each in kept.items() if name not in small}
        for built in self._built(files.keys() - {stamp for each in kept.values() for stamp in each.stamps}, files):
            self._blobs.write(name := _new_name(), content := built.to_bytes())
            kept[name] = _Listed(len(content), built.stamps)
        if kept != before:
            self._blobs.write(_LIST, _JSON.dump_json(kept))
        self._blobs.keep_only({_LIST, *kept})

    def _files(self) -> Files:
        return _stamped(self._table.scan("kind = 'file'", segment.STAMPED).to_pylist())

    def _built(self, stamps: Collection[str], files: Files) -> Iterable[Segment]:
        groups = grouped({files[stamp]["path"]: files[stamp]["items"] for stamp in stamps})
        return (Segment.of(self._table, paths) for paths in groups)

    def _listed(self) -> dict[str, _Listed]:
        with suppress(ValidationError, OSError):
            return _JSON.validate_json(self._blobs.read(_LIST) or b"")
        return {}

    def _read(self, name: str) -> Segment | None:
        """None if it is damaged, or a writer has just replaced it."""
        with suppress(pa.ArrowInvalid, OSError):
            return Segment.from_bytes(self._blobs.read(name) or b"")
        return None


def _stamped(records: Iterable[Mapping[str, Any]]) -> Files:
    return {stamp_of(record): record for record in records if record["items"]}


def _new_name() -> str:
    return f"{secrets.token_hex(8)}.arrow"
