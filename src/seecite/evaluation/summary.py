"""Means with bootstrap intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Scores = Mapping[str, float]
"""One question's metrics. A metric that does not apply to the question is absent."""

_RESAMPLES = 2000
# Metrics of a whole set: each is the harmonic mean of two other metrics' means.
_HARMONIC_MEANS = {
    "mmlongbench_f1": ("mmlongbench_precision", "mmlongbench"),
    "official_f1": ("official_precision", "official_recall"),
    "official_score": ("official_unseen_question", "official_unseen_entity"),
}


@dataclass(frozen=True)
class Estimate:
    """A mean over `count` questions, with its 95% interval."""

    mean: float
    low: float
    high: float
    count: int


def summarise(questions: Sequence[Scores]) -> dict[str, Estimate]:
    # How often each question is drawn in each resample. Row 0 is the sample itself.
    size = len(questions)
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
    draws = np.vstack([np.ones(size), draws])
    means, counts = {}, {}
    with np.errstate(invalid="ignore"):
        for name in dict.fromkeys(name for scores in questions for name in scores):
            applies = np.array([name in scores for scores in questions])
            values = np.array([scores.get(name, 0.0) for scores in questions])
            means[name], counts[name] = draws @ values / (draws @ applies), int(applies.sum())
        for name, parts in _HARMONIC_MEANS.items():
            if all(part in means for part in parts):
                one, other = (means[part] for part in parts)
                means[name], counts[name] = np.nan_to_num(2 * one * other / (one + other)), size
    return {name: _estimate(values, counts[name]) for name, values in means.items()}


def _estimate(means: NDArray[np.float64], count: int) -> Estimate:
    low, high = np.nanpercentile(means[1:], [2.5, 97.5])
    return Estimate(float(means[0]), float(low), float(high), count)
