"""A page's positioned words and ruled lines: the form that text layers and OCR share, and that layout starts from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from seecite.core.source import Box


class Rect(NamedTuple):
    """A place in the frame where the page's text is upright. Both axes have one unit, and y grows downwards."""

    left: float
    top: float
    right: float
    bottom: float


class Word(NamedTuple):
    """`box` is where it is shown. Its edges are those of a `Rect`, whose height is the size of its type."""

    text: str
    box: Box
    left: float
    top: float
    right: float
    bottom: float
    bold: bool = False
    typed: bool = False
    """Whether it is in a form's field."""


Line = list[Word]


@dataclass
class Page:
    words: list[Word]
    width: float
    height: float
    rules: list[Rect] = field(default_factory=list)
    recognised: bool = False
    """Whether the words come from OCR, so that their sizes are rough and their order says nothing."""
    asides: list[Line] = field(default_factory=list)
    """Notes, and text that runs in another direction."""
    figures: list[Page] = field(default_factory=list)
    """The words in its pictures. Each has a frame of its own."""
    unread: str | None = None
    """If it has print that OCR could not read, the cause and the cure."""
    turns: int = 0
    """By how many quarter turns a scan lies clockwise of its frame."""


def turned(box: Box, turns: int) -> Box:
    """Where a box ends up when its page is given some quarter turns clockwise."""
    for _ in range(turns):
        left, top, right, bottom = box
        box = 1 - bottom, left, 1 - top, right
    return box


def fused(first: Word, second: Word, text: str) -> Word:
    """Two neighbours on a line as one word."""
    (a, b, c, d), (e, f, g, h) = first.box, second.box
    box = min(a, e), min(b, f), max(c, g), max(d, h)
    return first._replace(text=text, box=box, left=min(first.left, second.left), right=max(first.right, second.right))


def text_of(words: Iterable[Word]) -> str:
    return " ".join([word.text for word in words])
