"""Files that arrive over HTTP. The library records each one, and only a file so recorded is ever deleted."""

import filecmp
import re
import secrets
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path

import anyio

from seecite.core.errors import UsageError
from seecite.core.paths import full_name
from seecite.index.ingest.scan import DEFAULT_UPLOADS
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.readers.kinds import format_of, is_clutter, is_recording, is_subtitles, subtitles_beside, why_unsupported
from seecite.serve.indexing import IndexingQueue

LARGEST = 2_000_000_000


class Uploads:
    """The folder may also hold the user's own files, and those of other libraries. They are left alone."""

    def __init__(self, library: Library, folder: Path, queue: IndexingQueue) -> None:
        self._library, self._folder, self._queue = library, Path(full_name(folder)), queue
        self._receipts = BlobStore(library.location, layout.UPLOADS)
        self._draft_prefix = f".seecite-{file_id(library.location)}-"  # Hidden, so never indexed half written.
        self._placing = anyio.Lock()
        for abandoned in self._folder.glob(f"{self._draft_prefix}*"):
            abandoned.unlink(missing_ok=True)
        if self._folder.name == DEFAULT_UPLOADS and not library.settings.shared:
            layout.restrict(self._folder)

    async def receive(self, name: str, content: AsyncIterator[bytes]) -> Path:
        if re.search(r'[\\/:*?"<>|\x00-\x1f]', name) or is_clutter(name) or len(name.encode(errors="replace")) > 200:
            raise UsageError("That is not a plain file name. Rename the file.")
        if format_of(Path(name)) is None:
            raise UsageError(f"Cannot take {name}: {why_unsupported(Path(name))}.")
        self._queue.check_room()
        access = 0o777 if self._library.settings.shared else 0o700
        self._folder.mkdir(access, parents=True, exist_ok=True)
        draft = self._folder / f"{self._draft_prefix}{secrets.token_hex(8)}"
        try:
            draft.touch(access & 0o666)
            async with await anyio.open_file(draft, "wb") as file:
                async for chunk in content:
                    await file.write(chunk)
            async with self._placing:
                return await anyio.to_thread.run_sync(self._place, draft, Path(name))
        finally:
            draft.unlink(missing_ok=True)

    def remove(self, path: str) -> bool:
        """Take a file out of the library, and say if that is done yet. An upload is deleted, with its subtitles."""
        file = Path(path)
        subtitles = subtitles_beside(file) if file.exists() else []
        self._queue.remove(path)
        self._delete(file)
        for each in subtitles:
            if not any(each in subtitles_beside(other) for other in self._partners(each) if other != file):
                self._delete(each)
        return self._queue.wait_for(path)

    def _place(self, draft: Path, name: Path) -> Path:
        """Give a draft the first free name, unless the library has that very file already, and queue it."""
        indexed = self._library.scope().catalogue.files

        def belongs(path: Path) -> bool:
            return str(path) in indexed or self._is_upload(path)

        for number in count(1):
            place = self._folder / (f"{name.stem} ({number}){name.suffix}" if number > 1 else name)
            if belongs(place) and place.is_file() and filecmp.cmp(place, draft, shallow=False):
                break
            # A recording takes in the subtitles beside it, so it must not land beside someone else's.
            if all(map(belongs, self._partners(place))) and _claim(place):
                self._receipts.write(file_id(str(place)), _stamp(draft))
                draft.replace(place)
                break
        self._queue.add(str(place), along_with=[str(each) for each in self._partners(place) if str(each) in indexed])
        return place

    def _partners(self, path: Path) -> list[Path]:
        """The subtitles beside a recording that have its name, or the other way round."""
        if not (is_recording(path) or is_subtitles(path)):
            return []
        namesakes = (other for other in path.parent.iterdir() if other.name.split(".")[0] == path.name.split(".")[0])
        return list(filter(is_subtitles if is_recording(path) else is_recording, namesakes))

    def _is_upload(self, path: Path) -> bool:
        """Whether this library's server saved it. One that has been edited or replaced since is the user's."""
        try:
            return self._receipts.read(file_id(str(path))) == _stamp(path)
        except OSError:
            return False

    def _delete(self, path: Path) -> None:
        if self._is_upload(path):
            path.unlink(missing_ok=True)
        self._receipts.delete(file_id(str(path)))


def _claim(place: Path) -> bool:
    """Take a name that no file has, even if another server wants it at the same moment."""
    try:
        place.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _stamp(path: Path) -> bytes:
    status = path.lstat()
    return f"{status.st_size} {status.st_mtime_ns}".encode()
