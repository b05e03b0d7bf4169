"""Which reader takes which file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from PIL.Image import Image

from seecite.core.items import Item
from seecite.readers import pdf, picture, text

Reading = Iterator[tuple[Item, Image | None]]
"""A file's items in order, each with its picture if it has one."""


class Reader(Protocol):
    def read(self, path: Path, passwords: Sequence[str]) -> Reading: ...

    def count_pages(self, path: Path, passwords: Sequence[str]) -> float:
        """Roughly how much work the file is, for estimating the time left."""


READERS: dict[str, Reader] = {
    ".pdf": pdf,
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff"], picture),
    **dict.fromkeys([".md", ".markdown", ".txt", ".text", ".rst"], text),
}


def reader_for(path: Path) -> Reader | None:
    return READERS.get(path.suffix.lower())
