"""A cache of topics' titles and descriptions. A model writes them when they are first needed; indexing never does."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass

from seecite.index.knowledge_map.units import Unit, current_map
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore


@dataclass(frozen=True)
class Label:
    title: str
    description: str
    rough: bool = False
    """Whether a small model wrote it."""


class LabelCache:
    """A label is filed under its topic's examples, so it lasts for as long as they do."""

    def __init__(self, location: str) -> None:
        self._location, self._blobs = location, BlobStore(location, layout.MAP)

    def get(self, unit: Unit) -> Label | None:
        with suppress(ValueError, TypeError):
            return Label(**json.loads(self._blobs.read(_file_of(unit)) or b""))
        return None

    def put(self, unit: Unit, label: Label) -> None:
        with suppress(OSError):  # A library that cannot be written to can still be asked.
            self._blobs.write(_file_of(unit), json.dumps(asdict(label)).encode())
            forget_removed(self._location)  # An example may have gone while the model was writing.


def forget_removed(location: str, files: object = None) -> None:
    """The removal hook: delete the labels whose examples are no longer those of any topic."""
    blobs = BlobStore(location, layout.MAP)
    labels = {name for name in blobs.names() if name.endswith(".json")}
    blobs.delete(*labels - set(map(_file_of, current_map(location).units)))


def _file_of(unit: Unit) -> str:
    return f"{unit.key}.json"
