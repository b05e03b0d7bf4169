"""A cache of topics' titles and descriptions. A model writes them when they are first needed; indexing never does."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass

from seecite.index.knowledge_map.units import Unit, current_map
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.store import Store


@dataclass(frozen=True)
class Label:
    title: str
    description: str
    rough: bool = False
    """Whether a small model wrote it."""


class LabelCache:
    """A label is filed under its topic's examples, so it lasts for as long as they do."""

    def __init__(self, store: Store) -> None:
        self._store, self._blobs = store, BlobStore(store.location, "map")

    def get(self, unit: Unit) -> Label | None:
        with suppress(ValueError, TypeError):
            return Label(**json.loads(self._blobs.read(_file_of(unit)) or b""))
        return None

    def put(self, unit: Unit, label: Label) -> None:
        with suppress(OSError):  # A library that cannot be written to can still be asked.
            self._blobs.write(_file_of(unit), json.dumps(asdict(label)).encode())
            self.forget_removed()  # An example may have gone while the model was writing.

    def forget_removed(self) -> None:
        """Delete the labels that were written from content which has since been removed."""
        labels = {name for name in self._blobs.names() if name.endswith(".json")}
        self._blobs.delete(*labels - set(map(_file_of, current_map(self._store).units)))


def _file_of(unit: Unit) -> str:
    return f"{unit.key}.json"
