"""Picture files: upright, in RGB, with the words in them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from seecite.core.errors import UnreadableError, first_line
from seecite.core.items import Item
from seecite.core.source import Source
from seecite.readers.ocr import OCR_EDGE, recognise
from seecite.readers.words import page_item


def count_pages(path: Path, passwords: Sequence[str]) -> float:
    with _opened(path) as file:
        return _pages(file)


def read(path: Path, passwords: Sequence[str]) -> Iterator[tuple[Item, Image.Image]]:
    with _opened(path) as file:
        pages = _pages(file)
    for page in range(1, pages + 1):
        picture = load(path, page, OCR_EDGE)
        yield page_item(Source(str(path), page if pages > 1 else None), recognise(picture)), picture


def load(path: Path, page: int = 1, edge: int | None = None) -> Image.Image:
    """One page of a picture file, reduced if it is longer than `edge`."""
    with _opened(path) as file:
        file.seek(page - 1)
        if edge:
            file.draft("RGB", (edge, edge))
        picture = plain(file)
    if edge:
        picture.thumbnail((edge, edge))
    return picture


def plain(picture: Image.Image) -> Image.Image:
    """The picture as a viewer shows it: turned upright, on white, at 8 bits a colour."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit greys to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")


def _pages(file: Image.Image) -> int:
    # The further frames of other formats are animation or previews.
    return getattr(file, "n_frames", 1) if file.format == "TIFF" else 1


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as file:
            yield file
    except UnidentifiedImageError as error:
        raise UnreadableError("it is damaged or is not a picture; save it again as PNG or JPEG") from error
    except Image.DecompressionBombError as error:
        raise UnreadableError("it has more than 178 million pixels; save a smaller copy") from error
    except OSError as error:
        raise UnreadableError(f"the picture cannot be decoded ({first_line(error)})") from error
