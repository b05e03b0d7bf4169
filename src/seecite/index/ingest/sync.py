"""Bringing the store in step with the files."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from seecite.core.errors import UnreadableError
from seecite.index.ingest.batching import EmbeddingBatcher
from seecite.index.ingest.contents import DATA_KINDS
from seecite.index.ingest.deletions import gone_among
from seecite.index.ingest.file_indexer import FileIndexer, checked_size, unreadable
from seecite.index.ingest.scan import FolderScan
from seecite.index.storage.records import Failure, FileRecord, Stage
from seecite.index.storage.rows import Content
from seecite.index.storage.writer import Writer
from seecite.readers.isolation import ReaderProcess
from seecite.readers.kinds import has_pixels, has_words, kind_of, suffix_of
from seecite.runtime.executor import run_jobs

_STAGED_FROM = 60
"""Pages. With fewer, everything is in so soon that stages would only add commits."""
_LONG_DATA = 300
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
    partial: list[Failure] = field(default_factory=list)
    """Files that were read but for some part, such as a locked attachment."""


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
            if old and new and new.digest == old.digest and not self.indexer.could_read_more(old):
                self.report.unchanged.append(path)
                if old.found_as(new) != old:
                    touched.append(old.found_as(new))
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
                if record and twin and self._stored.get(twin) is self._before.get(twin) and not self._holds(record):
                    copied = self.writer.store.contents_of([twin])[twin]
                    entries = [self._batcher.moved(entry, path) for entry in copied.entries]
                    self._batcher.finish(replace(copied, record=copied.record.found_as(record), entries=entries))
                else:
                    self._pages[path] = self.indexer.pages(path, size, self.readers)
        self._batcher.commit()

    def _holds(self, record: FileRecord) -> bool:
        """Whether this very content is stored whole already, so that the file is here only to be read again."""
        stored = self._stored.get(record.path)
        return stored is not None and stored.digest == record.digest and not (stored.pending or stored.problem)

    def _read_words(self) -> None:
        # From here on, a search can say which files are still to come.
        new = (path for path in self._pages if path not in self._stored)
        if awaited := [FileRecord(path, pending="words" if has_words(path) else "pictures") for path in new]:
            self._keep(list(map(Content, awaited)))
        # Nearly all the work on a long sheet or log is reading and writing it, so that is done only once.
        short = (p for p, pages in self._pages.items() if pages < _LONG_DATA or kind_of(Path(p)) not in DATA_KINDS)
        for path, on_item in self._each("words", filter(has_words, short)):
            with self._reading(path):
                record = self._stored[path].now()
                if record.digest != self._stored[path].digest or self._stored[path].pending == "words":
                    self._batcher.finish(self.indexer.read(record, self.readers, None, on_item))

    def _encode_words(self) -> None:
        waiting = {path: pages for path, pages in self._pages.items() if self._stored[path].pending == "vectors"}
        batches = (self.writer.store.contents_of(batch) for batch in _batches(waiting, _PAGES_A_FETCH))
        contents = (content for batch in batches for content in batch.values())
        for (path, on_item), content in zip(self._each("vectors", waiting), contents, strict=True):
            for count, entry in enumerate(content.entries, 1):
                self._batcher.encode(entry)
                on_item(count)
            record = replace(content.record, problem=None, pending="pictures" if has_pixels(path) else None)
            self._batcher.finish(replace(content, record=record))

    def _read_whole(self) -> None:
        for path, on_item in self._each("pictures", self._pages):
            with self._reading(path):
                stored = self._stored.get(path, FileRecord(path))
                if stored.items:
                    self._batcher.reuse(self.writer.store.contents_of([path])[path].entries)
                self._batcher.finish(self.indexer.read(stored.now(), self.readers, self._batcher, on_item))

    def _read_on_cluster(self) -> None:
        """Workers only read and encode. All commits are made here, so a job that is run again adds nothing twice."""
        jobs = list(_batches(self._pages, _PAGES_A_JOB))
        results = run_jobs(self.indexer, jobs, self.ray) if jobs else ()
        contents = (content for done in results for content in done)
        for _, content in zip(self._each("pictures", self._pages), contents, strict=True):
            self._batcher.finish(content)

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
        contents = [each for each in contents if not (each.record.problem and self._outlasts(each.record))]
        # A file that fails in the same way as before is no reason to write.
        if news := [
            each for each in contents if not (each.record.problem and each.record == self._stored.get(each.record.path))
        ]:
            self.writer.replace(news)
        for record in (content.record for content in contents):
            self._stored[path := record.path] = record
            if record.problem:
                self.report.failed.append(Failure(path, record.problem))
            elif not record.pending:
                was_there = path in self._before and self._before[path].digest and not self._before[path].pending
                (self.report.updated if was_there else self.report.added).append(path)
                self.report.partial += [Failure(path, omission) for omission in record.omissions]
            if not record.pending:
                self._pages.pop(path, None)

    def _outlasts(self, failure: FileRecord) -> bool:
        """Whether a file's stored content is kept in spite of this failure. It is, unless the file has changed."""
        stored = self._stored.get(failure.path)
        if not (stored and stored.items and failure.problem):
            return False
        is_the_same = False
        with suppress(OSError):  # A file that cannot be opened for now may well be the same.
            if not (is_the_same := stored.now().digest == stored.digest):
                return False
        if stored.pending and stored.problem != failure.problem:
            self.writer.update_records([replace(stored, problem=failure.problem)])
        if is_the_same and not stored.pending:  # It was only to be read again, as a locked file cannot be.
            self.report.unchanged.append(failure.path)
        else:
            self.report.failed.append(Failure(failure.path, failure.problem))
        self._pages.pop(failure.path, None)
        return True

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except (UnreadableError, OSError) as error:
            self._batcher.finish(unreadable(path, error))

    def _forget(self, scan: FolderScan) -> None:
        if gone := gone_among(self._stored, scan):
            self.writer.delete(gone)
        self.report.removed = sorted(path for path in gone if path in self._before and not self._before[path].problem)


def _batches(pages: Mapping[str, float], size: float) -> Iterator[list[str]]:
    batch, filled = [], 0.0
    for path, share in pages.items():
        batch.append(path)
        if (filled := filled + max(share, 0.25)) >= size:
            yield batch
            batch, filled = [], 0.0
    yield from filter(None, [batch])


def _content(record: FileRecord) -> tuple[str, str]:
    return record.digest, suffix_of(Path(record.path))


def _age(path: str) -> float:
    with suppress(OSError):
        return -Path(path).stat().st_mtime
    return 0
