"""Linear classifiers over word vectors. benchmarks/fit_classifiers.py fits them, on examples that stand beside it."""

import re
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seecite.core.items import Floats, Span
from seecite.models.text import word_vectors

FITTED = Path(__file__).with_name("fitted.npz")
_BUCKETS = 2048


def of_text(classifier: str, text: str) -> dict[str, float]:
    """The probability of each class, likeliest first."""
    return _classified(classifier, text_features(text)[None])[0]


def of_words(classifier: str, text: str) -> dict[Span, dict[str, float]]:
    """The same for each word."""
    return dict(zip(word_vectors.of(text)[0], _classified(classifier, word_features(text)), strict=True))


@cache
def asking_words() -> frozenset[str]:
    """The stems that serve only to ask, such as those of "highest" and "please"."""
    return frozenset(_fitted()["asking_words"].tolist())


def text_features(text: str) -> Floats:
    """What it means, and which words and pairs of words it has: vectors alone hardly tell "most" from "least"."""
    spans, vectors = word_vectors.of(text)
    words = ["^", *(re.sub(r"\d", "0", text[slice(*span)].lower()) for span in spans), "$"]
    counts = np.zeros(_BUCKETS, np.float32)
    for piece in {*words, *map(" ".join, zip(words, words[1:], strict=False))}:  # noqa: RUF007
        counts[zlib.crc32(piece.encode(errors="replace")) % _BUCKETS] = 1
    return np.r_[vectors.mean(0), vectors[0], vectors.max(0), counts]


def word_features(text: str) -> Floats:
    """Each word's vector, with the mean of the text's."""
    vectors = word_vectors.of(text)[1]
    return np.hstack([vectors, np.broadcast_to(vectors.mean(0), vectors.shape)])


def _classified(classifier: str, features: Floats) -> list[dict[str, float]]:
    classes, weights, bias = (_fitted()[f"{classifier}.{part}"] for part in ("classes", "weights", "bias"))
    logits = features @ weights.astype(np.float32) + bias
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return [{str(classes[at]): float(row[at] / row.sum()) for at in np.argsort(-row)} for row in odds]


@cache
def _fitted() -> dict[str, NDArray[Any]]:
    with np.load(FITTED) as arrays:
        return dict(arrays)
