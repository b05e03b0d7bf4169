"""Units' titles and descriptions. A model writes them when they are first needed, and the library keeps them."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass

from seecite.index.shelf import Shelf
from seecite.index.units import Unit


@dataclass(frozen=True)
class Label:
    title: str
    description: str
    rough: bool = False
    """Written by a small model."""


@dataclass(frozen=True)
class Labels:
    shelf: Shelf

    def of(self, units: Iterable[Unit]) -> dict[int, Label]:
        labels = {}
        for unit in units:
            with suppress(ValueError):
                labels[unit.id] = Label(**json.loads(self.shelf.read(file_for(unit)) or b""))
        return labels

    def keep(self, unit: Unit, label: Label) -> None:
        with suppress(OSError):  # A library that cannot be written to can still be asked.
            self.shelf.write(file_for(unit), json.dumps(asdict(label)).encode())


def file_for(unit: Unit) -> str:
    return f"{unit.key}.json"
