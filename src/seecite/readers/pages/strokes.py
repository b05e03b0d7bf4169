"""What a scan's ink shows before it is read: how far it is skewed, and its ruled lines."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from seecite.readers.pages.geometry import Rect

_SHORTEST_RULE = 35
_THICKEST_RULE = 7
_MOST_POINTS = 20_000


class Strokes:
    """`rough_skew`, in radians, comes from OCR's boxes, which around short lines are level whatever the skew."""

    def __init__(self, picture: Image, rough_skew: float) -> None:
        import cv2

        grey = np.asarray(picture.convert("L"))
        self._ink = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 15, 25)
        self._middle = np.array(picture.size) / 2
        skew = self._skew(rough_skew)
        self._rotation = np.array([[math.cos(skew), -math.sin(skew)], [math.sin(skew), math.cos(skew)]])

    def levelled(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where some points would be without the skew."""
        moved: NDArray[np.float64] = (points - self._middle) @ self._rotation + self._middle
        return moved

    def rules(self) -> Iterator[Rect]:
        import cv2

        for is_level in (True, False):
            thickened = cv2.dilate(self._ink, np.ones((2, 1) if is_level else (1, 2), np.uint8))
            shortest = np.ones((1, 2 * _SHORTEST_RULE) if is_level else (_SHORTEST_RULE, 1), np.uint8)
            _, _, places, centres = cv2.connectedComponentsWithStats(
                cv2.morphologyEx(thickened, cv2.MORPH_OPEN, shortest)
            )
            for (_, _, width, height, pixels), (x, y) in zip(
                places[1:].tolist(), self.levelled(centres[1:].astype(float)).tolist(), strict=True
            ):
                if pixels < _THICKEST_RULE * max(width, height):
                    across, down = (width / 2, 0) if is_level else (0, height / 2)
                    yield Rect(x - across, y - down, x + across, y + down)

    def _skew(self, rough: float) -> float:
        """The angle along which the ink falls into the sharpest rows."""
        ys, xs = np.nonzero(self._ink)
        ys, xs = (axis[:: len(axis) // _MOST_POINTS + 1] for axis in (ys, xs))
        if not len(xs):
            return rough

        def sharpness(angle: float) -> float:
            heights = ys * math.cos(angle) - xs * math.sin(angle)
            return float((np.bincount(((heights - heights.min()) / 2).astype(int)) ** 2).sum())

        best = max((rough + math.radians(tenths / 10) for tenths in range(-20, 21, 2)), key=sharpness)
        return best if sharpness(best) > 1.02 * sharpness(rough) else rough
