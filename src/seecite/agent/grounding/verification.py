"""Checking a draft answer: code accounts for its numbers, and the model then looks for support in its sources."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from seecite.agent.answer import NOTHING_RELEVANT, UNSUPPORTED, Conclusion
from seecite.agent.grounding.arithmetic import UnsoundError, calculate, restates, spelled
from seecite.agent.grounding.numbers import Number, in_digits, numbers, overlap, values_in
from seecite.agent.grounding.quotes import occurrences
from seecite.agent.prompting.caller import ModelCaller, NoUsableReplyError, Steps
from seecite.agent.prompting.fields import JsonReply, Numbers, Statement, Thought
from seecite.agent.prompting.views import View, around, moments
from seecite.agent.state import AgentState
from seecite.agent.strategies import Limits
from seecite.agent.trace import Evidence
from seecite.agent.wording import answer_type, declines
from seecite.core.items import Item, Span
from seecite.core.passages import passages
from seecite.models.formats import Schema

_RESULT = "{result}"
_COUNTABLE = 30
"""Whole numbers up to this may have been counted, so no source needs to print them."""


class Draft(JsonReply):
    """An answer as the model writes it, with the numbers of the evidence that it rests on."""

    reasoning: Thought = ""
    evidence: Numbers
    calculation: Statement = ""
    answer: Thought


def fault_in(state: AgentState, draft: Draft) -> str | None:
    try:
        worked_out(state, draft)
    except UnsoundError as error:
        return str(error)
    return None


def worked_out(state: AgentState, draft: Draft) -> Conclusion:
    """The draft with its arithmetic done, once every number in it is accounted for."""
    record = state.trace.evidence
    if declines(draft.answer):
        return replace(NOTHING_RELEVANT, explanation=draft.reasoning)
    if not draft.evidence or not all(1 <= number <= len(record) for number in draft.evidence):
        raise UnsoundError(f"list the evidence that the answer rests on, by its numbers from 1 to {len(record)}")
    cited = [record[number - 1] for number in dict.fromkeys(draft.evidence)]
    known = [Decimal(len(cited)), *numbers(state.question)]
    known += (number for entry in cited for number in _numbers_in(entry, state))
    if answer_type(state.question) == "number" or state.intent.answer_type == "number":
        known += map(Decimal, range(_COUNTABLE + 1))  # A count is in no source: only the verifier can check it.
    answer, explanation = draft.answer.strip(), draft.reasoning.strip()
    if draft.calculation.strip():
        known.append(result := calculate(draft.calculation, known))
        answer = _with_result(answer, result, known)
        explanation = f"{explanation} {draft.calculation.strip()} = {spelled(result)}".strip()
    elif _RESULT in answer:
        raise UnsoundError(f"the answer has {_RESULT} but there is no calculation")
    # Numbers that only order a list, and numbers in words ("one of them"), claim nothing.
    claims = re.sub(r"(?m)^\s*\d{1,2}[.)]\s", "", answer)
    if unknown := _unaccounted_for(claims, known):
        raise UnsoundError(f"{unknown[0].value} is not in the evidence cited; cite its source or give its calculation")
    return Conclusion(answer, explanation, cited)


def _numbers_in(evidence: Evidence, state: AgentState) -> list[Decimal]:
    place = numbers(str(evidence.source))
    if evidence.quote is None:
        return place + numbers(evidence.finding)
    item = state.items[evidence.source]
    noted = [n for n in numbers(evidence.finding) if is_stated_or_counted(n, item)]
    return place + quoted_values(evidence, item) + noted


def quoted_values(evidence: Evidence, item: Item) -> list[Decimal]:
    """The values that some evidence quotes, as its source has them: a cell's depends on its column."""
    start = item.text.find(quote := evidence.quote or "")
    return values_in(item, Span(start, start + len(quote))) if quote and start >= 0 else numbers(quote)


def is_stated_or_counted(number: Decimal, item: Item) -> bool:
    return (abs(number) <= _COUNTABLE and not number % 1) or abs(number) in map(abs, values_in(item))


def _unaccounted_for(text: str, known: Sequence[Decimal]) -> list[Number]:
    return [stated for stated in in_digits(text) if not any(restates(abs(stated.value), abs(n)) for n in known)]


def _with_result(answer: str, result: Decimal, known: Sequence[Decimal]) -> str:
    """Put the result in its marked place, or over the model's own attempt at it."""
    if _RESULT in answer:
        return answer.replace(_RESULT, spelled(result))
    if len(attempts := _unaccounted_for(answer, known)) != 1:
        return answer
    return answer[: attempts[0].span.start] + spelled(result) + answer[attempts[0].span.end :]


class Verdict(JsonReply):
    reasoning: Statement = ""
    supported: bool


def verified(model: ModelCaller, conclusion: Conclusion) -> Steps[Conclusion]:
    """The conclusion, objected to unless a new call finds support in the sources themselves, without the notes."""
    record, answer = conclusion.evidence, conclusion.guess
    views = sources_of(model.state, model.limits, record)
    try:
        verdict = yield from model.call("verify", "verify", Schema(Verdict), views, record=record, answer=answer)
    except NoUsableReplyError as error:
        return replace(conclusion, objection=f"the answer could not be checked: {error}")
    return conclusion if verdict.supported else replace(conclusion, objection=UNSUPPORTED)


def sources_of(state: AgentState, limits: Limits, record: Sequence[Evidence]) -> list[View]:
    """A fresh view for each entry. They share one search's pixels, and what was only seen gets three shares."""
    items = [state.items[entry.source] for entry in record]
    shares = [item.visual * (3 if entry.quote is None else 1) for entry, item in zip(record, items, strict=True)]
    views = []
    for entry, item, share in zip(record, items, shares, strict=True):
        quotes = occurrences(entry.quote or "", item.text)[:1]
        context = [span for span in passages(item.text) for q in quotes if overlap(span, q)]
        pixels = min(limits.hits * limits.hit_pixels * share // max(sum(shares), 1), limits.hit_pixels)
        views.append(View(item, context, pixels, around(entry.source.box), times=moments(entry.source, limits.frames)))
    return views
