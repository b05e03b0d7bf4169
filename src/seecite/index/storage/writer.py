"""Changing the store, so that a file's content is swapped whole and nothing removed stays behind."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from typing import Any

import pyarrow as pa

from seecite.index.storage import layout, maintenance, rows
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.migration import migrate
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Content, Row
from seecite.index.storage.store import Store
from seecite.index.storage.table import BATCH_ROWS, among, explaining_writes

_MOST_MERGED = 10_000
"""Items. Lance's one way to delete and add in one commit is a merge, which holds all its rows in memory.
It also reads the whole table, which at 200,000 items takes seconds and 5 GB."""


class Writer:
    """Made only by the holder of the writer's lock. `check_lock` fails if another writer has taken over."""

    def __init__(self, store: Store, check_lock: Callable[[], None]) -> None:
        self.store, self._check_lock = store, check_lock
        self._blobs = BlobStore(store.location)
        with store.table.writing() as lance:
            self._undo_unfinished(lance)
        if store.manifest.format_version < rows.FORMAT_VERSION:
            check_lock()
            migrate(store.table)

    def replace(self, contents: Sequence[Content]) -> None:
        """Swap in the whole content of some files. If that fails or is killed, the old content stays."""
        editions = {content.record.path: content.record.edition for content in contents}
        before = self.store.records(own := among("path", editions))
        if any(record.items and record.edition != editions[path] for path, record in before.items()):
            self._owe_purge()
        new = self._batches(row for content in contents for row in rows.rows_of(content))
        with self._committing() as lance:
            if not before:
                lance.add(new, on_bad_vectors="null")  # Lance calls an absent vector a bad one.
            elif sum(len(content.entries) for content in contents) <= _MOST_MERGED and not self.store.is_large:
                merge = lance.merge_insert("id").when_matched_update_all().when_not_matched_insert_all()
                merge.when_not_matched_by_source_delete(own).execute(new, on_bad_vectors="null")
            else:
                with self._all_or_nothing(lance):
                    lance.delete(own)
                    lance.add(new, on_bad_vectors="null")
        self.update_search_index(purge=False)

    def update_records(self, records: Iterable[FileRecord]) -> None:
        """For files whose content is the same."""
        new = pa.Table.from_pylist(list(map(rows.record_row, records)), self.store.table.schema)
        with self._committing() as lance:
            lance.merge_insert("id").when_matched_update_all().execute(new.select(["id", *rows.FILE_COLUMNS]))

    def delete(self, paths: Collection[str]) -> None:
        self._owe_purge()
        with self._committing() as lance:
            lance.delete(among("path", paths))

    @property
    def owes_purge(self) -> bool:
        """Whether content has been removed that is still on the disk, perhaps by a run that was killed."""
        return self._blobs.stamp(layout.PURGE_OWED) is not None

    @property
    def needs_maintenance(self) -> bool:
        return self.owes_purge or self.store.table.read(maintenance.is_due)

    def maintain(self) -> None:
        """Make what was deleted leave the disk, and bring the indexes up to date."""
        self.update_search_index(purge=True)
        with self._committing() as lance:
            maintenance.bring_up_to_date(lance, self.owes_purge, is_local="://" not in self.store.location)
        self._blobs.delete(layout.PURGE_OWED)

    def update_search_index(self, purge: bool) -> None:
        self._check_lock()
        with explaining_writes(self.store.location):
            self.store.segments.update(purge)

    def _owe_purge(self) -> None:
        with explaining_writes(self.store.location):
            self._blobs.write(layout.PURGE_OWED, b"")

    def _batches(self, new: Iterable[Row]) -> pa.RecordBatchReader:
        schema = self.store.table.schema
        batches = (pa.RecordBatch.from_pylist(list(some), schema) for some in batched(new, BATCH_ROWS, strict=False))
        return pa.RecordBatchReader.from_batches(schema, batches)

    @contextmanager
    def _all_or_nothing(self, lance: Any) -> Iterator[None]:
        """Several commits that are undone if they fail, or by the next writer if this one is killed."""
        self._blobs.write(layout.UNDO, str(lance.version).encode())
        try:
            yield
            self._blobs.delete(layout.UNDO)
        finally:
            self._undo_unfinished(lance)

    def _undo_unfinished(self, lance: Any) -> None:
        if version := self._blobs.read(layout.UNDO):
            self._check_lock()
            lance.restore(int(version))
            self._blobs.delete(layout.UNDO)

    @contextmanager
    def _committing(self) -> Iterator[Any]:
        self._check_lock()
        with self.store.table.writing() as lance:
            yield lance
