"""What a library holds and what a search returns."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seecite.core.source import Source

Floats = NDArray[np.float32]


class Span(NamedTuple):
    """A range of characters in an item's text."""

    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Item:
    """One thing that can be a hit: a page, a picture, or a passage of a text file."""

    source: Source
    text: str
    word_boxes: Floats | None = field(default=None, repr=False)
    """One box for each word of `text.split()`; None when the item has no pixels."""
    snapshot: bytes | None = field(default=None, repr=False)
    """A picture of the page, kept only when the file cannot be opened again without its password."""

    @property
    def visual(self) -> bool:
        return self.word_boxes is not None

    def __getitem__(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def locate(self, span: Span) -> Source:
        """The place of some of the text: a box around its words, or its lines."""
        if self.word_boxes is not None:
            # The added letter counts a word that the span starts inside of, and the span's own first word.
            first = len((self.text[: span.start] + "x").split()) - 1
            boxes = self.word_boxes[first : len(self.text[: span.end].split())]
            if not len(boxes):
                return self.source
            left, top = (round(float(edge), 4) for edge in boxes[:, :2].min(axis=0))
            right, bottom = (round(float(edge), 4) for edge in boxes[:, 2:].max(axis=0))
            return self.source.at((left, top, right, bottom))
        if self.source.lines is None:
            return self.source
        first, last = (self.source.lines[0] + self.text.count("\n", 0, offset) for offset in span)
        return replace(self.source, lines=(first, last))


@dataclass(frozen=True)
class Hit:
    """A search result. `text` is the passage that matched best."""

    source: Source
    text: str
    score: float
