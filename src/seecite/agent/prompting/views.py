"""Views. A view is what the model is shown of an item: some of its words, a region of its pixels, or both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from PIL.Image import Image

from seecite.agent.prompting.excerpts import excerpt
from seecite.agent.prompting.tables import spelled_out
from seecite.agent.strategies import Limits
from seecite.core.items import Item, Span
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import Box, Source, padded
from seecite.models.grids import Grid
from seecite.models.protocol import Picture
from seecite.readers.pixels import render

_CONTEXT_MARGIN = 0.08


@dataclass(frozen=True, eq=False)
class View:
    item: Item
    spans: Sequence[Span] = ()
    pixels: int = 0
    """The budget for the picture, or for all of a video's frames together."""
    box: Box | None = None
    edge: int = 2048
    """The most pixels along the picture's longer side, whatever the budget."""
    times: tuple[float, ...] = ()
    """The frames to show, of a video."""
    spell_tables: bool = False
    caption: str = ""
    places: Sequence[Source] = ()
    """If the caption is a tool's report, such as a query's result, the places that it was drawn from."""

    @classmethod
    def of(cls, found: RetrievedItem, limits: Limits) -> View:
        """The view of a new hit: its best passages with its picture or frames."""
        times = moments(found.item.source, limits.frames) if found.item.visual else ()
        return cls(found.item, found.passages[: limits.passages], limits.hit_pixels, times=times)

    @property
    def source(self) -> Source:
        return self.item.source.at(self.box)

    @property
    def seen(self) -> Source:
        """The place to cite for something that was seen here: of a video, the stretch around the frames."""
        source = self.source
        if not self.times or source.start is None or source.end is None:
            return source
        start, end = max(source.start, min(self.times) - 1), min(source.end, max(self.times) + 1)
        return replace(source, start=round(start, 1), end=round(end, 1))

    def at(self, times: Sequence[float]) -> View:
        """The view with only these keyframes. A time between two frames is as good as one on a frame."""
        start, end = self.item.source.start, self.item.source.end
        if not (times and self.times) or start is None or end is None:
            return self
        return replace(self, times=tuple(sorted({round(min(max(time, start), end), 1) for time in times})))

    @cached_property
    def text(self) -> str:
        spans = sorted(self.spans)
        words = (spelled_out(self.item, span) if self.spell_tables else self.item[span] for span in spans)
        return "\n".join(filter(None, [self.caption, *words]))

    @property
    def marked_text(self) -> str:
        """The text with a mark at each cut, and with the headings of the tables that it cuts."""
        return "\n".join(filter(None, [self.caption, excerpt(self.item, self.spans)]))

    @property
    def shows_pixels(self) -> bool:
        return self.item.visual and self.pixels > 0

    def drawn(self, grid: Grid, share: float = 1.0) -> list[str | Picture]:
        """The picture, or the frames each after its time, cut to the budget."""
        pixels = int(self.pixels * share) if self.shows_pixels else 0
        if pixels < grid.unit:
            return []
        if not self.times:
            return self._picture(self.item, grid, pixels)
        # Fewer frames are better than frames too small to buy a unit.
        count = min(len(self.times), pixels // grid.unit)
        parts: list[str | Picture] = []
        for time in (self.times[(2 * n + 1) * len(self.times) // (2 * count)] for n in range(count)):
            frame = replace(self.item, source=replace(self.item.source, start=time, end=time))
            parts += [f"[{time:.1f} s]", *self._picture(frame, grid, pixels // count)]
        return parts

    def _picture(self, item: Item, grid: Grid, pixels: int) -> list[str | Picture]:
        # Twice the side of a square of the budget is enough for all but the thinnest strips.
        image = render(item, self.box, min(self.edge, 2 * int(pixels**0.5)))
        return fitted(image, item.source.at(self.box), grid, pixels)


def views_of(hits: Sequence[RetrievedItem], limits: Limits) -> list[View]:
    """A view of each hit, followed by the text that its picture belongs to or the pictures in its text."""
    distinct = {each.item.source: each for found in hits for each in (found, *found.related)}
    return [View.of(found, limits) for found in distinct.values()]


def fitted(image: Image, source: Source | None, grid: Grid, pixels: int) -> list[str | Picture]:
    """The image resized to its budget, or nothing if the budget does not buy one unit."""
    size = grid.fit(image.size, pixels)
    return [Picture(image.resize(size), source)] if size else []


def around(box: Box | None) -> Box | None:
    """A region with enough of its surroundings to show what it belongs to."""
    return box and padded(box, _CONTEXT_MARGIN)


def moments(source: Source, most: int) -> tuple[float, ...]:
    """Evenly spaced times in a span, at most two a second."""
    if source.start is None or source.end is None:
        return ()
    length = source.end - source.start
    count = max(1, min(most, int(2 * length)))
    return tuple(round(source.start + length * (n + 0.5) / count, 1) for n in range(count))
