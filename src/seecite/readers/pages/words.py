"""Positioned words, the form that text layers and OCR share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seecite.core.items import Item
from seecite.core.source import Box, Source


class Word(NamedTuple):
    text: str
    box: Box


Line = list[Word]


def page_item(source: Source, lines: Sequence[Line], snapshot: bytes | None = None) -> Item:
    boxes = [word.box for line in lines for word in line for _ in word.text.split()]
    text = "\n".join(" ".join(word.text for word in line) for line in lines)
    return Item(source, text, np.array(boxes, dtype=np.float32).reshape(-1, 4).clip(0, 1), snapshot)


def turned(box: Box, turns: int) -> Box:
    """Where a box ends up when its page is given some quarter turns clockwise."""
    for _ in range(turns):
        left, top, right, bottom = box
        box = 1 - bottom, left, 1 - top, right
    return box
