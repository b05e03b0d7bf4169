"""Reading the words in the pictures of a PDF page that has text of its own. OCR is slow, so pictures are chosen."""

import ctypes
import hashlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pypdfium2 as pdfium
from PIL.Image import Image
from pypdfium2 import raw

from seecite.core.source import Box, area, union
from seecite.readers.pages.geometry import Word
from seecite.readers.pages.pdf_content.frame import Frame
from seecite.readers.pages.pdf_content.graphics import Graphics, Patch

_LEAST_SHARE = 0.004
_MOST_A_PAGE = 8
_MOST_COVERED = 0.1
_PLAIN_WORDS = 80
_DRAWN_SHARE = 0.02
_ROW_HEIGHT = 40
"""Points. A lower band of one colour is the shading of a table's row or of a heading."""
_PAPER = 245


def is_plain(page: pdfium.PdfPage, graphics: Graphics, words: Sequence[Word]) -> bool:
    """Whether a page is only text and tables, so that its looks say nothing that its words do not."""

    def share(patches: Iterable[Patch]) -> list[float]:
        return [area(patch.bounds) / (page.get_width() * page.get_height()) for patch in patches]

    def is_drawing(patch: Patch) -> bool:
        is_band = patch.is_solid and patch.bounds[3] - patch.bounds[1] < _ROW_HEIGHT
        return not is_band and not (patch.colour and min(patch.colour[:3]) >= _PAPER)

    has_picture = sum(share(graphics.images)) >= _LEAST_SHARE
    return (
        len(words) >= _PLAIN_WORDS
        and not has_picture
        and sum(share(filter(is_drawing, graphics.patches))) < _DRAWN_SHARE
    )


class Illustrations:
    """Chooses the pictures of one document. One that comes again, such as a logo, is chosen only once."""

    def __init__(self) -> None:
        self._seen: set[bytes] = set()

    def choose(self, page: pdfium.PdfPage, images: Sequence[Patch], words: Sequence[Word], preview: Image) -> list[Box]:
        boxes = Frame(page).shown([image.bounds for image in images]).clip(0, 1).tolist()
        printed = np.array([word.box for word in words]).reshape(-1, 4)
        chosen: list[Box] = []
        for box, own in sorted(_tiled(boxes, images), key=lambda tile: -area(tile[0])):
            if area(box) < _LEAST_SHARE or len(chosen) == _MOST_A_PAGE or min(box[2] - box[0], box[3] - box[1]) < 0.012:
                continue
            overlaps = (np.minimum(printed[:, 2:], box[2:]) - np.maximum(printed[:, :2], box[:2])).clip(0)
            is_backdrop = overlaps.prod(axis=1).sum() > _MOST_COVERED * area(box)
            is_inside = any(area(union([box, other])) < 1.02 * area(other) for other in chosen)
            if not is_backdrop and not is_inside and _may_hold_words(preview, box, printed) and self._is_new(own):
                chosen.append(box)
        return chosen

    def _is_new(self, images: Sequence[Patch]) -> bool:
        digest = hashlib.blake2b(digest_size=16)
        for image in images:
            buffer = bytearray(size := raw.FPDFImageObj_GetImageDataRaw(image.image, None, 0))
            raw.FPDFImageObj_GetImageDataRaw(image.image, (ctypes.c_ubyte * size).from_buffer(buffer), size)
            digest.update(buffer)
        is_new = digest.digest() not in self._seen
        self._seen.add(digest.digest())
        return is_new


def _tiled(boxes: Sequence[Box], images: Sequence[Patch]) -> Iterator[tuple[Box, list[Patch]]]:
    """Some programs cut a picture into strips, and draw them in turn."""
    whole: Box | None = None
    own: list[Patch] = []
    for box, image in zip(boxes, images, strict=True):
        is_next_strip = (
            whole
            and max(abs(whole[0] - box[0]), abs(whole[2] - box[2])) < 0.002
            and min(abs(whole[3] - box[1]), abs(whole[1] - box[3])) < 0.002
        )
        if whole and not is_next_strip:
            yield whole, own
            whole, own = None, []
        whole = union([whole or box, box])
        own.append(image)
    if whole:
        yield whole, own


def _may_hold_words(preview: Image, box: Box, printed: np.ndarray) -> bool:
    """Whether it has fine marks on a plain ground, as a chart or a screenshot does, and most photos do not."""
    size = np.tile(preview.size, 2)
    left, top, right, bottom = (np.array(box) * size).round().astype(int).tolist()
    grey = np.asarray(preview.crop((left, top, right, bottom)).convert("L"), np.int16)
    steps = np.abs(np.diff(grey, axis=1))
    for a, b, c, d in ((printed * size).astype(int) - (left + 1, top + 1, left - 2, top - 2)).clip(0).tolist():
        steps[b:d, a:c] = 0  # The page's own words are known already.
    if not steps.size:
        return False
    return bool((steps <= 2).mean() > 0.45 and (steps > 24).sum(axis=1).max() >= 10)
