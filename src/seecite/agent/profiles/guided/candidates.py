"""Candidate answers in the guided profile: tying each to its source, and weighing it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from seecite.agent.actions.search import opening_of
from seecite.agent.answer import NOTHING_RELEVANT, UNSUPPORTED, Conclusion
from seecite.agent.episode import Episode
from seecite.agent.grounding.numbers import Number, numbers, printed_in
from seecite.agent.grounding.quotes import (
    best_quote,
    closest_sentence,
    number_meant,
    occurrences,
    quoted,
    sentence_around,
)
from seecite.agent.profiles.guided.support import THRESHOLD, Signals, support
from seecite.agent.profiles.guided.wording import is_in_kind, is_look_up, unmet_premises, without_echoed_unit
from seecite.agent.prompting.views import View
from seecite.agent.trace import Evidence
from seecite.agent.wording import answer_type, declines
from seecite.core.items import Item, Span
from seecite.core.terms import is_year, stems, terms
from seecite.models import extractor
from seecite.tools.toolbox import Toolbox

_BETWEEN = "\n\n"


@dataclass(frozen=True)
class Context:
    """What one call shows: a passage with its picture, or the passages of a chain."""

    views: tuple[View, ...]
    behind: float
    """How far it ranks below the best context."""

    @property
    def text(self) -> str:
        return _BETWEEN.join(view.text for view in self.views)


@dataclass(frozen=True)
class AnswerSpan:
    """Words that the extractor takes for the answer."""

    text: str
    view: View
    sentence: str
    probability: float


@dataclass(frozen=True)
class Candidate:
    """A possible answer, with the probability that it is right."""

    answer: str
    support: float
    signals: Signals
    evidence: dict[View, Evidence]
    """An entry for the view that holds the answer, then for the one that leads to it. Empty if none holds it."""
    number: Number | None = None
    """The source's number that the answer is, if it is one."""


def answer_spans(episode: Episode, question: str, context: Context) -> list[AnswerSpan]:
    """The extractor's answers from the context's text, best first."""
    text, spans = context.text, []
    extracted = extractor.extract(question, text, episode.settings.device) if text.strip() else {}
    for place, probability in extracted.items():
        offset = 0
        for view in context.views:
            if offset <= place.start and place.end <= offset + len(view.text):
                sentence = sentence_around(Span(place.start - offset, place.end - offset), view.text)
                spans.append(AnswerSpan(_tidied(text[slice(*place)]), view, view.text[slice(*sentence)], probability))
            offset += len(view.text) + len(_BETWEEN)
    return sorted((span for span in spans if is_in_kind(span.text, question)), key=lambda span: -span.probability)


def weigh(
    episode: Episode, question: str, answer: str, logprob: float | None, context: Context, declined: bool = False
) -> Candidate | None:
    """Score an answer, or None if it cannot be one. `declined` is whether the model found nothing in this context."""
    answer = _tidied(answer)
    if declines(answer) or not is_in_kind(answer, question):
        return None
    # The extractor's words are the source's own, and its place tells which of several mentions is meant.
    if agreeing := [span for span in answer_spans(episode, question, context) if same_answer(span.text, answer)]:
        view, answer, near = agreeing[0].view, agreeing[0].text, agreeing[0].sentence
    else:
        view = max(context.views, key=lambda view: bool(occurrences(answer, view.item.text)))
        answer, near = _as_printed(answer, view.item), question
    is_verdict = answer_type(question) == "yes or no"
    quote = closest_sentence(question, view.item) if is_verdict else best_quote(answer, near, view.item)
    if number := number_meant(answer, near, view.item):
        answer, quote = _with_value_of(number, answer, view.item), sentence_around(number.span, view.item.text)
    answer, asked = without_echoed_unit(answer, question), stems(question)
    unmet = unmet_premises(question, " ".join(_with_document(episode.tools, view.item) for view in context.views))
    signals = Signals(
        logprob=logprob,
        agreement=min(1.0, sum(span.probability for span in agreeing)),
        seen_only=is_verdict or quote is None,
        behind=context.behind,
        unmet_premises=len(unmet),
        coverage=len(asked & stems(context.text)) / max(len(asked), 1),
        look_up=is_look_up(question),
    )
    if not (quote or view.shows_pixels):
        return Candidate(answer, 0.0, signals, {})
    # However sure the extractor is, it cannot overrule a model that has learnt to decline. Nor can a source that
    # never mentions the year asked about settle the question, or another year's cell. Each leaves only a guess.
    wrong_year = any(map(is_year, unmet)) or (number and _is_of_another_year(number, question, view.item))
    probability = round(support(signals) * (THRESHOLD if declined or wrong_year else 1), 4)
    entry = quoted(view.item, quote, answer, probability) if quote else Evidence(view.seen, answer, None, probability)
    evidence = {view: entry}
    for other in context.views:
        if other is not view and (step := bridge(other.item, f"{question} {view.item.title}")):
            evidence[other] = step
    return Candidate(answer, probability, signals, evidence, number)


def bridge(item: Item, towards: str) -> Evidence | None:
    """The sentence by which a passage leads on to some words."""
    span = closest_sentence(towards, item)
    return span and quoted(item, span, item[span])


def best_of(candidates: Iterable[Candidate | None]) -> Candidate | None:
    return max(filter(None, candidates), key=lambda candidate: candidate.support, default=None)


def conclusion_from(best: Candidate | None) -> Conclusion:
    if best is None:
        return NOTHING_RELEVANT
    return Conclusion(best.answer, "", list(best.evidence.values()), None if best.support >= THRESHOLD else UNSUPPORTED)


def same_answer(extracted: str, answer: str) -> bool:
    """Whether two answers are equal but for articles, or for a unit beside the same number."""
    if numbers(answer):
        # The extractor often leaves out a sign or brackets. The source decides on those.
        same = [*map(abs, numbers(extracted))] == [*map(abs, numbers(answer))]
        return same and abs(len(terms(extracted)) - len(terms(answer))) <= 2
    first, second = ([word for word in terms(text) if word not in ("a", "an", "the")] for text in (extracted, answer))
    return first == second


def _as_printed(answer: str, item: Item) -> str:
    """The source's spelling, where the model has nearly copied it."""
    printed = [item[span] for span in occurrences(answer, item.text)]
    return _tidied(printed[0]) if printed and terms(printed[0]) != terms(answer) else answer


def _with_value_of(number: Number, answer: str, item: Item) -> str:
    """The answer, or the source's spelling where the answer has lost a sign or some digits. Brackets become a minus."""
    if numbers(answer) == [number.value] and "(" not in answer:
        return answer
    printed = item[number.span]
    return "-" + re.sub(r"[()]", "", printed).strip() if number.value < 0 and "(" in printed else printed


def _is_of_another_year(number: Number, question: str, item: Item) -> bool:
    """Whether a cell's row and column name only years that are not asked about, while another cell's name one."""
    asked, own = (set(filter(is_year, terms(text))) for text in (question, number.label))
    return bool(own) and not own & asked and any(asked & set(terms(other.label)) for other in printed_in(item))


def _tidied(answer: str) -> str:
    # OCR often loses the space between a number and its unit.
    answer = " ".join(re.sub(r"(?<=\d)(?=[a-z]{4,}\b)", " ", answer).split()).strip(" .,;:#")
    return answer if answer.count("(") == answer.count(")") else re.sub(r"^\(|\)$", "", answer)


def _with_document(tools: Toolbox, item: Item) -> str:
    """The item's text with its document's name and cover, since a page seldom repeats whose report it is."""
    cover, names = opening_of(item.source, tools), [PurePath(item.source.path).stem, item.source.member or ""]
    return " ".join([*names, item.title, cover.text[:400] if cover else "", item.text])
