"""Moving places from a PDF page's own units to those of the page as shown, and of its text."""

from collections.abc import Sequence

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from seecite.readers.pages.pdf_content.graphics import Bounds


class Frame:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._bounds: Bounds = page.get_bbox()
        self._turns = page.get_rotation() // 90

    def size(self, direction: int) -> tuple[float, float]:
        """The page's width and height, seen in a direction of its text."""
        _, _, width, height = self.upright([self._bounds], direction)[0].tolist()
        return width, height

    def origin(self, direction: int) -> float:
        """The page's top edge, on the scale of baselines."""
        return float(_turned([self._bounds], direction)[0, 1])

    def upright(self, bounds: Sequence[Bounds], direction: int) -> NDArray[np.float64]:
        """Left, top, right and bottom in points, once text in that direction reads from left to right."""
        edges = _turned([self._bounds, *bounds], direction)
        moved: NDArray[np.float64] = edges[1:] - edges[0, [0, 1, 0, 1]]
        return moved

    def shown(self, bounds: Sequence[Bounds]) -> NDArray[np.float64]:
        """Boxes: fractions of the page as a viewer shows it."""
        boxes: NDArray[np.float64] = self.upright(bounds, self._turns) / np.tile(self.size(self._turns), 2)
        return boxes


def _turned(bounds: Sequence[Bounds], turns: int) -> NDArray[np.float64]:
    left, bottom, right, top = np.array(bounds, np.float64).reshape(-1, 4).T
    edges = left, -top, right, -bottom
    for _ in range(turns % 4):
        edges = -edges[3], edges[0], -edges[1], edges[2]
    return np.stack(edges, axis=1)
