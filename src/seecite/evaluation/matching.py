"""Whether a text says what a reference says, however its dates, amounts and punctuation are written."""

import re
from datetime import date, datetime

from seecite.core.terms import terms
from seecite.core.values import Notation, Value, value_of
from seecite.evaluation.answers import Overlap

_SHARE_OF_WORDS = 0.8
_WORDS_IN_A_VALUE = 4
_DATE_ORDERS = (Notation(day_first=True), Notation(day_first=False))
# A number's own point and sign are kept, so that 1.5 is not 15 and -3 is not 3.
_MEANINGFUL = re.compile(r"[^\W_]|(?<![^\W\d])\.(?=\d)|(?<![\w)%-])-(?=[$€£]?\.?\d)")
_LOCAL_CURRENCY = re.compile(r"^[A-Za-z]{2,3} ?(?=[\d,]+\.\d\d$)")
_CURRENCIES = {"$": "usd", "dollar": "usd", "€": "eur", "euro": "eur", "£": "gbp", "pound": "gbp"}


def says_the_same(text: str, reference: str) -> bool:
    """Two dates or amounts are compared as values, and anything else without its case, spacing and punctuation."""
    readings = [(_value(text, order), _value(reference, order)) for order in _DATE_ORDERS]
    if values := [(given, wanted) for given, wanted in readings if given and wanted]:
        return any(_equal(given, wanted) for given, wanted in values)
    return _letters(text) == _letters(reference) != ""


def holds(text: str, reference: str) -> bool:
    """Whether some run of a text's words says the same as the reference."""
    given, wanted = terms(text), terms(reference)
    if wanted and any(given[at : at + len(wanted)] == wanted for at in range(len(given))):
        return True
    words, longest = text.split(), len(reference.split()) + _WORDS_IN_A_VALUE
    runs = (" ".join(words[at : at + length]) for at in range(len(words)) for length in range(1, longest))
    return any(says_the_same(run, reference) for run in runs)


def holds_passage(text: str, passage: str) -> bool:
    """By its words, since a labelled passage may skip a sentence."""
    return Overlap.of(terms(text), terms(passage)).recall >= _SHARE_OF_WORDS


def _letters(text: str) -> str:
    return "".join(_MEANINGFUL.findall(text.casefold().replace("−", "-")))


def _value(text: str, order: Notation) -> Value | None:
    return value_of(_LOCAL_CURRENCY.sub("", text.strip().rstrip(".,;:")), order)


def _equal(given: Value, wanted: Value) -> bool:
    if isinstance(given.value, datetime) and type(wanted.value) is date:
        return given.value.date() == wanted.value
    units = {value.unit.casefold().removesuffix("s") for value in (given, wanted) if value.unit}
    return given.value == wanted.value and len({_CURRENCIES.get(unit, unit) for unit in units}) < 2
