"""Finding the evidence behind a baseline's notes, which come without quotes."""

from collections.abc import Callable, Sequence

from seecite.agent.answer import Conclusion
from seecite.agent.episode import Episode
from seecite.agent.grounding.quotes import best_quote, occurrences, quoted
from seecite.agent.prompting.views import View
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.wording import declines
from seecite.core.items import Span
from seecite.core.passages import sentences
from seecite.core.terms import is_number, terms
from seecite.core.values import value_of

type Check = Callable[[Episode, str, Sequence[View]], Conclusion]
"""A profile's check of a baseline's answer. It gives the answer's citations among some views, or an objection."""


def evidence_from(note: str, answer: str, question: str, view: View) -> Evidence:
    """Evidence for a note: a quote where the source has its words or the answer's, and else what was seen."""
    item = view.item
    if not declines(note):
        spans = occurrences(note, item.text) if note != answer else []
        if span := (spans[0] if spans else best_quote(answer, question, item)):
            return quoted(item, span, note)
        if view.shows_pixels:
            return Evidence(view.seen, note)
        # An amount's unit may be spelled in another way, and is no support by itself.
        figure = next(filter(is_number, terms(note)), None) if value_of(note) else None
        if span := (best_quote(figure, question, item) if figure else _sentence_holding(note, view)):
            return quoted(item, span, note)
    return Evidence(view.source, NO_RELEVANT_INFORMATION)


def _sentence_holding(note: str, view: View) -> Span | None:
    """The sentence that a note paraphrases: the one with most of its words, if that is at least half."""
    words = set(terms(note))
    shared = {span: len(words & set(terms(view.item[span]))) for span in sentences(view.item.text)}
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and 2 * shared[best] >= len(words) > 0 else None
