"""The server's changes to the library: a queue that one thread works through, and that outlasts a restart."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from seecite.core.errors import BusyError, LibraryBusyError, SeeciteError, first_line
from seecite.core.paths import is_remote
from seecite.index.ingest.sync import Progress
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.records import Stage
from seecite.index.storage.rows import file_id
from seecite.library import Library

log = logging.getLogger(__name__)

QUEUE = 500
_REMOVAL_SECONDS = 10
"""How long a request waits for its removal, before it is told that that is queued."""
_STAGES: dict[Stage, int] = {"words": 1, "vectors": 2, "pictures": 5}
"""In order, each with roughly its share of the time."""


@dataclass(frozen=True)
class Indexing:
    waiting: list[str]
    """The names of the files that are yet to be added or removed."""
    progress: Progress | None
    error: str | None


@dataclass(frozen=True, eq=False)
class _Job:
    action: Literal["add", "remove"]
    path: str
    along_with: Sequence[str] = ()
    password: Annotated[str | None, Field(exclude=True)] = None
    """Never saved."""


_JSON = TypeAdapter(_Job)


class IndexingQueue:
    def __init__(self, library: Library) -> None:
        self._library, self._saved = library, BlobStore(library.location, layout.QUEUE)
        self._jobs: dict[str, _Job] = {}
        """By path. A file's latest job replaces any earlier one."""
        self._progress: Progress | None = None
        self._error: str | None = None
        self._finished, self._in_hand = 0, 0
        """Jobs finished since the queue was last empty, and jobs in this run."""
        self._done, self._share = 0.0, 0.0
        """The work done in that time: in jobs, with parts of them, and as a share of it all."""
        self._stages: list[Stage] = []
        self._stopping = False
        self._changed = threading.Condition()
        for name in self._saved.names():
            with suppress(ValidationError):
                job = _JSON.validate_json(self._saved.read(name) or b"")
                self._jobs[job.path] = job
        self._worker = threading.Thread(target=self._work, name="indexing", daemon=True)
        self._worker.start()

    @property
    def state(self) -> Indexing:
        """After a failure nothing counts as waiting. It is tried again with the next change, or at the next start."""
        with self._changed:
            return Indexing(
                [] if self._error else [Path(path).name for path in self._jobs], self._progress, self._error
            )

    @property
    def adding(self) -> set[str]:
        """The files and folders that are waiting to be read."""
        with self._changed:
            return {path for path, job in self._jobs.items() if job.action == "add"}

    @property
    def share_done(self) -> float:
        """Of all the work since the queue was last empty. It never falls."""
        return self._share

    def check_room(self) -> None:
        if len(self.state.waiting) >= QUEUE:
            raise BusyError(f"{QUEUE} files are waiting to be indexed. Try again shortly.")

    def add(self, path: str, along_with: Sequence[str] = (), password: str | None = None) -> None:
        self._submit(_Job("add", path, along_with, password))

    def remove(self, path: str) -> None:
        self._submit(_Job("remove", path))

    def wait_for(self, path: str) -> bool:
        """Whether the file's job is done within a few seconds."""
        with self._changed:
            self._changed.wait_for(lambda: path not in self._jobs or self._error, _REMOVAL_SECONDS)
            return path not in self._jobs

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self._worker.join()

    def _submit(self, job: _Job) -> None:
        with self._changed:
            self._saved.write(file_id(job.path), _JSON.dump_json(job))
            self._jobs[job.path], self._error = job, None
            self._changed.notify_all()

    def _work(self) -> None:
        while jobs := self._next_jobs():
            error = None
            try:
                self._run(jobs)
            except LibraryBusyError:
                time.sleep(0.2)
                continue
            except KeyboardInterrupt:  # Raised by `_on_progress`. The finished files are committed.
                continue
            except SeeciteError as failure:
                error = str(failure)
            except Exception as failure:  # No one waits for this thread, so a fault would otherwise go unseen.
                log.exception("Indexing failed.")
                error = f"Indexing failed ({first_line(failure)}). See the server's log."
            finally:
                self._progress = None
            self._settle(jobs, error)

    def _next_jobs(self) -> list[_Job]:
        """Waits for work. Removals go first."""
        with self._changed:
            self._changed.wait_for(lambda: self._stopping or (self._jobs and not self._error))
            return [] if self._stopping else self._removals() or list(self._jobs.values())

    def _removals(self) -> list[_Job]:
        with self._changed:
            return [job for job in self._jobs.values() if job.action == "remove"]

    def _run(self, jobs: Sequence[_Job]) -> None:
        paths = [path for job in jobs for path in (job.path, *job.along_with)]
        if jobs[0].action == "remove":
            catalogue = self._library.scope().catalogue
            if indexed := [p for p in paths if p in catalogue.files or file_id(p) in catalogue.folders_by_id]:
                self._library.remove(*indexed)
        elif present := [path for path in dict.fromkeys(paths) if is_remote(path) or Path(path).exists()]:
            self._in_hand, self._stages = len(jobs), []
            passwords = [job.password for job in jobs if job.password]
            self._library.add(*present, passwords=passwords, on_progress=self._on_progress)

    def _on_progress(self, progress: Progress) -> None:
        # A removal waits only for the file that is being read, so no work is lost.
        is_next_file = self._progress is not None and self._progress.path != progress.path
        self._progress = progress
        self._advance(progress)
        if self._stopping or (is_next_file and self._removals()):
            raise KeyboardInterrupt

    def _advance(self, progress: Progress) -> None:
        if not self._stages:  # A short run has only the last stage.
            self._stages = list(_STAGES)[list(_STAGES).index(progress.stage) :]
        before = sum(_STAGES[stage] for stage in self._stages[: self._stages.index(progress.stage)])
        of_stage = _STAGES[progress.stage] * progress.done / (progress.total or 1)
        of_run = (before + of_stage) / sum(map(_STAGES.__getitem__, self._stages))
        done, total = self._finished + of_run * self._in_hand, self._finished + len(self._jobs)
        if self._done < done < total:  # Work that has joined meanwhile shares what is left of the bar.
            self._share += (1 - self._share) * (done - self._done) / (total - self._done)
            self._done = done

    def _settle(self, jobs: Sequence[_Job], error: str | None) -> None:
        with self._changed:
            self._error = error
            for job in jobs:
                if not error and self._jobs.get(job.path) is job:
                    del self._jobs[job.path]
                    self._finished += 1
                    with suppress(OSError):  # At worst it is done again.
                        self._saved.delete(file_id(job.path))
            if not self._jobs:
                self._finished, self._done, self._share = 0, 0.0, 0.0
            self._changed.notify_all()
