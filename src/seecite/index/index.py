"""One library's index: opening it, writing to it and taking a scope of it."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from seecite.core.errors import LibraryBusyError, LibraryError, MissingPathError, UsageError, why_unreadable
from seecite.core.paths import PathLike, absolute, full_name, is_remote, is_under_any
from seecite.core.settings import Settings
from seecite.index.embedding import encoders
from seecite.index.ingest.file_indexer import FileIndexer
from seecite.index.ingest.scan import FolderScan
from seecite.index.ingest.sync import Progress, Report, Sync
from seecite.index.ingest.watching import changes
from seecite.index.knowledge_map.update import update_map
from seecite.index.retrieval.filters import Filters, Within, files_within, indexed_name
from seecite.index.retrieval.scope import Scope
from seecite.index.retrieval.search import Searcher
from seecite.index.storage import layout
from seecite.index.storage.locking import sole_writer
from seecite.index.storage.offline import offline_folders, record_folders
from seecite.index.storage.records import FileRecord
from seecite.index.storage.roots import load_roots, save_roots
from seecite.index.storage.store import Store
from seecite.index.storage.table import explaining_writes
from seecite.index.storage.writer import Writer
from seecite.readers.buckets import forget_copies
from seecite.readers.isolation import reader_process
from seecite.readers.options import DEFAULT_SPEECH_MODEL, Options
from seecite.runtime.cpu_limits import limit_cores

RemovalHook = Callable[[str, Mapping[str, FileRecord]], None]
"""Called after content has been removed, with the library's location and the files that it still holds."""


class Index:
    def __init__(self, settings: Settings, on_removal: RemovalHook) -> None:
        named = settings.library
        self.location = named.rstrip("/") if "://" in named else full_name(named)
        self._settings, self._on_removal = settings, on_removal
        self._opened: Store | None = None

    @property
    def store(self) -> Store:
        if store := self._open():
            return store
        raise LibraryError(
            f"There is no library at {self.location}. Make one with `seecite index PATH`, or name yours with --library."
        )

    def scope(self, within: Within | None = None, filters: Filters | None = None) -> Scope:
        store = self.store
        searcher, catalogue = Searcher(store, *self._encoders(store)), store.catalogue
        files = catalogue.files
        paths = files if within is None else files_within(within, files)
        if filters and filters != Filters():
            paths = [path for path in paths if filters.admit(files[path])]
        # A search with no filter is quicker.
        return Scope(searcher, catalogue, None if len(paths) == len(files) else set(paths))

    def create(self) -> None:
        if self._open() is None:
            with self.writing():
                pass

    def add(
        self,
        paths: Sequence[PathLike],
        passwords: Sequence[str],
        exclude: Sequence[str] | None,
        on_progress: Callable[[Progress], None],
    ) -> Report:
        settings, roots = self._settings, self._checked_roots(paths)
        speech_model, languages = settings.speech_model or DEFAULT_SPEECH_MODEL, settings.ocr_languages
        options = Options(passwords, speech_model, settings.device, ocr_languages=languages)
        indexer = FileIndexer(*self._encoders(self._open()), options, settings.read_timeout)
        with self.writing() as writer, limit_cores(settings.jobs), reader_process(bool(settings.jobs)) as readers:
            recorded, offline = load_roots(self.location), offline_folders(writer.store)
            wanted = recorded | {root: recorded.get(root, []) if exclude is None else [*exclude] for root in roots}
            record_folders(writer.store, wanted, offline)
            if wanted != recorded:
                save_roots(self.location, wanted)
            scan = FolderScan.of(roots, wanted, self.location, offline)
            report = Sync(writer, indexer, readers, on_progress, settings.ray).run(roots, scan)
            self._finish(writer)
        return report

    def watch(self, paths: Sequence[PathLike], add: Callable[..., Report], stop: threading.Event) -> Iterator[Report]:
        """Call `add` with the roots that are there, now and after each change."""
        if any(map(is_remote, paths)):
            raise UsageError("A bucket cannot be watched. Index it again from time to time instead.")
        roots = self._checked_roots(paths)
        for _ in changes(roots, stop):
            # A drive that has been unplugged waits for its return, and a change for another writer to end.
            while (present := list(filter(self._is_there, roots))) and not stop.is_set():
                try:
                    report = add(*present)
                except LibraryBusyError, MissingPathError:
                    stop.wait(1)
                else:
                    yield report
                    break

    def remove(self, paths: Sequence[PathLike]) -> list[str]:
        files_within(paths, self.store.files())  # A wrong name is refused without waiting for the lock.
        with self.writing() as writer:
            files, roots = writer.store.files(), load_roots(self.location)
            removed, named = files_within(paths, files), {indexed_name(path, files) for path in paths}
            writer.delete(removed)
            self._finish(writer)
            gone = {*named, *removed}
            save_roots(self.location, {root: roots[root] for root in roots if not is_under_any(root, gone)})
        return removed

    def _open(self) -> Store | None:
        store = self._opened
        if store is None or store.table.is_replaced:
            if store := Store.open(self.location):
                self._keep_private()
            self._opened = store
        return store

    @contextmanager
    def writing(self) -> Iterator[Writer]:
        """Hold the writer's lock, and make the library if there is none."""
        layout.check_is_free(self.location)
        with sole_writer(self.location, private=not self._settings.shared) as check_lock:
            self._keep_private()
            try:
                self._opened = store = self._open() or Store.create(self.location, *self._encoders(None))
                yield Writer(store, check_lock)
            finally:
                self._keep_private()

    def _finish(self, writer: Writer) -> None:
        """Bring up to date what is derived from the table. The table comes last, so a kill leaves the work owed."""
        store = writer.store
        if writer.needs_maintenance:
            with explaining_writes(self.location):
                update_map(store)
                if writer.owes_purge:
                    self._on_removal(self.location, store.files())
                    forget_copies()
            writer.maintain()
        else:  # What is derived may have been lost.
            writer.update_search_index(purge=True)
            if not (store.is_large and store.map_files.names()):
                update_map(store)

    def _keep_private(self) -> None:
        if not self._settings.shared:
            layout.keep_private(self.location)

    def _is_there(self, root: str) -> bool:
        """An indexed file that has been deleted counts, as a change to take in. A missing folder may be unmounted."""
        if is_remote(root) or Path(root).exists():
            return True
        return bool(Path(root).parent.is_dir() and (store := self._open()) and root in store.files_under([root]))

    def _checked_roots(self, paths: Sequence[PathLike]) -> list[str]:
        if not paths or not all(map(str, paths)):
            raise UsageError("There is nothing to index. Name a file or a folder.")
        roots = list(map(full_name, paths))
        for path, root in zip(paths, roots, strict=True):
            self._check_is_there(path, root)
        return roots

    def _check_is_there(self, path: PathLike, root: str) -> None:
        if not self._is_there(root):
            try:
                Path(root).stat()
            except PermissionError as error:
                raise MissingPathError(f"Cannot index {path}: {why_unreadable(error)}.") from None
            except OSError:
                raise MissingPathError(f"There is no file or folder at {path}. Check the path.") from None

    def _encoders(self, store: Store | None) -> tuple[encoders.Encoder, encoders.Encoder]:
        """A library goes on using the encoders that built it: vectors from two cannot be compared."""

        def settled(setting: str, default: str) -> encoders.Encoder:
            wanted = getattr(self._settings, setting)
            recorded = getattr(store.manifest, setting) if store else None
            if wanted and Path(wanted).expanduser().is_dir():
                wanted = str(absolute(wanted))
            if wanted and recorded and wanted != recorded:
                raise LibraryError(
                    f"The library was built with the {setting} {recorded}, not {wanted}. "
                    f"Drop that setting, or delete {self.location} and run `seecite index` again."
                )
            return encoders.PretrainedEncoder(recorded or wanted or default, self._settings.device)

        return (
            settled("text_encoder", encoders.DEFAULT_TEXT_ENCODER),
            settled("picture_encoder", encoders.DEFAULT_PICTURE_ENCODER),
        )
