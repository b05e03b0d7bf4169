"""Recognising the words in a picture, whichever way up it is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from seecite.readers.pages import tesseract
from seecite.readers.pages.geometry import Line, Page, Word, turned
from seecite.readers.pages.layout.document import lines_of
from seecite.readers.pages.legibility import Detected, sifted
from seecite.readers.pages.strokes import Strokes
from seecite.runtime.cpu_limits import usable_cores

OCR_EDGE = 1600
"""Pixels along a page's longer side: enough for 8-point type on A4."""

_SURE = 0.85
_TYPE_IN_BOX = 0.8


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Global.return_word_box": True,
            # Lines can be found in a smaller picture than they can be read from.
            "Det.limit_type": "max",
            "Det.limit_side_len": 1024,
            # On a CPU, padding lines to a batch's widest costs more than batching saves.
            "Rec.rec_batch_num": 1,
            # A shorter line is padded to this width. At the usual 320, a table's cells take half as long again.
            "Rec.rec_img_shape": [3, 48, 128],
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "EngineConfig.onnxruntime.intra_op_num_threads": usable_cores(),
        }
    )


@dataclass(frozen=True)
class _Attempt:
    """What the engine reads once the picture has been given some quarter turns anticlockwise."""

    turns: int
    picture: Image.Image
    lines: list[Detected]

    @property
    def confidence(self) -> float:
        lengths = [line.length for line in self.lines]
        # A few stray marks in a photo say nothing of which way up it is.
        if max((line.length for line in self.lines if line.text.strip() or line.is_print), default=0) <= 3:
            return 1.0
        return float(np.average([line.score for line in self.lines], weights=lengths))

    @property
    def sure_letters(self) -> int:
        return sum(len(line.text.replace(" ", "")) for line in self.lines if line.score >= _SURE)

    @property
    def is_sideways(self) -> bool:
        return sum(line.length for line in self.lines if line.is_tall) > 0.6 * sum(line.length for line in self.lines)


def recognise(picture: Image.Image, may_be_turned: bool = True, languages: Sequence[str] = ()) -> list[Line]:
    """The picture's lines in reading order, boxed where they stand in it. The cells of a table's row make one line."""
    return lines_in(read_picture(picture, languages, may_be_turned))


def lines_in(page: Page) -> list[Line]:
    return lines_of(page) + page.asides


def read_picture(picture: Image.Image, languages: Sequence[str] = (), may_be_turned: bool = True) -> Page:
    if max(picture.size) > OCR_EDGE:
        picture = ImageOps.contain(picture, (OCR_EDGE, OCR_EDGE))
    best = _attempt(picture, 0)
    if may_be_turned and best.is_sideways:
        # The engine turns a tall line anticlockwise itself, so its confidence tells which way the page lies.
        upright = _attempt(picture, 1 if best.confidence >= _SURE else 3)
        best = upright if upright.sure_letters >= 0.8 * best.sure_letters else best
    if may_be_turned and best.confidence < _SURE:
        flipped = _attempt(picture, (best.turns + 2) % 4)
        best = flipped if flipped.sure_letters > 1.5 * best.sure_letters + 3 else best
    lines, unread = sifted(best.lines)
    cause = tesseract.UNKNOWN_SCRIPT if unread else None
    if languages and (unread or any(line.is_unread or "  " in line.text for line in best.lines)):
        try:
            if other := tesseract.read(best.picture, languages, has_failed=unread):
                lines, cause = other, None
        except tesseract.TesseractError as error:
            cause = str(error) if unread else None
    return _page(best, lines, cause)


def _attempt(picture: Image.Image, turns: int) -> _Attempt:
    picture = picture.rotate(90 * turns, expand=True)
    engine = _engine()
    # The engine's steps are run here since its own result leaves out the lines in which it could read nothing.
    original = engine.load_img(picture)
    scaled, record = engine.preprocess_img(original)
    found, _, read, crops = engine.run_ocr_steps(scaled, record)
    if found.boxes is None or read.txts is None:
        return _Attempt(turns, picture, [])
    from rapidocr.utils.process_img import map_boxes_to_original

    quads = map_boxes_to_original(found.boxes, record, *original.shape[:2])
    pieces = engine.cal_rec_boxes(crops, quads, read).word_results
    lines = [
        Detected(text, score, np.array(quad, float), list(_words(text, own, quad)), crop)
        for text, score, quad, own, crop in zip(read.txts, read.scores, quads, pieces, crops, strict=True)
    ]
    return _Attempt(turns, picture, lines)


def _words(text: str, pieces: Any, whole: Any) -> Iterator[tuple[str, NDArray[np.float64]]]:
    """Give each word of a line the corners of its pieces: the engine boxes Chinese a character at a time."""
    corners = [quad for piece, _, quad in pieces for letter in piece if not letter.isspace()]
    owners = [number for number, word in enumerate(text.split()) for _ in word]
    if len(corners) != len(owners) or any(quad is None for quad in corners):
        yield " ".join(text.split()), np.array(whole, float)
        return
    grouped = groupby(zip(owners, corners, strict=True), key=lambda pair: pair[0])
    for word, (_, letters) in zip(text.split(), grouped, strict=True):
        yield word, np.concatenate([quad for _, quad in letters], dtype=float)


def _page(attempt: _Attempt, lines: Sequence[Detected], unread: str | None) -> Page:
    """With the words in a frame from which the scan's skew has been taken."""
    long = [line.corners[1] - line.corners[0] for line in attempt.lines if line.length > 4 and not line.is_tall]
    page = Page([], *attempt.picture.size, recognised=True, unread=unread, turns=attempt.turns)
    if not lines:
        return page
    strokes = Strokes(attempt.picture, float(np.median([math.atan2(y, x) for x, y in long])) if long else 0.0)
    for line in lines:
        size = _TYPE_IN_BOX * line.thickness
        top = float(strokes.levelled(line.corners)[:, 1].mean()) - size / 2
        words: Line = []
        for text, corners in line.words:
            (a, b), (c, d) = (np.array([corners.min(0), corners.max(0)]) / attempt.picture.size).tolist()
            across = strokes.levelled(corners)[:, 0]
            left, right = float(across.min()), float(across.max())
            # A word's edges are only roughly known, so a gap within a line counts if it is plain.
            if words and words[-1].left < left < words[-1].right + size * (0.7 if text[-1].isdigit() else 1.2):
                left = min(words[-1].right + size / 4, right)
            words.append(Word(text, turned((a, b, c, d), attempt.turns), left, top, right, top + size))
        if line.is_tall:
            page.asides.append(words)
        else:
            page.words += words
    if len(page.words) >= 6:
        page.rules = list(strokes.rules())
    return page
