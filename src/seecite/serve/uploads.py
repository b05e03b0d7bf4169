"""Files that arrive over HTTP: saved in one folder, and indexed in the background."""

import filecmp
import logging
import re
import secrets
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import anyio

from seecite.core.errors import BusyError, SeeciteError, UsageError, first_line
from seecite.index.ingest.scan import is_clutter
from seecite.index.ingest.sync import Progress
from seecite.library import Library
from seecite.readers.kinds import format_of, why_unsupported

log = logging.getLogger(__name__)

LARGEST, QUEUE = 2_000_000_000, 500


@dataclass
class Indexing:
    waiting: list[str] = field(default_factory=list)
    """The names of the files that are not in the library yet."""
    progress: Progress | None = None
    error: str | None = None


class Uploads:
    def __init__(self, library: Library, folder: Path) -> None:
        self.state = Indexing()
        self._library, self._folder = library, folder
        self._worker = ThreadPoolExecutor(1)
        self._stopping = threading.Event()

    async def receive(self, name: str, content: AsyncIterator[bytes]) -> Path:
        if re.search(r'[\\/:*?"<>|\x00-\x1f]', name) or is_clutter(name) or len(name.encode(errors="replace")) > 200:
            raise UsageError("That is not a plain file name. Rename the file.")
        if format_of(Path(name)) is None:
            raise UsageError(f"Cannot take {name}: {why_unsupported(Path(name))}.")
        if len(self.state.waiting) >= QUEUE:
            raise BusyError(f"{QUEUE} files are waiting to be indexed. Try again shortly.")
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = self._folder / f".{secrets.token_hex(8)}"  # Hidden, so that it is not indexed half written.
        try:
            async with await anyio.open_file(draft, "wb") as file:
                async for chunk in content:
                    await file.write(chunk)
            path = draft.replace(self._place_for(draft, Path(name)))
        finally:
            draft.unlink(missing_ok=True)
        self.state.waiting.append(path.name)
        self._worker.submit(self._index)
        return path

    def remove(self, path: str) -> None:
        """An upload is the server's own copy, and goes too. Any other file stays on disk."""
        self._library.remove(path)
        if Path(path).parent == self._folder:
            Path(path).unlink(missing_ok=True)

    def stop(self) -> None:
        self._stopping.set()
        self._worker.shutdown(cancel_futures=True)

    def _place_for(self, draft: Path, name: Path) -> Path:
        """Another file of the same name is never overwritten."""
        places = (
            self._folder / (f"{name.stem} ({number}){name.suffix}" if number > 1 else name) for number in count(1)
        )
        return next(place for place in places if not place.exists() or filecmp.cmp(place, draft, shallow=False))

    def _index(self) -> None:
        def on_progress(progress: Progress) -> None:
            self.state.progress = progress
            if self._stopping.is_set():
                raise KeyboardInterrupt

        if taken := len(self.state.waiting):
            try:
                self._library.add(self._folder, on_progress=on_progress)
                self.state.error = None
            except SeeciteError as error:
                self.state.error = str(error)
            except Exception as error:  # No one waits for this thread, so a fault would otherwise go unseen.
                log.exception("Indexing the uploads failed.")
                self.state.error = f"Indexing failed ({first_line(error)}). See the server's log."
            finally:
                self.state.progress = None
                del self.state.waiting[:taken]
