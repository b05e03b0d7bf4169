"""Reading the values that nearly every invoice, bill and receipt has, by their labels and their layout."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from seecite.agent.grounding.numbers import overlap
from seecite.agent.grounding.quotes import quoted
from seecite.agent.profiles.guided.methods import letterheads
from seecite.agent.trace import Evidence
from seecite.agent.understanding import classifiers
from seecite.core.blocks import CELL_BAR, Cell, Table
from seecite.core.dates import dates_in
from seecite.core.items import Item, Span
from seecite.core.values import value_of

SURE = 0.5
_AMOUNT = re.compile(
    r"(?<![\d.,/:-])(?:[$€£¥₹] ?)?(?:\d{1,3}(?:[,.'’]\d{3})+|\d+)[.,] ?\d\d(?![\d%/]|[.,:-]\d| ?%)(?: ?€)?"
    r"|[$€£¥₹] ?\d{1,3}(?:,?\d{3})*(?![.,]?\d)"
)
_NOT_A_LETTER = re.compile(r"[\W\d_]+")
_COIN, _MOST_ROUNDING = Decimal("0.05"), Decimal("0.04")
_CLEARLY_AHEAD = 0.15
_FAR_BELOW = 100
"""No total is this many times less than the largest amount on its bill, the banknote included."""


@dataclass(frozen=True)
class FormValue:
    item: Item
    span: Span
    probability: float
    values: tuple[Decimal | date, ...] = ()
    """What it is worth. A date has two where the order of its day and month is not known."""

    @property
    def text(self) -> str:
        printed = " ".join(self.item[self.span].split())
        return re.sub(r"(?<=\d[.,]) (?=\d\d$)", "", printed) if self.values else printed.strip(" ,")

    @property
    def evidence(self) -> Evidence:
        return quoted(self.item, _line_around(self.item.text, self.span), self.text, round(self.probability, 4))


class _Amount(NamedTuple):
    item: Item
    span: Span
    value: Decimal
    classes: dict[str, float]
    """Of its label."""


def value_in(items: Sequence[Item], wanted: str) -> FormValue | None:
    """`wanted` is "issuer", "letterhead", or a class of benchmarks/examples/labels.txt. None unless it is plain."""
    if not items:
        return None
    if wanted in ("issuer", "letterhead"):
        read = (letterheads.issuer if wanted == "issuer" else letterheads.address)(items[0])
        found = read and FormValue(items[0], *read)
    else:
        found = _date(items, wanted) if wanted in ("issued", "due") else _amount(items, wanted)
    return found if found and found.probability >= SURE else None


def label_classes(label: str) -> dict[str, float]:
    words = _NOT_A_LETTER.sub(" ", label).split()[-6:]
    return classifiers.of_text("label", " ".join(words)) if words else {}


def _amount(items: Sequence[Item], wanted: str) -> FormValue | None:
    printed = [_Amount(item, span, value, label_classes(_label(item, span))) for item, span, value in _amounts(items)]
    scores = {each.value: 0.0 for each in printed}
    for each in printed:
        scores[each.value] = max(scores[each.value], each.classes.get(wanted, 0))
    if wanted == "total":
        scores = {value: score + _as_a_total(value, printed) for value, score in scores.items() if value}
    if not scores:
        return None
    best, *others = sorted(scores, key=lambda value: -scores[value])
    is_close = others and scores[best] - scores[others[0]] < _CLEARLY_AHEAD
    if is_close or (wanted == "total" and best < max(scores) / _FAR_BELOW):
        return None
    shown = max((each for each in printed if each.value == best), key=lambda each: each.classes.get(wanted, 0))
    return FormValue(shown.item, shown.span, min(scores[best], 1.0), (best,))


def _as_a_total(value: Decimal, printed: Sequence[_Amount]) -> float:
    """What a bill's own arithmetic says of an amount, since several of its labels may say "total" or be misread."""

    def labelled(name: str) -> list[Decimal]:
        return [each.value for each in printed if each.classes.get(name, 0) > SURE and each.value]

    values, totals, change = [each.value for each in printed], labelled("total"), labelled("change")
    rounded = [other for other in values if 0 < abs(other - value) <= _MOST_ROUNDING]
    is_tendered = any(value - own in values and value != own for own in change)
    signs = {
        "is what was tendered, less the change": (0.7, any(value + own in values for own in change)),
        "was paid exactly": (0.4, not change and value in labelled("tendered")),
        "is what was tendered": (-0.8, is_tendered),
        "is a sum with its tax": (
            0.3,
            not is_tendered and any(value - tax in values for tax in labelled("tax") if value > 2 * tax),
        ),
        "lacks its tax": (-0.4, any(value + tax in values for tax in labelled("tax"))),
        "is rounded further down": (-0.7, bool(value % _COIN) and any(not other % _COIN for other in rounded)),
        "is a total rounded": (0.6, not value % _COIN and any(other in totals for other in rounded)),
        "is repeated": (0.1 * min(values.count(value) - 1, 2), True),
        "is the last total": (0.1, totals[-1:] == [value]),
        "is small beside another total": (-0.5, value < max(totals, default=0) / 4),
    }
    return sum(weight for weight, holds in signs.values() if holds)


def _amounts(items: Sequence[Item]) -> Iterator[tuple[Item, Span, Decimal]]:
    for item in items:
        for found in _AMOUNT.finditer(item.text):
            read = value_of(found[0].replace(" ", ""))
            if read and isinstance(read.value, Decimal):
                yield item, Span(*found.span()), read.value


def _date(items: Sequence[Item], wanted: str) -> FormValue | None:
    printed = [(item, each) for item in items for each in dates_in(item.text)]
    # A receipt's only date needs no label to be the day that it was issued.
    is_only = wanted == "issued" and len({each.readings[0] for _, each in printed}) == 1
    found = []
    for item, each in printed:
        classes = label_classes(_label(item, each.span, nearest=True))
        unlabelled = wanted == "issued" and not _NOT_A_LETTER.sub("", _before(item.text, each.span))
        least = 0.9 if is_only and classes.get("due", 0) < SURE else SURE * unlabelled * (classes.get("due", 0) < SURE)
        found.append(FormValue(item, each.span, max(classes.get(wanted, 0), least), each.readings))
    best = max(found, key=lambda value: round(value.probability, 1), default=None)
    is_tied = best and any(each.values != best.values and each.probability == best.probability for each in found)
    return None if is_tied else best


def _label(item: Item, span: Span, nearest: bool = False) -> str:
    """The words before a value on its line. Failing those, its column's heading, or else the line above."""
    before = _before(item.text, span)
    cells = [cell for cell in before.split(CELL_BAR) if cell.strip()]
    own = (cells[-1] if cells and not dates_in(cells[-1]) else "") if nearest else before
    heading = next((cell.column_header for cell in _cells(item) if overlap(cell.span, span)), "")
    if heading and not any(map(str.isdecimal, heading)) and nearest and not own.replace(" ", "").isalpha():
        return heading
    if len(_NOT_A_LETTER.sub("", own)) > 2:
        return own
    above = _before(item.text, Span(max(span.start - len(before) - 1, 0), 0))
    return heading or ("" if _AMOUNT.search(above) else above)


def _cells(item: Item) -> Iterator[Cell]:
    return (cell for block in item.blocks if isinstance(block, Table) for cell in block.cells())


def _before(text: str, span: Span) -> str:
    return text[text.rfind("\n", 0, span.start) + 1 : span.start]


def _line_around(text: str, span: Span) -> Span:
    return Span(span.start - len(_before(text, span)), (text + "\n").index("\n", span.end))
