"""Folding text so that it compares equal whatever its case, accents and typographic marks."""

import re
import unicodedata
from functools import cache

import numpy as np

from seecite.core.source import Span

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# Marks that are accents, or that Arabic and Hebrew usually leave out. In other scripts they are vowels.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u00ad\u200b-\u200f\u2060\ufeff]"
)
_AS_TYPED = str.maketrans("‘’‚“”„‐‑‒–—−øłđıħ", "'''\"\"\"------oldih")


def folded(text: str) -> str:
    return (text if text.isascii() else _NOT_ASCII.sub(lambda letter: _folded(letter[0]), text)).lower()


class FoldedText:
    """A text, folded, with the way back to its own offsets."""

    def __init__(self, original: str) -> None:
        self.text = folded(original)
        lengths = {letter.start(): len(_folded(letter[0])) for letter in _NOT_ASCII.finditer(original)}
        counts = np.ones(len(original), int)
        counts[list(lengths)] = list(lengths.values())
        self._origins = np.repeat(np.arange(len(original)), counts)

    def original(self, start: int, end: int) -> Span:
        return Span(int(self._origins[start]), int(self._origins[end - 1]) + 1)


@cache
def _folded(letter: str) -> str:
    # "10²" is not "102".
    is_figure = unicodedata.decomposition(letter).startswith(("<super>", "<sub>", "<fraction>"))
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFD" if is_figure else "NFKD", letter).casefold())
    return unicodedata.normalize("NFC", bare).translate(_AS_TYPED)
