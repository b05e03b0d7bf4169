"""Mending the words that the end of a line has cut in two."""

import re
from collections.abc import Iterable, Sequence

from seecite.readers.pages.geometry import Line, Word, fused

_MOST_WORDS = 200_000
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"
_HYPHENS = "-‐\xad"
# Halves of English compounds that are seldom a mere syllable.
_OPENS_COMPOUND = re.compile(r"self|well|non|half|(twen|thir|for|fif|six|seven|eigh|nine)ty|third|cross")
_ENDS_COMPOUND = re.compile(r"based|term|year|party|free|related|owned|known|specific|level|scale|up|old|quality")
_AFTER_SUSPENDED = {"and", "or", "und", "oder"}


class Spelling:
    """The words that a document has used, which show whether a hyphen at a line's end is part of the word."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def learn(self, words: Iterable[Word]) -> None:
        if len(self._seen) > _MOST_WORDS:
            self._seen.clear()
        was_cut = False
        for word in words:
            if not was_cut:
                self._seen.add(word.text.strip(_PUNCTUATION).lower())
            was_cut = word.text[-1] in _HYPHENS

    def mended(self, lines: Sequence[Line]) -> list[Line]:
        """A word that was cut stays on its first line."""
        whole: list[Line] = []
        for line in lines:
            end = whole[-1][-1] if whole else None
            if end and end.text[-1] in _HYPHENS and (text := self._joined(end.text, line[0].text)):
                whole[-1] = [*whole[-1][:-1], fused(end, line[0], text)]
                line = line[1:]
            if line:
                whole.append(line)
        return whole

    def _joined(self, start: str, rest: str) -> str | None:
        stem = start[:-1]
        if not stem or not stem[-1].isalnum() or not rest[0].isalnum():
            return None
        first, second = stem.strip(_PUNCTUATION).lower(), rest.strip(_PUNCTUATION).lower()
        if start[-1] == "\xad" or (first + second in self._seen and f"{first}-{second}" not in self._seen):
            return stem + rest
        if second in _AFTER_SUSPENDED:
            return None  # As in "short- and long-term".
        in_capitals = stem.isupper() and rest.isupper() and len(first) > 3 and len(second) > 2
        are_letters = stem[-1].isalpha() and rest[0].isalpha() and not any(map(str.isdigit, first + second))
        are_syllables = are_letters and (in_capitals or (stem[-1].islower() and rest[0].islower()))
        is_compound = (
            f"{first}-{second}" in self._seen
            or _OPENS_COMPOUND.fullmatch(first)
            or (_ENDS_COMPOUND.fullmatch(second) and len(first) > 2)
            or (min(len(first), len(second)) > 3 and first in self._seen and second in self._seen)
            or ("-" in first and first.rpartition("-")[2] in self._seen)
            or ("-" in second and second.partition("-")[0] in self._seen)
        )
        return stem + rest if are_syllables and not is_compound else start + rest
