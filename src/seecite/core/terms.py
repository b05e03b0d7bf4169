"""Comparing texts by their words and numbers. 1,500.0 is 1500, but 1.5 is not 15 and -3 is not 3."""

import re
import unicodedata
from decimal import Decimal

from Stemmer import Stemmer

# "3,50", "0,125", "1.234,5" and "1.234.567" are written with decimal commas. "1,250" is not, and "1,2,3" is a list.
_WITH_COMMA = r"(?<!\d[.,])(?:(?:\d{1,3}(?:\.\d{3})+|\d+),\d\d?|0,\d+|\d{1,3}(?:\.\d{3}){2,})(?![.,]?\d)"
# Indian usage groups all but the last three digits in twos.
_WITH_POINT = r"(?:\d{1,3}(?:,\d\d){0,5}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+"
# A dash is a minus only where it does not join two things, as it does in "2019-2020" and "COVID-19".
_NUMBER = rf"(?:(?<![\w)%-])[-−–][$€£]?)?(?:(?P<with_comma>{_WITH_COMMA})|{_WITH_POINT})"
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
TERM = re.compile(rf"(?P<number>{_NUMBER})|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")

_NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
    )
}

_FILLER = frozenset(
    "a about after also an and any are as at be been before both but by can could did do does for from had has have "  # noqa: SIM905
    "he her his how i if in into is it its many me much my of on or our s she that the their them there these they "
    "this those to was we were what when where which who whom whose why will with would you your".split()
)


def term(found: re.Match[str]) -> str:
    """The canonical spelling of one match of TERM."""
    if found["number"]:
        written = found[0].replace(".", "").replace(",", ".") if found["with_comma"] else found[0]
        digits = re.sub("[,$€£]", "", re.sub("[−–]", "-", written))
        spelled = format(Decimal(digits), "f")
        return spelled.rstrip("0").rstrip(".") if "." in spelled else spelled
    word = unicodedata.normalize("NFKC", found[0]).casefold()
    return _NUMBER_WORDS.get(word, word)


def terms(text: str) -> list[str]:
    return [term(found) for found in TERM.finditer(text)]


def content_words(text: str) -> list[str]:
    """The terms that are not filler. The KnowledgeMap stores hashes of these, so they must stay as they are."""
    return [word for word in terms(text) if word not in _FILLER]


def stems(text: str) -> set[str]:
    """The Snowball stems of the content words, so that "directed" meets "directing"."""
    # A stemmer cannot be shared among threads, and one without a cache is quick to make.
    return set(Stemmer("english", 0).stemWords(content_words(text)))


def is_number(spelled: str) -> bool:
    return spelled[-1].isdecimal()


def is_year(spelled: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", spelled))
