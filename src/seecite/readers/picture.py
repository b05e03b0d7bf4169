"""Picture files: upright, in RGB, with the words in them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from seecite.core.blocks import FileInfo
from seecite.core.errors import UnreadableError, first_line
from seecite.core.source import Source
from seecite.readers.options import Options, Reading
from seecite.readers.pages.layout.document import DocumentLayout
from seecite.readers.pages.ocr import OCR_EDGE, read_picture
from seecite.readers.pages.words import item_from, omissions

register_heif_opener()

# Pillow knows formats that run other programs, such as EPS.
_FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "HEIF", "AVIF"]
MOST_PIXELS = 250_000_000
Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, MOST_PIXELS // 2)  # Pillow refuses twice its setting.


def count_pages(path: Path, options: Options) -> float:
    with _opened(path) as file:
        return _pages(file)


def read(path: Path, options: Options) -> Reading:
    with _opened(path) as file:
        pages = _pages(file)
    unread: dict[int, str] = {}
    has_content = False
    pictures = (load(path, number, OCR_EDGE) for number in range(1, pages + 1))
    recognised = (
        (page := read_picture(picture, options.ocr_languages), (picture, page.unread)) for picture in pictures
    )
    for number, (blocks, label, (picture, cause)) in enumerate(DocumentLayout().pages(recognised), 1):
        if cause:
            unread[number] = cause
        # A photo is still found by its looks, whatever its signs say.
        has_content = has_content or bool(blocks) or not _is_paper(picture)
        source = Source(str(path), number if pages > 1 else None)
        yield item_from(source, blocks, label if pages > 1 else None), picture
    if unread and not has_content:
        raise UnreadableError(f"it has {next(iter(unread.values()))}")
    if unread:
        yield FileInfo(omissions=omissions(unread) if pages > 1 else [f"it has {unread[1]}"])


def load(path: Path | io.BytesIO, page: int = 1, edge: int | None = None) -> Image.Image:
    """One page of a picture file, reduced if it is longer than `edge`."""
    with _opened(path) as file:
        if page > 1:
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


def jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def local_path(address: str) -> str | None:
    """The file that a picture's address names. Nothing is ever fetched from the network."""
    try:
        parts = urlsplit(address.strip().replace("\\", "/"))
    except ValueError:
        return None
    return None if parts.scheme or parts.netloc else unquote(parts.path) or None


def _is_paper(picture: Image.Image) -> bool:
    return sum(picture.convert("L").histogram()[200:]) > 0.8 * picture.width * picture.height


def _pages(file: Image.Image) -> int:
    # The further frames of other formats are animation or previews.
    return getattr(file, "n_frames", 1) if file.format == "TIFF" else 1


@contextmanager
def _opened(path: Path | io.BytesIO) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as file:
            yield file
    except UnidentifiedImageError as error:
        raise UnreadableError("it is damaged or is not a picture; save it again as PNG or JPEG") from error
    except Image.DecompressionBombError as error:
        raise UnreadableError(
            f"it is over the limit of {MOST_PIXELS // 10**6} million pixels; save a smaller copy"
        ) from error
    except OSError as error:
        raise UnreadableError(f"the picture cannot be decoded ({first_line(error)})") from error
