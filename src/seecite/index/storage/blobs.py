"""Small files that a library keeps beside its table, on disk or in an object store."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import LocalStore, from_url

from seecite.core.errors import first_line
from seecite.core.paths import is_remote
from seecite.readers.buckets import object_store


class BlobStore:
    """One folder of a library."""

    def __init__(self, location: str, folder: str = "") -> None:
        self._location, self._folder = location, folder

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), self._reaching() as store:
            return bytes(store.get(self._key(name)).bytes())
        return None

    def stamp(self, name: str) -> str | None:
        """Changes whenever the file does."""
        with suppress(FileNotFoundError), self._reaching() as store:
            return str(store.head(self._key(name))["e_tag"])
        return None

    def write(self, name: str, content: bytes) -> None:
        """Readers see the old content or the new, never a part."""
        with self._reaching() as store:
            store.put(self._key(name), content)

    def size(self) -> int:
        return sum(entry["size"] for entry in self._listing())

    def sizes(self) -> dict[str, int]:
        return {entry["path"].rpartition("/")[2]: entry["size"] for entry in self._listing()}

    def names(self) -> set[str]:
        return set(self.sizes())

    def delete(self, *names: str) -> None:
        for name in names:
            with suppress(FileNotFoundError), self._reaching() as store:
                store.delete(self._key(name))

    def keep_only(self, names: Collection[str]) -> None:
        self.delete(*self.names().difference(names))
        if "://" not in self._location:
            # A kill leaves these, and no listing has them.
            for draft in Path(self._location, self._folder).glob("*#*"):
                draft.unlink()

    @cached_property
    def store(self) -> Any:
        if "://" in self._location:
            return object_store(self._location) if is_remote(self._location) else from_url(self._location)
        Path(self._location).stat()
        return LocalStore(self._location)

    def _key(self, name: str) -> str:
        return f"{self._folder}/{name}".lstrip("/")

    def _listing(self) -> list[Any]:
        with self._reaching() as store:
            return list(store.list(self._folder or None).collect())

    @contextmanager
    def _reaching(self) -> Iterator[Any]:
        try:
            yield self.store
        except BaseError as error:
            raise OSError(f"Cannot use {self._location} ({first_line(error)}).") from error
