"""What the model is shown of an item: some of its words, a region of its pixels, or both."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from PIL.Image import Image

from seecite.agent.tables import spelled_out
from seecite.core.items import Item, Span
from seecite.core.source import Box, Source, padded
from seecite.models.grids import Grid
from seecite.models.protocol import Picture
from seecite.readers.pixels import render

_CONTEXT_MARGIN = 0.08


@dataclass(frozen=True)
class View:
    item: Item
    spans: Sequence[Span] = ()
    pixels: int = 0
    box: Box | None = None
    edge: int = 2048
    """The most pixels along the picture's longer side, whatever the budget."""
    spell_tables: bool = False

    @property
    def source(self) -> Source:
        return self.item.source.at(self.box)

    @cached_property
    def text(self) -> str:
        spans = sorted(self.spans)
        return "\n".join(spelled_out(self.item, span) if self.spell_tables else self.item[span] for span in spans)

    @property
    def shows_pixels(self) -> bool:
        return self.item.visual and self.pixels > 0

    def picture(self, grid: Grid, share: float = 1.0) -> Picture | None:
        if not self.shows_pixels:
            return None
        # Twice the side of a square of the budget is enough for all but the thinnest strips.
        drawn = render(self.item, self.box, min(self.edge, 2 * int(self.pixels**0.5)))
        return fitted(drawn, self.source, grid, int(self.pixels * share))


def fitted(image: Image, source: Source | None, grid: Grid, pixels: int) -> Picture | None:
    """The image resized to its budget, or None if the budget does not buy one unit."""
    size = grid.fit(image.size, pixels)
    return size and Picture(image.resize(size), source)


def around(box: Box | None) -> Box | None:
    """A region with enough of its surroundings to show what it belongs to."""
    return box and padded(box, _CONTEXT_MARGIN)
