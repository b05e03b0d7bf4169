"""What a picture costs, in the unit that a model really charges."""

import math
from dataclasses import dataclass
from typing import Protocol

Size = tuple[int, int]


class Grid(Protocol):
    @property
    def unit(self) -> int:
        """The fewest pixels that buy anything."""

    def tokens(self, size: Size) -> int:
        """The visual tokens for a picture of this size."""

    def fit(self, size: Size, pixels: int) -> Size | None:
        """The largest size of this shape, and no larger, within a budget. None if it buys no unit."""


@dataclass(frozen=True)
class PatchGrid:
    """One token for each square patch, as in Qwen-VL."""

    patch: int = 32

    @property
    def unit(self) -> int:
        return self.patch**2

    def tokens(self, size: Size) -> int:
        return math.ceil(size[0] / self.patch) * math.ceil(size[1] / self.patch)

    def fit(self, size: Size, pixels: int) -> Size | None:
        patches = pixels // self.unit
        if not patches:
            return None
        scale = min(1.0, math.sqrt(pixels / (size[0] * size[1])))
        columns = min(max(1, int(size[0] * scale / self.patch)), patches)
        rows = min(max(1, int(size[1] * scale / self.patch)), patches // columns)
        return columns * self.patch, rows * self.patch


@dataclass(frozen=True)
class TileGrid:
    """Whole square tiles, and one more as an overview once there are several, as in SmolVLM."""

    tile: int = 512
    tokens_per_tile: int = 64

    @property
    def unit(self) -> int:
        return self.tile**2

    def tokens(self, size: Size) -> int:
        return self._tiles(size) * self.tokens_per_tile

    def fit(self, size: Size, pixels: int) -> Size | None:
        longest = max(size)
        for tiles_across in range(math.ceil(longest / self.tile), 0, -1):
            edge = min(longest, tiles_across * self.tile)
            width, height = (max(1, side * edge // longest) for side in size)
            if self._tiles((width, height)) * self.unit <= pixels:
                return width, height
        return None

    def _tiles(self, size: Size) -> int:
        tiles = math.ceil(size[0] / self.tile) * math.ceil(size[1] / self.tile)
        return tiles + (tiles > 1)
