"""Joining runs of text into what a viewer shows."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from seecite.core.blocks import Field, Words

type Run = tuple[str, bool]
"""Some text, and whether it is a superscript."""

TICKED, UNTICKED = "☒", "☐"
_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\ufeff\u034f"))
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def joined(runs: Iterable[Run]) -> str:
    stretches = ((is_raised, "".join(text for text, _ in same)) for is_raised, same in groupby(runs, itemgetter(1)))
    return tidy("".join(raised(text) if is_raised else text for is_raised, text in stretches))


def raised(text: str) -> str:
    """A superscript, written so that 10⁻⁶ is not 10-6 and a footnote's 2 after 350 is not 3502."""
    if re.fullmatch(r"[-−–+0-9, ]+", text):
        return text.translate(_RAISED)
    # The ending of 1st or 2e is left as it is.
    return f"^{text}" if re.match(r"[-−–+]?(\d|[a-df-np-z]\b)", text) else text


def tidy(text: str) -> str:
    """With single spaces, no empty lines and composed accents."""
    lines = unicodedata.normalize("NFC", text.translate(_INVISIBLE)).splitlines()
    return "\n".join(" ".join(words) for line in lines if (words := line.split()))


def commented(text: str, author: str | None) -> str:
    """A comment, marked so that it is not taken for the document's own words."""
    return f"Comment by {author}: {text}" if author else f"Comment: {text}"


def notes_of(text: str) -> list[Field]:
    """A slide's speaker notes."""
    return [Field(tidy(text), Words("Notes"))] if text.strip() else []


def numeral(number: int, style: str) -> str:
    """A list's number in the style that HTML calls "1", "a", "A", "i" or "I"."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    letters = ""
    if style in "iI":
        for letter, value in _ROMAN.items():
            times, number = divmod(number, value)
            letters += letter * times
    while number:
        number, rest = divmod(number - 1, 26)
        letters = chr(ord("a") + rest) + letters
    return letters.upper() if style.isupper() else letters
