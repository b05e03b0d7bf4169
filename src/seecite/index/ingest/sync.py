"""Bringing the store in step with the files."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from seecite.core.errors import UnreadableError, UsageError
from seecite.core.paths import full_name, is_remote, is_under_any
from seecite.index.ingest.batching import EmbeddingBatcher
from seecite.index.ingest.file_indexer import FileIndexer, checked_size, unreadable
from seecite.index.ingest.scan import FolderScan
from seecite.index.storage.records import Failure, FileRecord, Stage
from seecite.index.storage.rows import Content
from seecite.index.storage.writer import Writer
from seecite.readers.isolation import ReaderProcess
from seecite.readers.kinds import has_pixels, has_words
from seecite.runtime.executor import run_jobs

_STAGED_FROM = 60
"""Pages. With fewer, everything is in so soon that stages would only add commits."""
_PAGES_A_JOB = 32
_PAGES_A_FETCH = 500


@dataclass
class Report:
    """What `Library.add` did with each file."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)
    skipped: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class Progress:
    """How far a stage of indexing has come, in pages; other files count by their length."""

    path: str
    done: float
    total: float
    stage: Stage = "pictures"


@dataclass
class Sync:
    """One run of indexing."""

    writer: Writer
    indexer: FileIndexer
    readers: ReaderProcess
    on_progress: Callable[[Progress], None]
    ray: str | None = None
    report: Report = field(default_factory=Report)
    _before: dict[str, FileRecord] = field(default_factory=dict)
    _stored: dict[str, FileRecord] = field(default_factory=dict)
    _pages: dict[str, float] = field(default_factory=dict)
    """The files that are left to finish, each with its share of the work."""

    def run(self, roots: Sequence[str], scan: FolderScan) -> Report:
        self.report.failed, self.report.skipped = [*scan.failed], [*scan.skipped]
        self._before = self.writer.store.files_under(roots)
        self._stored = dict(self._before)
        try:
            self._size_up(self._changed(scan.found))
            if self.ray:
                self._read_on_cluster()
            else:
                if sum(self._pages.values()) >= _STAGED_FROM:
                    self._read_words()
                    self._encode_words()
                self._read_whole()
        except KeyboardInterrupt:
            self._batcher.commit()
            raise
        # Last, so that a file which was only renamed could still be copied from its old rows.
        self._forget(scan)
        return self.report

    def _changed(self, found: Sequence[str]) -> list[str]:
        """Newest first: those are the likeliest to be asked about."""
        changed, touched = [], []
        for path in found:
            old = self._before.get(path)
            try:
                new = old.now() if old and not (old.problem or old.pending) else None
            except OSError:
                new = None
            if old and new and new.digest == old.digest:
                self.report.unchanged.append(path)
                new = replace(new, items=old.items, pictures=old.pictures)
                touched += [new] * (new != old)
            else:
                changed.append(path)
        if touched:
            self.writer.update_records(touched)
        return sorted(changed, key=_age)

    def _size_up(self, paths: Sequence[str]) -> None:
        """A renamed or copied file is not read again: it gets the rows of its twin here."""
        sizes = {}
        for path in paths:
            with self._reading(path):
                sizes[path] = checked_size(path)
        alike = self.writer.store.files_of_size(set(sizes.values())).values()
        twins = {_content(record): record.path for record in alike if not (record.pending or record.problem)}
        twin_sizes = {record.size for record in alike}
        for path, size in sizes.items():
            with self._reading(path):
                record = FileRecord.of(path) if size in twin_sizes else None
                twin = record and twins.get(_content(record))
                # A commit in this very loop may have given the twin other content.
                if record and twin and self._stored.get(twin) is self._before.get(twin):
                    entries = self.writer.store.entries_of([twin])[twin]
                    self._batcher.finish(record, [self._batcher.moved(entry, path) for entry in entries])
                else:
                    self._pages[path] = self.indexer.pages(path, size, self.readers)
        self._batcher.commit()

    def _read_words(self) -> None:
        # From here on, a search can say which files are still to come.
        new = (path for path in self._pages if path not in self._stored)
        if awaited := [FileRecord(path, pending="words" if has_words(path) else "pictures") for path in new]:
            self._keep([(record, []) for record in awaited])
        for path, on_item in self._each("words", filter(has_words, self._pages)):
            with self._reading(path):
                record = self._stored[path].now()
                if record.digest != self._stored[path].digest or self._stored[path].pending == "words":
                    self._batcher.finish(*self.indexer.read(record, self.readers, None, on_item))

    def _encode_words(self) -> None:
        waiting = {path: pages for path, pages in self._pages.items() if self._stored[path].pending == "vectors"}
        batches = (self.writer.store.entries_of(batch) for batch in _batches(waiting, _PAGES_A_FETCH))
        contents = (entries for batch in batches for entries in batch.values())
        for (path, on_item), entries in zip(self._each("vectors", waiting), contents, strict=True):
            for count, entry in enumerate(entries, 1):
                self._batcher.encode(entry)
                on_item(count)
            self._batcher.finish(replace(self._stored[path], pending="pictures" if has_pixels(path) else None), entries)

    def _read_whole(self) -> None:
        for path, on_item in self._each("pictures", self._pages):
            with self._reading(path):
                stored = self._stored.get(path, FileRecord(path))
                if stored.items:
                    self._batcher.reuse(self.writer.store.entries_of([path])[path])
                self._batcher.finish(*self.indexer.read(stored.now(), self.readers, self._batcher, on_item))

    def _read_on_cluster(self) -> None:
        """Workers only read and encode. All commits are made here, so a job that is run again adds nothing twice."""
        jobs = list(_batches(self._pages, _PAGES_A_JOB))
        contents = (
            (content for done in run_jobs(self.indexer, jobs, self.ray) for content in done) if jobs else iter(())
        )
        for _, content in zip(self._each("pictures", self._pages), contents, strict=True):
            self._batcher.finish(*content)

    def _each(self, stage: Stage, paths: Iterable[str]) -> Iterator[tuple[str, Callable[[int], None]]]:
        """Each file with a function for reporting its items. The stage is committed at the end."""
        shares = {path: self._pages[path] for path in paths}
        done, total = 0.0, sum(shares.values())
        for path, share in shares.items():

            def on_item(count: int, path: str = path, share: float = share, done: float = done) -> None:
                self.on_progress(Progress(path, done + min(count, share), total, stage))

            on_item(0)
            yield path, on_item
            done += share
        self._batcher.commit()
        self.on_progress(Progress("", total, total, stage))

    @cached_property
    def _batcher(self) -> EmbeddingBatcher:
        return self.indexer.batcher(self._keep)

    def _keep(self, contents: list[Content]) -> None:
        contents = [each for each in contents if not (each[0].problem and self._outlasts(each[0]))]
        # A file that fails in the same way as before is no reason to write.
        if news := [each for each in contents if not (each[0].problem and each[0] == self._stored.get(each[0].path))]:
            self.writer.replace(news)
        for record, _ in contents:
            self._stored[path := record.path] = record
            if record.problem:
                self.report.failed.append(Failure(path, record.problem))
            elif not record.pending:
                was_there = path in self._before and self._before[path].digest and not self._before[path].pending
                (self.report.updated if was_there else self.report.added).append(path)
            if not record.pending:
                self._pages.pop(path, None)

    def _outlasts(self, failure: FileRecord) -> bool:
        """Whether a file's stored content is kept in spite of this failure. It is, unless the file has changed."""
        stored = self._stored.get(failure.path)
        if not (stored and stored.items and failure.problem):
            return False
        with suppress(OSError):  # A file that cannot be opened for now may well be the same.
            if stored.now().digest != stored.digest:
                return False
        if stored.pending and stored.problem != failure.problem:
            self.writer.update_records([replace(stored, problem=failure.problem)])
        self.report.failed.append(Failure(failure.path, failure.problem))
        self._pages.pop(failure.path, None)
        return True

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (UnreadableError, OSError) as error:
            self._batcher.finish(unreadable(path, error), [])

    def _forget(self, scan: FolderScan) -> None:
        found = set(scan.found)

        def is_gone(path: str) -> bool:
            if is_under_any(path, scan.unlisted):
                return False
            if path not in found and (is_remote(path) or is_under_any(path, scan.unwanted)):
                return True
            # A hidden file that was named on its own stays. One that was deleted while being read goes.
            return not is_remote(path) and (_is_deleted(path) or (path not in found and _is_renamed(path)))

        if gone := list(filter(is_gone, self._stored)):
            self.writer.delete(gone)
        self.report.removed = sorted(path for path in gone if path in self._before and not self._before[path].problem)


def _is_deleted(path: str) -> bool:
    """Only the disk's plain word counts. A file that cannot be looked at may still be there."""
    try:
        return not stat.S_ISREG(os.lstat(path).st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def _is_renamed(path: str) -> bool:
    """Whether the path still opens only through a link, or because the disk ignores case."""
    try:
        return full_name(path) != path
    except UsageError:
        return True


def _batches(pages: Mapping[str, float], size: float) -> Iterator[list[str]]:
    batch, filled = [], 0.0
    for path, share in pages.items():
        batch.append(path)
        if (filled := filled + max(share, 0.25)) >= size:
            yield batch
            batch, filled = [], 0.0
    yield from filter(None, [batch])


def _content(record: FileRecord) -> tuple[str, str]:
    return record.digest, Path(record.path).suffix.lower()


def _age(path: str) -> float:
    with suppress(OSError):
        return -Path(path).stat().st_mtime
    return 0
