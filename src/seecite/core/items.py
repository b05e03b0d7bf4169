"""What a library holds and what a search returns."""

import re
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from seecite.core.blocks import Block, Table, Words
from seecite.core.source import Source
from seecite.core.source import Span as Span
from seecite.core.terms import content_words

Floats = NDArray[np.float32]
_FEW_WORDS = 8


@dataclass(frozen=True, eq=False)
class Item:
    """One thing that can be a hit: a page, a picture, a passage of a document, or a span of a recording."""

    source: Source
    text: str
    word_boxes: Floats | None = field(default=None, repr=False)
    """One box for each word of `text.split()`; None when the item has no pixels."""
    snapshot: bytes | None = field(default=None, repr=False)
    """Its picture, kept only where that cannot be drawn again from the file, as when the file is locked."""
    word_times: Floats | None = field(default=None, repr=False)
    """In a recording, when each word of `text.split()` starts and ends."""
    embeds: tuple[str, ...] = ()
    """The pictures that stand in its text: paths as the file gives them, or "#3" for its own file's part 3."""
    blocks: tuple[Block, ...] = field(default=(), repr=False)
    """What its text was rendered from."""
    label: str | None = None
    """The page number that is printed on it, such as "iv"."""

    @property
    def title(self) -> str:
        return self.source.heading or PurePath(self.source.member or self.source.path).stem

    @property
    def visual(self) -> bool:
        return self.word_boxes is not None

    @property
    def is_mostly_picture(self) -> bool:
        return self.visual and len(content_words(self.text[:400])) < _FEW_WORDS

    def __getitem__(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def locate(self, span: Span) -> Source:
        """The place of some of the text: when its words are said, a box around them, or their lines."""
        # The added letter counts a word that the span starts inside of, and the span's own first word.
        words = slice(len((self.text[: span.start] + "x").split()) - 1, len(self.text[: span.end].split()))
        if self.word_times is not None and len(times := self.word_times[words]):
            return replace(self.source, start=round(float(times.min()), 2), end=round(float(times.max()), 2))
        if self.word_boxes is not None and len(boxes := self.word_boxes[words]):
            left, top = (round(float(edge), 4) for edge in boxes[:, :2].min(axis=0))
            right, bottom = (round(float(edge), 4) for edge in boxes[:, 2:].max(axis=0))
            return self.source.at((left, top, right, bottom))
        if self.source.lines is None:
            return self.source
        # A table's header may be repeated from outside these lines.
        top, bottom = self.source.lines
        first, last = self._lines_at(span.start, bottom)[0], self._lines_at(max(span.start, span.end - 1), bottom)[1]
        return replace(self.source, lines=(min(max(first, top), bottom), min(max(last, first, top), bottom)))

    def _lines_at(self, offset: int, bottom: int) -> tuple[int, int]:
        """The line of its file that a character is on, or where that is not known, its block's first and last."""
        for block in self.blocks:
            if isinstance(block, Table):
                for row in filter(None, [block.header, *block.rows]):
                    if row.number and not self.text.count("\n", row.start, offset):
                        return row.number, row.number
            elif block.lines and block.span and offset <= block.span.end:
                line = block.lines[0] + self.text.count("\n", block.span.start, offset)
                return (line, line) if is_line_for_line(block) else block.lines
        line = bottom - self.text.count("\n", offset)
        return line, line


def is_line_for_line(words: Words) -> bool:
    """Whether each line of its text is a line of its file."""
    return words.lines is not None and words.lines[1] - words.lines[0] == words.text.count("\n")


def short_title(title: str) -> str:
    """The title "Louis XIV (band)" is mentioned as "Louis XIV"."""
    return re.sub(r"\s*\(.*\)$", "", title) or title


@dataclass(frozen=True)
class Hit:
    """A search result. `text` is the passage that matched best."""

    source: Source
    text: str
    score: float
    picture: Source | None = None
    """The picture in this text that looks like the photo searched with."""
    relevance: float = 1.0
    """How surely it matches, from 0 to 1. Unlike `score`, it can be compared between queries."""
