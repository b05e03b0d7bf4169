"""The one type for a place in a file."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

from seecite.core.errors import UsageError

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright page."""

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)
_THINNEST = 0.0005
_PAGE_WORDS = {
    **dict.fromkeys([".pptx", ".pptm", ".ppsx", ".ppt", ".pps", ".odp"], "slide"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "sheet"),
}


class Span(NamedTuple):
    """A range of characters in an item's text."""

    start: int
    end: int


@dataclass(frozen=True)
class Source:
    """A page, region, passage or moment of a file. Fields that do not apply are None."""

    path: str
    page: int | None = None
    box: Box | None = None
    start: float | None = None
    end: float | None = None
    lines: tuple[int, int] | None = None
    heading: str | None = None
    part: int | None = None
    """Which passage or picture of a document, where it has neither lines nor pages to tell them apart."""
    member: str | None = None
    """Which message, attachment or file inside the file, such as "March/invoice.pdf"."""

    def at(self, box: Box | None) -> Source:
        return replace(self, box=box)

    def contains(self, place: Source) -> bool:
        """Whether a place that was cited lies in the item that has this source. Times are not compared."""
        if (self.path, self.member, self.page) != (place.path, place.member, place.page):
            return False
        if self.lines and place.lines:
            return self.lines[0] <= place.lines[0] <= self.lines[1]
        return self.part == place.part

    @property
    def position(self) -> str:
        """Where in the file, in words; empty for a whole picture."""
        parts = [self.member] if self.member else []
        if self.page is not None:
            suffix = PurePath(self.member or self.path).suffix.lower()
            parts.append(f"{_PAGE_WORDS.get(suffix, 'page')} {self.page}")
        if self.start is not None and self.end is not None:
            parts.append("-".join(dict.fromkeys([clock(self.start), clock(math.ceil(self.end))])))
        if self.lines is not None:
            first, last = self.lines
            word = "line" if self.page is None else "row"
            parts.append(f"{word} {first}" if first == last else f"{word}s {first}-{last}")
        if self.heading:
            parts.append(f'"{self.heading}"' if self.page else f'under "{self.heading}"')
        return ", ".join(parts)

    def __str__(self) -> str:
        return ", ".join(filter(None, [PurePath(self.path).name, self.position]))


def checked_box(edges: Sequence[float]) -> Box:
    left, top, right, bottom = edges if len(edges) == 4 else (0, 0, 0, 0)
    if not (0 <= left <= right - _THINNEST <= 1 - _THINNEST and 0 <= top <= bottom - _THINNEST <= 1 - _THINNEST):
        raise UsageError("A box is four numbers from 0 to 1: left, top, right and bottom.")
    return left, top, right, bottom


def padded(box: Box, margin: float) -> Box:
    left, top, right, bottom = box
    return (max(left - margin, 0.0), max(top - margin, 0.0), min(right + margin, 1.0), min(bottom + margin, 1.0))


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def nested(inner: Box, outer: Box) -> Box:
    """Turn fractions of a crop into fractions of the page that it was cut from."""
    left, top, right, bottom = outer
    width, height = right - left, bottom - top
    return left + inner[0] * width, top + inner[1] * height, left + inner[2] * width, top + inner[3] * height
