"""Candidate answers in the guided profile: tying each to its source, and weighing it."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from seecite.agent.inquiry import Inquiry
from seecite.agent.quoting import best_quote, occurrences, quoted, sentence_around
from seecite.agent.support import Signals, support
from seecite.agent.trace import Evidence
from seecite.agent.views import View
from seecite.agent.wording import is_in_kind, unmet_premises
from seecite.core.items import Item, Span
from seecite.core.terms import numbers, terms


@dataclass(frozen=True)
class Lead:
    """Words that the extractor takes for the answer."""

    text: str
    span: Span
    """Where they stand in the view's text."""
    probability: float


@dataclass(frozen=True)
class Candidate:
    evidence: Evidence
    item: Item
    signals: Signals

    @property
    def support(self) -> float:
        return self.evidence.support or 0.0


def leads_in(inquiry: Inquiry, question: str, view: View) -> list[Lead]:
    """The extractor's answers from the view's text, best first."""
    text = view.text
    found = inquiry.extractor(question, text) if text else {}
    leads = [Lead(_tidied(text[span.start : span.end]), span, probability) for span, probability in found.items()]
    return sorted((lead for lead in leads if is_in_kind(lead.text, question)), key=lambda lead: -lead.probability)


def weigh(
    inquiry: Inquiry, question: str, answer: str, logprob: float | None, view: View, behind: float
) -> Candidate | None:
    """None if the answer can have come from neither the view's words nor its pixels."""
    item, answer = view.item, _tidied(answer)
    agreeing = [lead for lead in leads_in(inquiry, question, view) if same_answer(lead.text, answer)]
    if not is_in_kind(answer, question):
        return None
    # The extractor's words are the source's own, and its place tells which of several mentions is meant.
    context = view.text[slice(*sentence_around(agreeing[0].span, view.text))] if agreeing else question
    answer = agreeing[0].text if agreeing else _as_printed(answer, item)
    quote = best_quote(answer, context, item)
    if not (quote or view.shows_pixels):
        return None
    signals = Signals(
        logprob=logprob,
        agreement=min(1.0, sum(lead.probability for lead in agreeing)),
        seen_only=quote is None,
        behind=behind,
        unmet_premises=len(unmet_premises(question, _context(inquiry, item))),
    )
    chance = round(support(signals), 4)
    evidence = quoted(item, quote, answer, chance) if quote else Evidence(view.source, answer, None, chance)
    return Candidate(evidence, item, signals)


def same_answer(lead: str, answer: str) -> bool:
    """Equal but for articles, or for a unit beside the same number."""
    if numbers(answer):
        return numbers(lead) == numbers(answer) and abs(len(terms(lead)) - len(terms(answer))) <= 2
    first, second = ([word for word in terms(text) if word not in ("a", "an", "the")] for text in (lead, answer))
    return first == second


def _as_printed(answer: str, item: Item) -> str:
    """The source's spelling, where the model has nearly copied it."""
    printed = [item[span] for span in occurrences(answer, item.text)]
    return _tidied(printed[0]) if printed and terms(printed[0]) != terms(answer) else answer


def _tidied(answer: str) -> str:
    answer = " ".join(answer.split()).strip(" .,;:")
    return answer if answer.count("(") == answer.count(")") else re.sub(r"^\(|\)$", "", answer)


def _context(inquiry: Inquiry, item: Item) -> str:
    """The item with what names its document, since a page seldom repeats whose report it is, or the year."""
    cover = inquiry.scope.page(item.source.path, 1) if (item.source.page or 1) > 1 else None
    return " ".join(
        [PurePath(item.source.path).stem, item.source.heading or "", cover.text[:400] if cover else "", item.text]
    )
