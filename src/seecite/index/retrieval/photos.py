"""Comparing a photo with the library's pictures."""

from collections.abc import Sequence

import numpy as np
from PIL.Image import Image

from seecite.core.items import Floats
from seecite.index.embedding.encoders import Encoder, unit_length
from seecite.index.storage.matches import Match
from seecite.readers.pixels import cropped

_MARGINS = (0.0, 0.15, 0.27)
_NEIGHBOURS = 10
_DISCOUNT = 0.4


def photo_vector(encoder: Encoder, photo: Image) -> Floats:
    """People put their subject in the middle, so the photo is also seen closer up."""
    crops = [cropped(photo, (margin, margin, 1 - margin, 1 - margin)) for margin in _MARGINS]
    return unit_length(sum(map(encoder.query, crops)))


def discounted(matches: Sequence[Match], pictures: Sequence[Match]) -> list[Match]:
    """What is like many of the pictures is like most photos too, and would win too often."""
    if len(pictures) <= 2 * _NEIGHBOURS or not matches:
        return list(matches)
    similarity = np.array([match.vector for match in matches]) @ np.array([match.vector for match in pictures]).T
    # The nearest is its own picture.
    crowding = np.sort(similarity)[:, -_NEIGHBOURS - 1 : -1].mean(axis=1)
    return [
        match._replace(score=match.score - _DISCOUNT * crowd) for match, crowd in zip(matches, crowding, strict=True)
    ]
