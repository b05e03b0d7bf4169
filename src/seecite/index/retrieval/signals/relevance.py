"""How well an item matches a query, in terms that do not depend on what else was found."""

import math

import numpy as np

from seecite.index.embedding import onnx_encoders

_MEANING_RANGE = {onnx_encoders.E5: (0.76, 0.90)}
_USUAL_RANGE = (0.1, 0.6)
"""By text encoder: the cosine of a query and a passage that are unrelated, and that at which they surely match.
An encoder whose cosines all lie higher makes everything relevant, which loses nothing."""
_LOOKS_RANGE = {onnx_encoders.SIGLIP: (0.085, 0.12)}
"""The same for words and a picture. A blank frame reaches 0.08 with some words."""
_MANY_ITEMS = 500
_SLOPE, _EVEN = 8.0, 0.8
"""A logistic curve, fitted to tell right hits from the best hits of questions on another subject."""
_LEAST_STRENGTH = 0.38


def of_meaning(cosine: float, encoder: str, items: int) -> float:
    """Among fewer items, an unrelated query comes less close to any by chance."""
    low, high = _MEANING_RANGE.get(encoder, _USUAL_RANGE)
    allowance = float(np.interp(math.log(max(items, 1)), (0, math.log(_MANY_ITEMS)), (0.4, 0)))
    return min(max((cosine - low) / (high - low) + allowance, 0.0), 1.0)


def of_looks(cosine: float, encoder: str) -> float | None:
    """None for an encoder whose cosines have not been measured."""
    return float(np.interp(cosine, _LOOKS_RANGE[encoder], (0, 1))) if encoder in _LOOKS_RANGE else None


def calibrated(strength: float) -> float:
    """From the share of a query's words that an item holds plus its closeness in meaning, each from 0 to 1."""
    return 1 / (1 + math.exp(_SLOPE * (_EVEN - strength)))


LEAST = calibrated(_LEAST_STRENGTH)
"""The relevance below which a hit is only the nearest thing, and no match."""
