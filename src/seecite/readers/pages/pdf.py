"""PDFs: the text layer with its word positions, and OCR for the words that it lacks."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pypdfium2 as pdfium
from PIL.Image import Image
from pypdfium2 import raw

from seecite.core.errors import UnreadableError
from seecite.core.source import WHOLE, Box, Source
from seecite.readers.options import Options, Reading
from seecite.readers.pages.geometry import Page
from seecite.readers.pages.layout.document import DocumentLayout
from seecite.readers.pages.merging import with_figure, with_scan
from seecite.readers.pages.ocr import OCR_EDGE, read_picture
from seecite.readers.pages.pdf_content.annotations import annotations_of
from seecite.readers.pages.pdf_content.graphics import Graphics, graphics_of
from seecite.readers.pages.pdf_content.illustrations import Illustrations, is_plain
from seecite.readers.pages.pdf_content.info import info_of
from seecite.readers.pages.pdf_content.text_layer import text_layer
from seecite.readers.pages.words import item_from, omissions
from seecite.readers.picture import jpeg

# PDFium is not thread-safe, even across documents.
_PDFIUM = threading.RLock()

MOST_PAGES = 50_000
PREVIEW_EDGE = 640
_PAGES_AN_OPENING = 100
_FEW_WORDS = 8
_CAPTION_WORDS = 50


@dataclass(frozen=True)
class _Sheet:
    """What is known of a page besides its words."""

    picture: Image | None
    locked: bool
    label: str
    unread: str | None


def count_pages(path: Path, options: Options) -> float:
    with _opened(path, options.passwords) as (document, _), _PDFIUM:
        if len(document) > MOST_PAGES:
            raise UnreadableError(f"it is over the limit of {MOST_PAGES:,} pages; split it")
        return len(document)


def read(path: Path, options: Options) -> Reading:
    labels: list[str | None] = []
    unread: dict[int, str] = {}
    has_words = False
    for number, (blocks, printed, sheet) in enumerate(DocumentLayout().pages(_pages(path, options)), 1):
        labels.append(sheet.label or printed)
        has_words = has_words or bool(blocks)
        if sheet.unread:
            unread[number] = sheet.unread
        snapshot = jpeg(sheet.picture) if sheet.picture and sheet.locked else None
        item = item_from(Source(str(path), number), blocks, labels[-1], snapshot)
        yield item, None if options.words_only else sheet.picture
    if unread and not has_words:
        raise UnreadableError(f"it has {next(iter(unread.values()))}")
    with _opened(path, options.passwords) as (document, _), _PDFIUM:
        info = info_of(document, str(path))
    outline = [replace(section, label=labels[(section.source.page or 1) - 1]) for section in info.outline]
    yield replace(info, outline=outline, omissions=omissions(unread))


def attachments(path: Path, options: Options) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file that a PDF or portfolio holds."""
    with _opened(path, options.passwords) as (document, _):
        with _PDFIUM:
            count = document.count_attachments()
        for index in range(count):
            with _PDFIUM:
                attachment = document.get_attachment(index)
                name, content = attachment.get_name(), bytes(attachment.get_data())
            yield name, content


def render(path: Path, page: int, box: Box, edge: int) -> Image:
    """Draw a region of a page, `edge` pixels along its longer side."""
    with _opened(path, ()) as (document, _), _page(document, page - 1) as opened:
        return _draw(opened, box, edge)


@contextmanager
def _opened(path: Path, passwords: Sequence[str]) -> Iterator[tuple[pdfium.PdfDocument, bool]]:
    with _PDFIUM:
        document, locked = _unlock(path, passwords)
        document.init_forms()
    try:
        yield document, locked
    finally:
        with _PDFIUM:
            document.close()


def _unlock(path: Path, passwords: Sequence[str]) -> tuple[pdfium.PdfDocument, bool]:
    for password in (None, *passwords):
        try:
            return pdfium.PdfDocument(path, password=password), password is not None
        except pdfium.PdfiumError as error:
            if error.err_code != raw.FPDF_ERR_PASSWORD:
                raise UnreadableError("it is damaged or is not a PDF; save or download it again") from error
    cure = "none of the passwords given opens it" if passwords else "give it with --password"
    raise UnreadableError(f"it is locked with a password; {cure}")


@contextmanager
def _page(document: pdfium.PdfDocument, index: int) -> Iterator[pdfium.PdfPage]:
    with _PDFIUM:
        page = document[index]
        try:
            yield page
        finally:
            page.close()


def _draw(page: pdfium.PdfPage, box: Box, edge: int) -> Image:
    width, height = page.get_size()
    left, top, right, bottom = box
    scale = edge / max(width * (right - left), height * (bottom - top))
    margins = (left * width, (1 - bottom) * height, (1 - right) * width, top * height)
    picture: Image = page.render(scale=scale, crop=margins).to_pil().convert("RGB")
    return picture


def _pages(path: Path, options: Options) -> Iterator[tuple[Page, _Sheet]]:
    pages, illustrations = int(count_pages(path, options)), Illustrations()
    # PDFium keeps all that it has parsed until the document is closed.
    for first in range(0, pages, _PAGES_AN_OPENING):
        with _opened(path, options.passwords) as (document, locked):
            for index in range(first, min(first + _PAGES_AN_OPENING, pages)):
                yield _read_page(document, index, locked, options, illustrations)


def _read_page(
    document: pdfium.PdfDocument, index: int, locked: bool, options: Options, illustrations: Illustrations
) -> tuple[Page, _Sheet]:
    with _page(document, index) as opened:
        graphics = graphics_of(opened)
        page = text_layer(opened, graphics, annotations_of(opened))
        label = document.get_page_label(index).strip()
        scanned = not options.words_only and _needs_ocr(opened, page, graphics)
        edge = OCR_EDGE if scanned or locked else PREVIEW_EDGE
        is_looked_at = not options.words_only and (scanned or not is_plain(opened, graphics, page.words))
        # A locked file cannot be drawn later, so its pages are kept from the start.
        picture = _draw(opened, WHOLE, edge) if locked or is_looked_at else None
        has_figures = not (scanned or options.words_only or page.recognised)
        boxes = illustrations.choose(opened, graphics.images, page.words, picture) if picture and has_figures else []
        crops = [(box, _draw(opened, box, _crop_edge(opened, box))) for box in boxes]
    if picture and scanned:
        page = with_scan(page, read_picture(picture, options.ocr_languages))
    for box, crop in crops:
        page = with_figure(page, read_picture(crop, options.ocr_languages, may_be_turned=False), box)
    return page, _Sheet(picture, locked, label, page.unread)


def _crop_edge(page: pdfium.PdfPage, box: Box) -> int:
    """A picture is drawn as finely as a scanned page would be."""
    width, height = page.get_size()
    return int(OCR_EDGE * max(width * (box[2] - box[0]), height * (box[3] - box[1])) / max(width, height)) + 1


def _needs_ocr(opened: pdfium.PdfPage, page: Page, graphics: Graphics) -> bool:
    """True for a scan, also one with a stamp or title in real text on top."""
    words = sum(not word.typed for line in (page.words, *page.asides) for word in line)
    if not _FEW_WORDS <= words < _CAPTION_WORDS:
        return words < _FEW_WORDS
    bounds = (image.bounds for image in graphics.images)
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > 0.25 * opened.get_width() * opened.get_height())
