"""Finding the support for an answer that was written without an evidence record."""

from collections.abc import Sequence

from seecite.agent.answer import UNSUPPORTED, Conclusion
from seecite.agent.guided.candidates import Look, best_of, conclusion_from, weigh
from seecite.agent.inquiry import Inquiry
from seecite.agent.quoting import best_quote, occurrences, quoted
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.views import View
from seecite.agent.wording import declines
from seecite.core.items import Span
from seecite.core.passages import sentences
from seecite.core.terms import numbers, terms


def grounded(note: str, answer: str, question: str, view: View) -> Evidence:
    """A note is quoted where the source has its words or the answer's. Otherwise it can only have been seen."""
    item = view.item
    if not declines(note):
        spans = occurrences(note, item.text) if note != answer else []
        if span := (spans[0] if spans else best_quote(answer, question, item)):
            return quoted(item, span, note)
        if view.shows_pixels:
            return Evidence(view.seen, note)
        if span := _sentence_holding(note, view):
            return quoted(item, span, note)
    return Evidence(view.source, NO_RELEVANT_INFORMATION)


def checked(inquiry: Inquiry, answer: str, views: Sequence[View], reasons: bool) -> Conclusion:
    """The model's last answer with its citations, or with an objection.

    A model that `reasons` may work a number out from those recorded. Any other must have read it.
    """
    if inquiry.guided:
        logprob = None if inquiry.strategy.tagged else inquiry.last_reply.logprob
        looks = (Look((view,), behind=rank) for rank, view in enumerate(views))
        best = best_of(weigh(inquiry, inquiry.question, answer, logprob, look) for look in looks)
        weighed = conclusion_from(best)
        return Conclusion(answer, evidence=weighed.evidence, objection=weighed.objection)
    record = inquiry.trace.evidence
    if holding := [entry for entry in record if occurrences(answer, entry.quote or "")]:
        return Conclusion(answer, evidence=holding[:1])
    recorded = [number for entry in record for number in numbers(entry.quote or entry.finding)]
    supported = record and ((reasons and len(recorded) > 1) or all(number in recorded for number in numbers(answer)))
    return Conclusion(answer, evidence=record, objection=None if supported else UNSUPPORTED)


def _sentence_holding(note: str, view: View) -> Span | None:
    """The sentence that a note paraphrases: the one with most of its words, if that is at least half."""
    words = set(terms(note))
    shared = {span: len(words & set(terms(view.item[span]))) for span in sentences(view.item.text)}
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and 2 * shared[best] >= len(words) > 0 else None
