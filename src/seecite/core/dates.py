"""Finding the dates in running text. What each one is worth is left to `values.py`."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from seecite.core.items import Span
from seecite.core.values import Notation, value_of

_YEAR = r"(?:(?:19|20)\d\d|\d\d(?!\d|[.,:]\d))"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
# OCR often loses the space between a year and the time that follows it.
_DATE = re.compile(
    rf"(?<![\d./-])(?=(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
    rf"|{_DAY}[-/ ]?[^\W\d]{{3,10}}\.?[-/, ]*{_YEAR}|\b[^\W\d]{{3,10}}\.? {_DAY},? \d{{4}}))"
)


class PrintedDate(NamedTuple):
    span: Span
    readings: tuple[date, ...]
    """Two where nothing shows whether the day or the month comes first."""


@lru_cache(maxsize=256)
def dates_in(text: str) -> list[PrintedDate]:
    spans = [Span(*found.span(1)) for found in _DATE.finditer(text.replace("\n", " "))]
    orders = [[_read(text[slice(*span)], day_first) for day_first in (True, False)] for span in spans]
    # One date that can be read in only one order settles the others.
    shown = {pair.index(None) for pair in orders if pair.count(None) == 1}
    found: list[PrintedDate] = []
    for span, pair in zip(spans, orders, strict=True):
        kept = [day for order, day in enumerate(pair) if day and shown != {order}]
        if kept and not (found and span.start < found[-1].span.end):
            found.append(PrintedDate(span, tuple(dict.fromkeys(kept))))
    return found


@lru_cache(maxsize=4096)
def month_named(word: str) -> int | None:
    day = _read(f"1 {word} 2000", True) if word.isalpha() else None
    return day.month if day else None


def _read(text: str, day_first: bool) -> date | None:
    read = value_of(text, Notation(day_first=day_first))
    return read.value if read and isinstance(read.value, date) else None
