"""Comparing texts by their words and numbers. 1,500.0 is 1500, but 1.5 is not 15 and -3 is not 3."""

import re
import unicodedata
from decimal import Decimal

# A dash is a minus only where it does not join two things, as it does in "2019-2020" and "COVID-19".
_NUMBER = r"(?:(?<![\w)%-])[-−–][$€£]?)?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+)"
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
TERM = re.compile(rf"(?P<number>{_NUMBER})|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")

_NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
    )
}


def term(found: re.Match[str]) -> str:
    """The canonical spelling of one match of TERM."""
    if found["number"]:
        digits = re.sub("[,$€£]", "", re.sub("[−–]", "-", found[0]))
        spelled = format(Decimal(digits), "f")
        return spelled.rstrip("0").rstrip(".") if "." in spelled else spelled
    word = unicodedata.normalize("NFKC", found[0]).casefold()
    return _NUMBER_WORDS.get(word, word)


def terms(text: str) -> list[str]:
    return [term(found) for found in TERM.finditer(text)]


def is_number(spelled: str) -> bool:
    return spelled[-1].isdecimal()


def numbers(text: str) -> list[Decimal]:
    return [Decimal(spelled) for spelled in terms(text) if re.fullmatch(r"-?[0-9.]+", spelled)]
