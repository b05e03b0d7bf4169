"""The firm and the address at the top of a bill or a letter, by classifying its first lines."""

import re
from itertools import islice, takewhile
from typing import NamedTuple

from seecite.agent.understanding import classifiers
from seecite.core.items import Item, Span

_LINES = 14
_LIKELY, _POSSIBLE = 0.5, 0.12
# A line, or a cell of one. A phone number that shares a line with the address stands apart from it.
_PHONE = r"\b(?:Te[l1]|Phone|Fax)\b"
_PART = re.compile(rf"{_PHONE}[^\n|]*|[^\s|](?:(?!{_PHONE})[^\n|])*", re.I)
# Marks of OCR's slips: a sign or a zero inside a word, or a name whose start is lost.
_MISREAD = re.compile(r"[A-Z][:_!0][A-Z]|[a-z][_!0][a-z]|^[^\w#(]|^[a-z]{1,2},")
# The letterhead ends at a label with a name after it, such as "Customer: Birch & Co".
_ADDRESSEE = re.compile(r"(?!from|add|web|e-?mail)[a-z ]{2,12}: [a-z]{2}[^\d@]{8}", re.I)
# What is printed beside a firm's name: a till's number, its registration number, or the title of the form.
_BESIDE_A_NAME = re.compile(
    r"(?:#\d+ |(?P<from>.{0,16}\bfrom:? )|(?:tax )?(?:invoice|receipt) (?=\S+ ))?(?P<name>.+?)"
    r"(?:(?(from), \d.*|(?!))| ?[(<][^()]*\d{4}[^()]*[)>]?,?| \w*\d\w*-[A-Z](?: \(\w+\))?"
    r"|(?: tax| your)? (?:invoice|receipt|bill|statement))?",
    re.I,
)
_LONGEST_TAIL = 3
"""Words. A line of so few under a name, such as "Trading Pte Ltd", is the end of that name."""


class _Line(NamedTuple):
    span: Span
    classes: dict[str, float]

    @property
    def firm(self) -> float:
        return self.classes["company"] + self.classes["shop"]

    @property
    def is_vague(self) -> bool:
        return self.classes["contact"] < _POSSIBLE and self.classes["company"] < _LIKELY


def issuer(item: Item) -> tuple[Span, float] | None:
    """A legal name above the address, or else the first name of any kind. A customer is named further down."""
    lines = _lines(item)
    above = lines[: _street(item, lines) or None]
    legal = [line for line in above if line.classes["company"] > _LIKELY]
    named = legal or [line for line in above if line.firm > _LIKELY]
    best = max(named, key=lambda line: line.firm - 0.1 * lines.index(line), default=None)
    if best is None:
        return None
    span, before = best.span, lines[: lines.index(best)][-1:]
    if before and before[0].firm > _LIKELY and before[0] not in legal and len(item[span].split()) <= _LONGEST_TAIL:
        span = Span(before[0].span.start, span.end)
    return _unless_misread(item, span, best.firm)


def address(item: Item) -> tuple[Span, float] | None:
    """The first line that is plainly one, with those after it that are more like that than like anything definite."""
    lines = _lines(item)
    if (first := _street(item, lines)) is None:
        return None

    def belongs(at: int) -> bool:
        own = lines[at].classes if at < len(lines) else {"address": 0.0}
        return own["address"] > max(_POSSIBLE, *(own.get(name, 0) for name in ("contact", "title", "company")))

    last = first
    while belongs(last + 1) or (belongs(last + 2) and lines[last + 1].is_vague and _runs_on(item, lines[last])):
        last += 1
    # A building's name has no number, but its line ends in a comma.
    first -= first > 0 and lines[first - 1].is_vague and item[lines[first - 1].span].endswith(",")
    span = Span(lines[first].span.start, lines[last].span.end)
    return _unless_misread(item, span, max(line.classes["address"] for line in lines[first : last + 1]))


def _street(item: Item, lines: list[_Line]) -> int | None:
    """Which line is the first of an address with a number in it. "Site: 12" has a label, and is not."""
    plain = (at for at, line in enumerate(lines) if line.classes["address"] > _LIKELY)
    return next((at for at in plain if re.fullmatch(r"(?![A-Za-z]{3,} ?: ?\d+$).*\d.*", item[lines[at].span])), None)


def _unless_misread(item: Item, span: Span, probability: float) -> tuple[Span, float] | None:
    return None if item.visual and _MISREAD.search(item[span]) else (span, probability)


def _runs_on(item: Item, line: _Line) -> bool:
    """Whether an address is unfinished at this line: it has had no postcode."""
    return not re.search(r"\d{4}|\d[A-Z]{2}\b", item[line.span])


def _lines(item: Item) -> list[_Line]:
    lines = []
    for part in takewhile(lambda part: not _ADDRESSEE.match(part[0]), islice(_PART.finditer(item.text), _LINES)):
        name = _BESIDE_A_NAME.fullmatch(part[0].rstrip()[:200])
        start, end = name.span("name") if name else (0, len(part[0]))
        span = Span(part.start() + start, part.start() + end)
        lines.append(_Line(span, classifiers.of_text("line", item[span])))
    return lines
