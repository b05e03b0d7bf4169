"""PDFs: the text layer with its word positions, and OCR for the words that it lacks."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from PIL.Image import Image
from pypdfium2 import raw

from seecite.core.errors import UnreadableError
from seecite.core.source import WHOLE, Box, Source
from seecite.readers.options import Options, Reading
from seecite.readers.pages.annotations import with_annotations
from seecite.readers.pages.ocr import OCR_EDGE, recognise
from seecite.readers.pages.words import Line, Word, page_item, turned
from seecite.readers.picture import jpeg

# PDFium is not thread-safe, even across documents.
_PDFIUM = threading.RLock()

MOST_PAGES = 50_000
PREVIEW_EDGE = 640
_PAGES_AN_OPENING = 100
_FEW_WORDS = 8
_CAPTION_WORDS = 50
# PDFium's mark for a hyphen at a line's end, where it has already joined the word's halves.
_SOFT_HYPHEN = re.compile("[\x02\xad\ufffe]")


def count_pages(path: Path, options: Options) -> float:
    with _opened(path, options.passwords) as (document, _), _PDFIUM:
        if len(document) > MOST_PAGES:
            raise UnreadableError(f"it is over the limit of {MOST_PAGES:,} pages; split it")
        return len(document)


def read(path: Path, options: Options) -> Reading:
    pages = int(count_pages(path, options))
    # PDFium keeps all that it has parsed until the document is closed.
    for first in range(0, pages, _PAGES_AN_OPENING):
        with _opened(path, options.passwords) as (document, locked):
            for index in range(first, min(first + _PAGES_AN_OPENING, pages)):
                with _page(document, index) as page:
                    lines = _text_layer(page)
                    scanned = not options.words_only and _needs_ocr(page, lines)
                    lines = _upright(page, with_annotations(page, lines))
                    edge = OCR_EDGE if scanned or locked else PREVIEW_EDGE
                    # A locked file cannot be drawn later, so its pages are kept from the start.
                    picture = _draw(page, WHOLE, edge) if locked or not options.words_only else None
                if picture and scanned:
                    lines += _not_among(recognise(picture), lines)
                item = page_item(Source(str(path), index + 1), lines, jpeg(picture) if picture and locked else None)
                yield item, None if options.words_only else picture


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


def _text_layer(page: pdfium.PdfPage) -> list[Line]:
    """The page's own words, or none if its fonts do not say which letters they draw."""
    layer = page.get_textpage()
    # Letter by letter, so that an offset in the text is also PDFium's index for that letter's box.
    codes = [raw.FPDFText_GetUnicode(layer.raw, index) for index in range(layer.count_chars())]
    text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    if _is_junk(layer, text):
        return []
    lines = []
    for line in re.finditer(r"[^\r\n]+", text):
        words = [
            Word(spelling, _word_box(layer, *word.span()))
            for word in re.compile(r"\S+").finditer(text, *line.span())
            if (spelling := _spelling(word[0]))
        ]
        if words:
            lines.append(words)
    return lines


def _is_junk(layer: pdfium.PdfTextPage, text: str) -> bool:
    sample = [letter.start() for letter in re.finditer(r"\S", text)][::7]
    unmapped = sum(
        raw.FPDFText_HasUnicodeMapError(layer.raw, index) == 1
        or unicodedata.category(text[index]) in ("Cc", "Co", "Cn")
        or text[index] == "\ufffd"
        for index in sample
    )
    return bool(unmapped > 0.3 * len(sample))


def _spelling(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    whole = _SOFT_HYPHEN.sub("", word).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    # Ligatures and Arabic's presentation forms become the letters that people type. "m²" stays as it is.
    typed = re.sub("[\ufb00-\ufdff\ufe70-\ufefc]+", lambda form: unicodedata.normalize("NFKC", form[0]), whole)
    return "".join(filter(str.isprintable, unicodedata.normalize("NFC", typed))).strip()


def _word_box(layer: pdfium.PdfTextPage, start: int, end: int) -> Box:
    """Left, bottom, right and top, in the page's own units."""
    rects = [layer.get_rect(index) for index in range(layer.count_rects(start, end - start))]
    lefts, bottoms, rights, tops = zip(*rects or [layer.get_charbox(start)], strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def _upright(page: pdfium.PdfPage, lines: list[Line]) -> list[Line]:
    """Move boxes into fractions of the page as it is shown, and drop words that its crop hides."""
    left, bottom, right, top = page.get_bbox()
    turns = page.get_rotation() // 90

    def moved(word: Word) -> Word:
        x0, x1 = ((x - left) / (right - left) for x in word.box[::2])
        y1, y0 = ((top - y) / (top - bottom) for y in word.box[1::2])
        return Word(word.text, turned((x0, y0, x1, y1), turns))

    shown = ([w for w in map(moved, line) if min(w.box[2:]) > 0 and max(w.box[:2]) < 1] for line in lines)
    return [line for line in shown if line]


def _needs_ocr(page: pdfium.PdfPage, lines: list[Line]) -> bool:
    """True for a scan, also one with a stamp or title in real text on top."""
    words = sum(map(len, lines))
    if not _FEW_WORDS <= words < _CAPTION_WORDS:
        return words < _FEW_WORDS
    bounds = (image.get_bounds() for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > 0.25 * page.get_width() * page.get_height())


def _not_among(recognised: list[Line], known: list[Line]) -> list[Line]:
    boxes = np.array([word.box for line in known for word in line]).reshape(-1, 4)

    def is_new(word: Word) -> bool:
        middle = np.reshape(word.box, (2, 2)).mean(axis=0)
        return not ((boxes[:, :2] - 0.004 <= middle) & (middle <= boxes[:, 2:] + 0.004)).all(axis=1).any()

    return [words for line in recognised if (words := list(filter(is_new, line)))]
