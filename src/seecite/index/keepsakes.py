"""Things that a library keeps which quote its files, such as past answers. Each goes when a file behind it does."""

import json
from collections.abc import Iterable
from typing import Any

from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.store import Store


class Keepsakes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._shelf = BlobStore(store.location, "kept")

    def keep(self, name: str, value: Any, paths: Iterable[str]) -> None:
        files = self._store.files()
        digests = {path: files[path].digest if path in files else "" for path in paths}
        if self._hold(digests):
            self._shelf.write(f"{name}.json", json.dumps({"digests": digests, "value": value}).encode())

    def get(self, name: str) -> Any | None:
        kept = self._shelf.read(f"{name}.json")
        return json.loads(kept)["value"] if kept else None

    def names(self) -> list[str]:
        return sorted(name.removesuffix(".json") for name in self._shelf.names() if name.endswith(".json"))

    def discard(self, name: str) -> None:
        self._shelf.delete(f"{name}.json")

    def prune(self) -> None:
        for name in self.names():
            if (kept := self._shelf.read(f"{name}.json")) and not self._hold(json.loads(kept)["digests"]):
                self.discard(name)

    def _hold(self, digests: dict[str, str]) -> bool:
        files = self._store.files()
        return all(path in files and files[path].digest == digest for path, digest in digests.items())
