"""Recognising the words in a picture, whichever way up it is."""

from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from seecite.core.source import Box
from seecite.readers.pages.layout import in_reading_order
from seecite.readers.pages.words import Line, Word, turned
from seecite.runtime.cpu_limits import usable_cores

OCR_EDGE = 1600
"""Pixels along a page's longer side: enough for 8-point type on A4."""

_LEGIBLE = 0.5
_SURE = 0.85


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Global.return_word_box": True,
            "Global.text_score": 0.0,
            # Lines can be found in a smaller picture than they can be read from.
            "Det.limit_type": "max",
            "Det.limit_side_len": 1024,
            # On a CPU, padding lines to a batch's widest costs more than batching saves.
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "EngineConfig.onnxruntime.intra_op_num_threads": usable_cores(),
        }
    )


@dataclass(frozen=True)
class _Attempt:
    """What the engine reads once the picture has been given some quarter turns anticlockwise."""

    turns: int
    runs: list[Line]
    confidence: float = 1.0
    sure_letters: int = 0
    sideways: bool = False
    slope: float = 0.0


def recognise(picture: Image.Image, may_be_turned: bool = True) -> list[Line]:
    """The picture's lines in reading order, boxed where they stand in it. The cells of a table's row make one line."""
    if max(picture.size) > OCR_EDGE:
        picture = ImageOps.contain(picture, (OCR_EDGE, OCR_EDGE))
    best = _attempt(picture, 0)
    if may_be_turned and best.sideways:
        # The engine turns a tall line anticlockwise itself, so its confidence tells which way the page lies.
        upright = _attempt(picture, 1 if best.confidence >= _SURE else 3)
        best = upright if upright.sure_letters >= 0.8 * best.sure_letters else best
    if may_be_turned and best.confidence < _SURE:
        flipped = _attempt(picture, (best.turns + 2) % 4)
        best = flipped if flipped.sure_letters > 1.5 * best.sure_letters else best
    lines = in_reading_order(best.runs, best.slope)
    return [[Word(word.text, turned(word.box, best.turns)) for word in line] for line in lines]


def _attempt(picture: Image.Image, turns: int) -> _Attempt:
    picture = picture.rotate(90 * turns, expand=True)
    result = _engine()(picture)
    if not getattr(result, "txts", None):
        return _Attempt(turns, [])
    read = zip(result.txts, result.scores, result.word_results, strict=True)
    runs = [_words(text, pieces, picture.size) for text, score, pieces in read if score >= _LEGIBLE]
    quads, scores = np.array(result.boxes), np.array(result.scores)
    along, down = quads[:, 1] - quads[:, 0], quads[:, 3] - quads[:, 0]
    widths, heights = np.linalg.norm(along, axis=1), np.linalg.norm(down, axis=1)
    lengths = np.maximum(widths, heights) / np.maximum(np.minimum(widths, heights), 1)
    long = widths > 4 * heights
    slopes = along[long, 1] / along[long, 0] * picture.width / picture.height
    return _Attempt(
        turns,
        runs,
        # A few stray marks in a photo say nothing of which way up it is.
        confidence=float(np.average(scores, weights=lengths)) if lengths.max() > 3 else 1.0,
        sure_letters=sum(len(text) for text, score in zip(result.txts, scores, strict=True) if score >= _SURE),
        sideways=bool(lengths[heights > 2 * widths].sum() > 0.6 * lengths.sum()),
        slope=float(np.median(slopes)) if long.any() else 0.0,
    )


def _words(text: str, pieces: Any, size: tuple[int, int]) -> Line:
    """Give each word of a run the box of its pieces: the engine boxes Chinese a character at a time."""
    corners = [np.array(quad) / size for piece, _, quad in pieces for letter in piece if not letter.isspace()]
    owners = [number for number, word in enumerate(text.split()) for _ in word]
    if len(corners) != len(owners):
        return [Word(" ".join(text.split()), _enclose(corners))]
    grouped = groupby(zip(owners, corners, strict=True), key=lambda pair: pair[0])
    return [
        Word(word, _enclose([quad for _, quad in letters]))
        for word, (_, letters) in zip(text.split(), grouped, strict=True)
    ]


def _enclose(quads: list[Any]) -> Box:
    points = np.concatenate(quads)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    return left, top, right, bottom
