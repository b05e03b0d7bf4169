"""Files that arrive over HTTP. The library records each one, and only a file so recorded is ever deleted."""

import filecmp
import os
import re
import secrets
import sys
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import suppress
from itertools import count, takewhile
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
_DEEPEST = 16
_FORBIDDEN_ON_WINDOWS = r'[:*?"<>|]|[. ]$'


class Uploads:
    """The folder may also hold the user's own files, and those of other libraries. They are left alone."""

    def __init__(self, library: Library, folder: Path, queue: IndexingQueue) -> None:
        self._library, self.folder, self._queue = library, Path(full_name(folder)), queue
        self._receipts = BlobStore(library.location, layout.UPLOADS)
        self._draft_prefix = f".seecite-{file_id(library.location)}-"  # Hidden, so never indexed half written.
        self._access = 0o777 if library.settings.shared else 0o700
        self._placing = anyio.Lock()
        for abandoned in self.folder.glob(f"{self._draft_prefix}*"):
            abandoned.unlink(missing_ok=True)
        if self.folder.name == DEFAULT_UPLOADS and not library.settings.shared:
            layout.restrict(self.folder)

    async def receive(
        self, name: str, content: AsyncIterator[bytes], folders: Sequence[str] = (), replaces: str | None = None
    ) -> Path:
        """Save a file under some `folders` of the uploads. `replaces` is the path of a file whose place it takes."""
        wanted = self._wanted_place(name, folders)
        self._queue.check_room()
        self.folder.mkdir(self._access, parents=True, exist_ok=True)
        draft = self.folder / f"{self._draft_prefix}{secrets.token_hex(8)}"
        try:
            draft.touch(self._access & 0o666)
            async with await anyio.open_file(draft, "wb") as file:
                async for chunk in content:
                    await file.write(chunk)
            async with self._placing:
                return await anyio.to_thread.run_sync(self._place, draft, wanted, replaces)
        finally:
            draft.unlink(missing_ok=True)

    def namesake(self, name: str, folders: Sequence[str]) -> str | None:
        """The library's file that an upload may be a newer version of. Raises if the upload would be refused."""
        wanted, files = self._wanted_place(name, folders), self._library.scope().catalogue.files
        if str(wanted) in files or self._is_upload(wanted):
            return str(wanted)
        ending = os.sep + str(wanted.relative_to(self.folder))
        alike = [path for path in files if path.endswith(ending)]
        return alike[0] if len(alike) == 1 else None

    def remove(self, path: str, files: Iterable[str] | None = None) -> bool:
        """Take a file out of the library, or a folder with its `files`, and say if that is done yet."""
        self._take_out(path, [path] if files is None else files)
        return self._queue.wait_for(path)

    def _take_out(self, path: str, files: Iterable[str]) -> None:
        """An upload is deleted, with its subtitles."""
        self._queue.remove(path)
        for file in map(Path, files):
            subtitles = subtitles_beside(file) if file.exists() else []
            self._delete(file)
            for each in subtitles:
                if not any(each in subtitles_beside(other) for other in self._partners(each) if other != file):
                    self._delete(each)

    def _wanted_place(self, name: str, folders: Sequence[str]) -> Path:
        place = self.folder
        for each in (*folders, name):
            if not each.strip() or re.search(r"[\\/\x00-\x1f]", each) or len(each.encode(errors="replace")) > 200:
                raise UsageError(f"Cannot take {each[:80]!r}: that is not a plain name; rename it.")
            if is_clutter(each):
                raise UsageError(f"Cannot take {each}: hidden and temporary files are left out; rename it.")
            if place != self.folder and (place.is_symlink() or place.is_file()):
                raise UsageError(f"Cannot take {name}: the name {place.name} is in use; rename that folder.")
            place /= re.sub(_FORBIDDEN_ON_WINDOWS, "_", each) if sys.platform == "win32" else each
        if len(folders) > _DEEPEST:
            raise UsageError(f"Cannot take {name}: it lies more than {_DEEPEST} folders deep; move it up.")
        if format_of(place) is None:
            raise UsageError(f"Cannot take {name}: {why_unsupported(place)}; save it as PDF or text if you can.")
        return place

    def _place(self, draft: Path, wanted: Path, replaces: str | None) -> Path:
        if replaces and self._is_upload(place := Path(replaces)) and place.suffix == wanted.suffix:
            self._move(draft, place)
        else:
            place = self._place_anew(draft, wanted)
            if replaces and replaces != str(place):
                self._take_out(replaces, [replaces])
        indexed = self._library.scope().catalogue.files
        self._queue.add(str(place), along_with=[str(each) for each in self._partners(place) if str(each) in indexed])
        return place

    def _move(self, draft: Path, place: Path) -> None:
        self._receipts.write(file_id(str(place)), _stamp(draft))
        draft.replace(place)

    def _place_anew(self, draft: Path, wanted: Path) -> Path:
        """Give a draft the first free name, unless the library has that very file already."""
        wanted.parent.mkdir(self._access, parents=True, exist_ok=True)
        indexed = self._library.scope().catalogue.files

        def belongs(path: Path) -> bool:
            return str(path) in indexed or self._is_upload(path)

        for number in count(1):
            place = wanted.with_stem(f"{wanted.stem} ({number})") if number > 1 else wanted
            if belongs(place) and place.is_file() and filecmp.cmp(place, draft, shallow=False):
                break
            # A recording takes in the subtitles beside it, so it must not land beside someone else's.
            if all(map(belongs, self._partners(place))) and _claim(place):
                self._move(draft, place)
                break
        return place

    def _partners(self, path: Path) -> list[Path]:
        """The subtitles beside a recording that have its name, or the other way round."""
        if not (is_recording(path) or is_subtitles(path)) or not path.parent.is_dir():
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
            with suppress(OSError):  # Only a folder that is left empty goes.
                for folder in takewhile(lambda folder: self.folder in folder.parents, path.parents):
                    folder.rmdir()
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
