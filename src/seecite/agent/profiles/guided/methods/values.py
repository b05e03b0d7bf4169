"""One typed value for one simple question, from a form if it is one, and else by reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from seecite.agent.grounding.numbers import numbers
from seecite.agent.profiles.guided.candidates import Candidate
from seecite.agent.profiles.guided.methods import forms
from seecite.agent.profiles.guided.reading import Reader
from seecite.agent.prompting.caller import Steps
from seecite.agent.trace import Evidence
from seecite.agent.understanding.question import Question
from seecite.core.dates import dates_in
from seecite.core.retrieval import RetrievedItem
from seecite.core.values import value_of

_SURE_ENOUGH = 0.58
"""Lower than for an answer that stands alone: a part is shown beside its quote and its fellows."""


@dataclass(frozen=True)
class Found:
    text: str
    evidence: Sequence[Evidence]
    value: Decimal | date | None = None
    """None unless the text is plainly one number or one date."""


def value_for(
    reader: Reader, question: Question, hits: Sequence[RetrievedItem], paths: Sequence[str] | None = None
) -> Steps[Found | None]:
    if (form := (yield from forms.answer(reader, question, hits))) and len(form.evidence) == 1:
        return Found(form.guess, form.evidence, typed(form.guess))
    best = yield from reader.look_up(question, paths)
    if best is None or best.support < _SURE_ENOUGH:
        return None
    return Found(best.answer, list(best.evidence.values()), _value_of(best))


def typed(text: str) -> Decimal | date | None:
    if days := dates_in(text):
        return days[0].readings[0] if len(days) == len(days[0].readings) == 1 else None
    if (read := value_of(text)) and not (read.assumed and "." in text):
        return read.value
    return figures[0] if len(figures := numbers(text)) == 1 else None


def _value_of(candidate: Candidate) -> Decimal | date | None:
    if number := candidate.number:
        scaled = value_of(candidate.answer)
        is_scaled = scaled and candidate.answer[-1].isalpha()
        return None if number.is_unclear else scaled.value if scaled and is_scaled else number.value
    return typed(candidate.answer)
