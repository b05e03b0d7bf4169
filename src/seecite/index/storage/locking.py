"""One writer at a time: a file lock on disk, and a lease in an object store."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError

from seecite.core.errors import LibraryBusyError, LibraryError, first_line
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.layout import LOCK

LEASE_SECONDS = 60.0
"""How long a writer that has died keeps others out."""


@contextmanager
def sole_writer(location: str, private: bool = True) -> Iterator[Callable[[], None]]:
    """Keep other writers out, creating a library's folder if need be. Yields a check to make before each commit."""
    if "://" in location:
        with _Lease(location) as lease:
            yield lease.renew
        return
    try:
        Path(location).mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
        lock = FileLock(Path(location, LOCK)).acquire(timeout=1)
    except Timeout:
        raise _busy(location) from None
    except OSError as error:
        raise LibraryError(f"Cannot write to {location} ({error.strerror}). Name another with --library.") from None
    with lock:
        yield lambda: None


class _Lease:
    """An object that only its holder can rewrite, since each write is conditional on the tag of the last."""

    def __init__(self, location: str) -> None:
        self._location, self._store = location, BlobStore(location).store
        self._tag: str | None = None
        self._turn, self._ended = threading.Lock(), threading.Event()

    def __enter__(self) -> _Lease:
        with self._reaching(), suppress(FileNotFoundError):
            held = self._store.get(LOCK)
            self._tag = held.meta["e_tag"]
            if float(bytes(held.bytes()).split()[0]) > time.time():
                raise _busy(self._location)
        self.renew()
        threading.Thread(target=self._keep, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        with suppress(LibraryError):
            self._write(expiry=0)

    def renew(self) -> None:
        """Fails if another writer has taken over, as after this machine has slept."""
        self._write(time.time() + LEASE_SECONDS)

    def _keep(self) -> None:
        while not self._ended.wait(LEASE_SECONDS / 4):
            with suppress(LibraryError):
                self.renew()

    def _write(self, expiry: float) -> None:
        with self._turn, self._reaching():
            content = f"{0 if self._ended.is_set() else expiry} {secrets.token_hex(8)}".encode()
            self._tag = self._store.put(LOCK, content, mode={"e_tag": self._tag} if self._tag else "create")["e_tag"]

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except AlreadyExistsError, PreconditionError:
            raise _busy(self._location) from None
        except (BaseError, FileNotFoundError) as error:
            raise LibraryError(f"Cannot write to {self._location} ({first_line(error)}). Check the bucket.") from error


def _busy(location: str) -> LibraryBusyError:
    return LibraryBusyError(f"Another process is writing to {location}. Try again when it ends.")
