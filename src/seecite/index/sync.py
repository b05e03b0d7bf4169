"""Bringing the store in step with the files on disk."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from seecite.core.errors import UnreadableError, why_unreadable
from seecite.index.files import Failure, FileRecord, is_under
from seecite.index.ingest import Ingest
from seecite.index.keepsakes import Keepsakes
from seecite.index.mapping import update_map
from seecite.index.rows import Entry
from seecite.index.store import Store
from seecite.index.survey import Survey
from seecite.readers.isolation import ReaderProcess
from seecite.readers.kinds import format_of
from seecite.readers.options import Options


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
    """How far indexing has come, in pages; other files count by their length."""

    path: str
    done: float
    total: float


@dataclass
class Sync:
    """One run of indexing."""

    store: Store
    ingest: Ingest
    readers: ReaderProcess
    options: Options
    patience: float
    on_progress: Callable[[Progress], None]
    report: Report = field(default_factory=Report)

    def run(self, roots: Sequence[Path], survey: Survey) -> Report:
        self.store.prepare()
        self.report.failed, self.report.skipped = [*survey.failed], [*survey.skipped]
        known = self.store.files()
        try:
            self._read(known, self._changed(known, survey.found))
        except KeyboardInterrupt:
            self.ingest.commit()
            raise
        # Last, so that a file which was only renamed could still be copied from its old rows.
        self._forget(known, roots, survey)
        finish_writing(self.store)
        return self.report

    def _changed(self, known: dict[str, FileRecord], found: Sequence[Path]) -> list[Path]:
        """Newest first: those are the likeliest to be asked about."""
        changed, touched = [], []
        for path in found:
            old = known.get(str(path))
            with suppress(OSError):
                if (
                    old
                    and not old.problem
                    and (new := old if old.is_untouched() else old.of(path)).digest == old.digest
                ):
                    self.report.unchanged.append(old.path)
                    touched += [replace(new, items=old.items)] * (new is not old)
                    continue
            changed.append(path)
        if touched:
            self.store.restamp(touched)
        return sorted(changed, key=_age)

    def _read(self, known: dict[str, FileRecord], paths: Sequence[Path]) -> None:
        pages: dict[Path, float] = {}
        for path in paths:
            try:
                pages[path] = self._size_up(path)
            except (UnreadableError, OSError) as error:
                self._fail(path, error, known)
        done, total = 0.0, sum(pages.values())
        for path, share in pages.items():
            name = str(path)
            self.on_progress(Progress(name, done, total))
            try:
                # Recorded first, so that an edit made while the file is being read shows as a change.
                record = FileRecord.of(path)
                if (entries := self._copied(record)) is None:
                    entries = []
                    for item, picture in self.readers.read(path, self.options, self.patience):
                        entries.append(self.ingest.encode(item, picture))
                        self.on_progress(Progress(name, done + min(len(entries), share), total))
            except (UnreadableError, OSError) as error:
                self._fail(path, error, known)
            else:
                self.ingest.finish(replace(record, items=len(entries)), entries)
                (self.report.updated if name in known and not known[name].problem else self.report.added).append(name)
            done += share
        self.ingest.commit()
        self.on_progress(Progress("", total, total))

    def _size_up(self, path: Path) -> float:
        """Its share of the work. What is past a limit is refused here, before any reading."""
        size, known = path.stat().st_size, format_of(path)
        assert known
        if size > known.largest:
            raise UnreadableError(f"it is over the limit of {known.largest // 10**6:,} MB for its kind; split it")
        if not size and known.kind != "text":
            raise UnreadableError("it is empty")
        if size in self.store.catalogue.sizes and self._twin(FileRecord.of(path)):
            return 0
        return self.readers.count_pages(path, self.options, self.patience)

    def _twin(self, record: FileRecord) -> str | None:
        return self.store.catalogue.by_content.get((record.digest, Path(record.path).suffix.lower()))

    def _copied(self, record: FileRecord) -> list[Entry] | None:
        """A renamed or copied file is not read again."""
        if (twin := self._twin(record)) is None:
            return None
        entries = self.store.entries(self.store.catalogue.by_file.get(twin, []), whole=True)
        return [self.ingest.moved(entry, record.path) for entry in entries.values()]

    def _fail(self, path: Path, error: Exception, known: dict[str, FileRecord]) -> None:
        record = FileRecord(str(path), problem=why_unreadable(error))
        self.report.failed.append(Failure(str(path), why_unreadable(error)))
        if record != known.get(str(path)):
            self.ingest.finish(record, [])

    def _forget(self, known: dict[str, FileRecord], roots: Sequence[Path], survey: Survey) -> None:
        passed_over = [Path(failure.path) for failure in survey.skipped]
        found = set(map(str, survey.found))

        def is_gone(path: str) -> bool:
            if not any(is_under(path, root) for root in roots) or any(is_under(path, away) for away in survey.unlisted):
                return False
            if path not in found and any(is_under(path, place) for place in passed_over):
                return True
            # A hidden file that was named on its own stays. One that was deleted while being read goes.
            return os.path.islink(path) or not os.path.isfile(path)  # noqa: PTH113, PTH114

        if gone := list(filter(is_gone, self.store.files())):
            self.store.delete(gone)
        self.report.removed = [path for path in gone if path in known and not known[path].problem]


def finish_writing(store: Store) -> None:
    store.tidy()
    update_map(store)
    Keepsakes(store).prune()


def _age(path: Path) -> float:
    with suppress(OSError):
        return -path.stat().st_mtime
    return 0
