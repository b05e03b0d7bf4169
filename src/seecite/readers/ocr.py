"""Recognising the words in a picture."""

from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from seecite.core.source import Box
from seecite.readers.words import Line, Word

OCR_EDGE = 1600
"""Pixels along a page's longer side: enough for 8-point type on A4."""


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
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )


def recognise(picture: Image.Image) -> list[Line]:
    """The picture's lines from top to bottom. The cells of a table's row make one line."""
    if max(picture.size) > OCR_EDGE:
        picture = ImageOps.contain(picture, (OCR_EDGE, OCR_EDGE))
    result = _engine()(picture)
    if not getattr(result, "txts", None):
        return []
    runs = [_words(text, pieces, picture.size) for text, pieces in zip(result.txts, result.word_results, strict=True)]
    return _rows(runs)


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


def _rows(runs: list[Line]) -> list[Line]:
    def middle(run: Line) -> float:
        return (run[0].box[1] + run[0].box[3]) / 2

    def height(run: Line) -> float:
        return run[0].box[3] - run[0].box[1]

    rows: list[list[Line]] = []
    for run in sorted(runs, key=middle):
        if rows and middle(run) - middle(rows[-1][0]) < min(height(run), height(rows[-1][0])) / 2:
            rows[-1].append(run)
        else:
            rows.append([run])
    return [[word for run in sorted(row, key=lambda run: run[0].box[0]) for word in run] for row in rows]
