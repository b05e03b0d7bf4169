"""Answering from the evidence record alone, and checking that answer against its sources."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

from seecite.agent.answer import NOTHING_RELEVANT, UNSUPPORTED, Conclusion
from seecite.agent.arithmetic import CalculationError, calculate, restates, spelled
from seecite.agent.inquiry import Inquiry, NoUsableReplyError, Steps
from seecite.agent.memory import recall, views_in
from seecite.agent.quoting import occurrences
from seecite.agent.replies import Draft, Verdict
from seecite.agent.trace import Evidence
from seecite.agent.views import View, around, moments
from seecite.agent.wording import answer_type, declines
from seecite.core.passages import passages
from seecite.core.terms import TERM, numbers
from seecite.models.formats import Schema

_RESULT = "{result}"
COUNTABLE = 30


class _UnsoundError(ValueError):
    """A draft that code can tell is wrong. The message is shown to the model."""


def reason(inquiry: Inquiry) -> Steps[Conclusion]:
    record = inquiry.trace.evidence
    draft = yield from inquiry.call(
        "answer", "answer", Schema(Draft), views_in(recall(inquiry)), review=partial(fault_in, inquiry), record=record
    )
    if fault_in(inquiry, draft):
        return Conclusion(draft.answer, objection=UNSUPPORTED)
    conclusion = worked_out(inquiry, draft)
    return conclusion if conclusion.objection else (yield from _verified(inquiry, conclusion))


def fault_in(inquiry: Inquiry, draft: Draft) -> str | None:
    try:
        worked_out(inquiry, draft)
    except (_UnsoundError, CalculationError) as error:
        return str(error)
    return None


def worked_out(inquiry: Inquiry, draft: Draft) -> Conclusion:
    """The draft with its arithmetic done, once every number in it is accounted for."""
    record = inquiry.trace.evidence
    if declines(draft.answer):
        return replace(NOTHING_RELEVANT, explanation=draft.reasoning)
    if not draft.evidence or not all(1 <= number <= len(record) for number in draft.evidence):
        raise _UnsoundError(f"list the evidence that the answer rests on, by its numbers from 1 to {len(record)}")
    cited = [record[number - 1] for number in dict.fromkeys(draft.evidence)]
    known = [
        Decimal(len(cited)),
        *numbers(inquiry.question),
        *(n for entry in cited for n in _numbers_in(entry, inquiry)),
    ]
    if answer_type(inquiry.question) == "number" or inquiry.intent.answer_type == "number":
        known += map(Decimal, range(COUNTABLE + 1))  # A count is in no source: only the verifier can check it.
    answer, explanation = draft.answer.strip(), draft.reasoning.strip()
    if draft.calculation.strip():
        known.append(result := calculate(draft.calculation, known))
        answer = _with_result(answer, result, known)
        explanation = f"{explanation} {draft.calculation.strip()} = {spelled(result)}".strip()
    elif _RESULT in answer:
        raise _UnsoundError(f"the answer has {_RESULT} but there is no calculation")
    # Numbers that only order a list, and numbers in words ("one of them"), claim nothing.
    claims = re.sub(r"(?m)^\s*\d{1,2}[.)]\s", "", answer)
    for stated in (Decimal(n) for found in TERM.finditer(claims) if found["number"] for n in numbers(found[0])):
        if not any(restates(abs(stated), abs(number)) for number in known):
            raise _UnsoundError(f"{stated} is not in the evidence cited; cite its source or give its calculation")
    return Conclusion(answer, explanation, cited)


def _numbers_in(evidence: Evidence, inquiry: Inquiry) -> list[Decimal]:
    place = numbers(str(evidence.source))
    if evidence.quote is None:
        return place + numbers(evidence.finding)
    printed = numbers(inquiry.items[evidence.source].text)
    noted = [n for n in numbers(evidence.finding) if n in printed or (n <= COUNTABLE and not n % 1)]
    return place + numbers(evidence.quote) + noted


def _with_result(answer: str, result: Decimal, known: Sequence[Decimal]) -> str:
    """Put the result in its marked place, or over the model's own attempt at it."""
    if _RESULT in answer:
        return answer.replace(_RESULT, spelled(result))
    attempts = [
        found
        for found in TERM.finditer(answer)
        if found["number"] and not any(restates(abs(n), abs(k)) for n in numbers(found[0]) for k in known)
    ]
    return (
        answer[: attempts[0].start()] + spelled(result) + answer[attempts[0].end() :] if len(attempts) == 1 else answer
    )


def _verified(inquiry: Inquiry, conclusion: Conclusion) -> Steps[Conclusion]:
    """A fresh call that sees the sources themselves, and not the notes that the answer was written from."""
    try:
        verdict = yield from inquiry.call(
            "verify",
            "verify",
            Schema(Verdict),
            sources_of(inquiry, conclusion.evidence),
            record=conclusion.evidence,
            answer=conclusion.guess,
        )
    except NoUsableReplyError as error:
        return replace(conclusion, objection=f"the answer could not be checked: {error}")
    return conclusion if verdict.supported else replace(conclusion, objection=UNSUPPORTED)


def sources_of(inquiry: Inquiry, record: Sequence[Evidence]) -> list[View]:
    """A fresh view for each entry. They share one search's pixels, and what was only seen gets three shares."""
    profile, items = inquiry.profile, [inquiry.items[entry.source] for entry in record]
    shares = [item.visual * (3 if entry.quote is None else 1) for entry, item in zip(record, items, strict=True)]
    views = []
    for entry, item, share in zip(record, items, shares, strict=True):
        quotes = occurrences(entry.quote or "", item.text)[:1]
        context = [span for span in passages(item.text) for q in quotes if span.start < q.end and q.start < span.end]
        pixels = min(profile.hits * profile.hit_pixels * share // max(sum(shares), 1), profile.hit_pixels)
        views.append(View(item, context, pixels, around(entry.source.box), times=moments(entry.source, profile.frames)))
    return views
