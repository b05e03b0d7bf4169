"""The one type for a place in a file."""

from dataclasses import dataclass, replace
from pathlib import PurePath

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the upright page."""

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)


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

    def at(self, box: Box | None) -> "Source":
        return replace(self, box=box)

    @property
    def position(self) -> str:
        """Where in the file, in words; empty for a whole picture."""
        parts = []
        if self.page is not None:
            parts.append(f"page {self.page}")
        if self.lines is not None:
            first, last = self.lines
            parts.append(f"line {first}" if first == last else f"lines {first}-{last}")
        if self.heading:
            parts.append(f'under "{self.heading}"')
        return ", ".join(parts)

    def __str__(self) -> str:
        return ", ".join(filter(None, [PurePath(self.path).name, self.position]))


def padded(box: Box, margin: float) -> Box:
    left, top, right, bottom = box
    return (max(left - margin, 0.0), max(top - margin, 0.0), min(right + margin, 1.0), min(bottom + margin, 1.0))


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def nested(inner: Box, outer: Box) -> Box:
    """Turn fractions of a crop into fractions of the page that it was cut from."""
    left, top, right, bottom = outer
    width, height = right - left, bottom - top
    return left + inner[0] * width, top + inner[1] * height, left + inner[2] * width, top + inner[3] * height
