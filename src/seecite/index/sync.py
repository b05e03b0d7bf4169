"""Bringing the store in step with the files on disk."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from seecite.core.errors import ModelError, UnreadableError, first_line
from seecite.index.encoders import Encoder
from seecite.index.files import FileRecord, is_under, walk
from seecite.index.ingest import Ingest
from seecite.index.store import Store
from seecite.readers.kinds import Reader, reader_for


@dataclass(frozen=True)
class Failure:
    path: str
    reason: str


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
    """How far indexing has come, in pages; text files count by their length."""

    path: str
    done: float
    total: float


@dataclass
class Sync:
    """One run of indexing."""

    store: Store
    text_encoder: Encoder
    picture_encoder: Encoder
    passwords: Sequence[str] = ()
    on_progress: Callable[[Progress], None] = lambda progress: None
    report: Report = field(default_factory=Report)

    def run(self, roots: Sequence[Path]) -> Report:
        self.store.prepare()
        known = self.store.files()
        found = self._find(roots)
        self._forget(known, roots, found)
        changed = self._changed(known, found)
        if changed:
            self._read(known, changed)
        if self.report.added or self.report.updated or self.report.removed:
            self.store.tidy()
        return self.report

    def _find(self, roots: Sequence[Path]) -> dict[Path, Reader]:
        def unlisted(error: OSError) -> None:
            self.report.failed.append(Failure(error.filename, _reason(error)))

        found = {}
        paths = {
            path: root for root in roots if root.exists() for path in walk(root, Path(self.store.location), unlisted)
        }
        for path, root in paths.items():
            name = str(path).encode(errors="replace").decode()
            if (reader := reader_for(path)) is None:
                kind = f"{path.suffix} files" if path.suffix else "files without an extension"
                self.report.skipped.append(Failure(name, f"seecite does not read {kind}"))
            elif name != str(path):
                self.report.failed.append(Failure(name, "its name is not valid UTF-8; rename it"))
            elif not path.is_file():
                self.report.failed.append(Failure(name, "it is a broken link or not an ordinary file"))
            elif not path.resolve().is_relative_to(root):
                self.report.skipped.append(Failure(name, "it is a link that leaves the indexed folder"))
            else:
                found[path] = reader
        return found

    def _forget(self, known: dict[str, FileRecord], roots: Sequence[Path], found: dict[Path, Reader]) -> None:
        # A folder that could not be listed says nothing of its files.
        unlisted = [Path(failure.path) for failure in self.report.failed if Path(failure.path).is_dir()]
        gone = [
            path
            for path in known
            if any(is_under(path, root) for root in roots)
            and Path(path) not in found
            and not any(is_under(path, folder) for folder in unlisted)
            and (Path(path).is_symlink() or not Path(path).is_file())
        ]
        if gone:
            self.store.delete(gone)
        self.report.removed = [path for path in gone if not known[path].problem]

    def _changed(self, known: dict[str, FileRecord], found: dict[Path, Reader]) -> dict[Path, Reader]:
        changed, touched = {}, []
        for path, reader in found.items():
            old = known.get(str(path))
            if old is None or old.problem or not old.is_current():
                changed[path] = reader
                continue
            self.report.unchanged.append(old.path)
            if not old.is_untouched() and (new := FileRecord.of(path)).digest == old.digest:
                touched.append(replace(new, items=old.items))
        if touched:
            self.store.restamp(touched)
        return changed

    def _read(self, known: dict[str, FileRecord], files: dict[Path, Reader]) -> None:
        pages = {path: self._count_pages(path, reader) for path, reader in files.items()}
        done, total = 0.0, sum(pages.values())
        ingest = Ingest(self.store, self.text_encoder, self.picture_encoder)
        for path, reader in files.items():
            name, entries = str(path), []
            self.on_progress(Progress(name, done, total))
            try:
                # Recorded first, so that an edit made while the file is being read shows as a change.
                record = FileRecord.of(path)
                if not record.size and path.suffix.lower() not in (".md", ".txt"):
                    raise UnreadableError("it is empty")
                for item, picture in reader.read(path, self.passwords):
                    entries.append(ingest.encode(item, picture))
                    self.on_progress(Progress(name, done + min(len(entries), pages[path]), total))
            except ModelError:
                raise
            except Exception as error:  # Whatever a parser raises costs only its own file.
                record, entries = FileRecord(name, problem=_reason(error)), []
                self.report.failed.append(Failure(name, _reason(error)))
            else:
                indexed_before = name in known and not known[name].problem
                (self.report.updated if indexed_before else self.report.added).append(name)
            if record != known.get(name):
                ingest.finish(replace(record, items=len(entries)), entries)
            done += pages[path]
        ingest.commit()
        self.on_progress(Progress("", total, total))

    def _count_pages(self, path: Path, reader: Reader) -> float:
        with suppress(Exception):  # Reading the file will report the cause.
            return reader.count_pages(path, self.passwords)
        return 0


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"it cannot be opened ({error.strerror.lower()})"
    return str(error) if isinstance(error, UnreadableError) else f"it cannot be parsed ({first_line(error)})"
