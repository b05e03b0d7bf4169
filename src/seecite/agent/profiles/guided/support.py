"""The probability that a small model's answer is right, by logistic regression. The model itself cannot tell.

The weights and thresholds come from benchmarks/fit_support.py; docs/benchmarks.md says on what data.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

WEIGHTS = (0.87, 0.55, 0.16, 0.32, 1.0, 0.27)
THRESHOLD = 0.62
SETTLED = 0.65
"""Support at which reading more is not worth the time."""
LEAST_AGREEMENT = 0.05
"""The extractor's probability below which an answer is only a guess, whatever its support."""

RECOGNITION_WEIGHTS = (-11.02, 12.43, 0.22)
RECOGNISED = 0.51

_TYPICAL_LOGPROB = -1.0
_TYPICAL_MARGIN = 4.0


@dataclass(frozen=True)
class Signals:
    """What is known of a candidate answer, from which its support is estimated."""

    logprob: float | None
    """The answering model's log-probability for this answer. None if it has no logits."""
    agreement: float
    """The extractor's probability for this answer."""
    behind: float
    """How far the source ranks below the best one."""
    coverage: float
    """The share of the question's words that were in the text shown, less those that serve only to ask."""
    length: int
    """The number of those words, times that of the passages shown. A long question is seldom a plain look-up."""

    def features(self) -> tuple[float, ...]:
        logprob = _TYPICAL_LOGPROB if self.logprob is None else max(self.logprob, -6.0)
        return (
            1.0,
            logprob,
            math.log(max(self.agreement, 1e-3)),
            -min(self.behind, 6.0),
            self.coverage,
            -math.log(self.length + 1),
        )


def support(signals: Signals) -> float:
    return _logistic(WEIGHTS, signals.features())


def recognition_features(similarity: float, margin: float | None) -> tuple[float, ...]:
    """`similarity` is the cosine of photo and picture, and `margin` the hit's margin over any next thing."""
    return 1.0, similarity, _TYPICAL_MARGIN if margin is None else min(margin, 3 * _TYPICAL_MARGIN)


def recognition(similarity: float, margin: float | None) -> float:
    """The probability that the best hit for a photo is of the same thing."""
    return _logistic(RECOGNITION_WEIGHTS, recognition_features(similarity, margin))


def _logistic(weights: Sequence[float], features: Sequence[float]) -> float:
    return (1 + math.tanh(sum(weight * value for weight, value in zip(weights, features, strict=True)) / 2)) / 2
