"""How likely a small model's answer is to be right. Asking that model is little better than a coin.

The weights and the threshold come from benchmarks/fit_support.py; docs/benchmarks.md says on what data.
"""

import math
from dataclasses import dataclass

WEIGHTS = (3.0, 0.7, 0.3, -1.5, 0.0, 0.3, -1.0)
THRESHOLD = 0.6
SETTLED = 0.8
"""Support at which reading more is not worth the time."""

_TYPICAL_LOGPROB = -2.0


@dataclass(frozen=True)
class Signals:
    logprob: float | None
    """The answering model's, for this answer. None if it has no logits."""
    agreement: float
    """The extractor's probability for this answer."""
    seen_only: bool
    """The answer is not among the source's words."""
    behind: float
    """How far the source's search score is below the best hit's."""
    unmet_premises: int

    def features(self) -> tuple[float, ...]:
        logprob = _TYPICAL_LOGPROB if self.logprob is None else max(self.logprob, -10.0)
        agreement = math.log(max(self.agreement, 1e-3))
        return (
            1.0,
            logprob,
            agreement,
            self.seen_only,
            self.seen_only * logprob,
            -self.behind,
            min(self.unmet_premises, 2),
        )


def support(signals: Signals) -> float:
    """A logistic regression on the signals."""
    return 1 / (1 + math.exp(-sum(weight * value for weight, value in zip(WEIGHTS, signals.features(), strict=True))))
