"""The checks of an answer that are code: every number is read or calculated, and every name is printed."""

import re
from collections.abc import Sequence
from decimal import Decimal

from seecite.agent.grounding.arithmetic import UnsoundError, restates
from seecite.agent.grounding.numbers import in_digits, numbers, values_in
from seecite.agent.trace import Evidence, Result
from seecite.core.items import Item, Span
from seecite.core.terms import stems

type Cited = Sequence[tuple[Evidence, Item]]

_COUNTABLE = 30
"""Whole numbers up to this may have been counted, so no source needs to print them."""
_LIST_NUMBER = re.compile(r"(?m)^\s*\d{1,2}[.)]\s|(?<=\s)\(?\d\)(?=\s)")
_CAPITALISED = re.compile(r"(?<![\w'’-])[^\W\d_]{3,}")


def unread_numbers(claim: str, question: str, cited: Cited, results: Sequence[Result]) -> list[Decimal]:
    """The numbers that a claim gives in digits, and that neither its sources nor a calculation account for."""
    noted = [*numbers(question), *(number for pair in cited for number in _noted(*pair))]
    noted += (number for result in results for number in numbers(result.expression))
    # Rounding is allowed only of what was noted: some number on a page of figures rounds to almost anything.
    printed = {abs(value) for _, item in cited for value in values_in(item)}
    return [
        stated
        for stated in _stated(claim)
        if not (stated in printed or _is_result(stated, results) or any(restates(stated, abs(n)) for n in noted))
    ]


def require_a_result(answer: str, question: str, results: Sequence[Result]) -> None:
    """An answer that comes with calculations must give one of their results, if it gives any figure of its own."""
    given = [*numbers(question), *(number for result in results for number in numbers(result.expression))]
    own = [stated for stated in _stated(answer) if stated not in map(abs, given)]
    if results and own and not any(_is_result(stated, results) for stated in _stated(answer)):
        raise UnsoundError("the answer gives none of the calculations' results")


def operands_in(question: str, cited: Cited) -> list[Decimal]:
    """The numbers that a calculation may use."""
    return [
        *numbers(question),
        *(number for entry, item in cited for number in (*_noted(entry, item), *values_in(item))),
    ]


def unprinted_names(claim: str, question: str, items: Sequence[Item]) -> list[str]:
    """The capitalised words that are in neither the sources nor the question. One that starts a sentence is no name."""
    known = stems(" ".join([question, "yes not none", *(f"{item.source} {item.text}" for item in items)]))
    is_phrase = len(claim.split()) <= 4
    return [
        word[0]
        for word in _CAPITALISED.finditer(claim)
        if word[0].istitle()
        and (re.search(r"[\w,] $", claim[: word.start()]) or (is_phrase and not word.start()))
        and not stems(word[0]) <= known
    ]


def quoted_values(evidence: Evidence, item: Item) -> list[Decimal]:
    """The values that some evidence quotes, as its source has them: a cell's depends on its column."""
    start = item.text.find(quote := evidence.quote or "")
    return values_in(item, Span(start, start + len(quote))) if quote and start >= 0 else numbers(quote)


def is_count(number: Decimal) -> bool:
    return abs(number) <= _COUNTABLE and not number % 1


def is_stated_or_counted(number: Decimal, item: Item) -> bool:
    return is_count(number) or any(restates(abs(number), abs(value)) for value in values_in(item))


def _noted(evidence: Evidence, item: Item) -> list[Decimal]:
    place = numbers(f"{evidence.source} {item.label or ''}")
    if evidence.quote is None:
        return place + numbers(evidence.finding)
    quoted, printed = quoted_values(evidence, item), {abs(value) for value in values_in(item)}
    return place + quoted + [n for n in numbers(evidence.finding) if is_count(n) or abs(n) in printed]


def _stated(claim: str) -> list[Decimal]:
    # Numbers that only order a list, and numbers in words ("one of them"), claim nothing.
    return [abs(number.value) for number in in_digits(_LIST_NUMBER.sub("", claim))]


def _is_result(stated: Decimal, results: Sequence[Result]) -> bool:
    """A ratio may be given as a percentage."""
    values = (abs(result.value) * scale for result in results for scale in (1, 100))
    return any(restates(stated, value) or stated == round(value, 8) for value in values)
