"""How common each word is in a library, and how it is spelled there, estimated from a sample of its items."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from string import ascii_lowercase

from Stemmer import Stemmer

from seecite.core.folding import folded
from seecite.core.terms import content_words

_YEAR = r"(?:19|20)\d\d(?!\d)"
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
# "FY2020" and "2020Q4" are two words each, and "3M", "Q4" and "10-K" one. Indic vowel signs are not \w.
_WORD = re.compile(
    rf"{_LETTER}+(?:[\u0900-\u0963\u0980-\u0dff]+{_LETTER}*)*(?:(?!{_YEAR})\d+{_LETTER}*)?"
    rf"|{_YEAR}|\d+(?:-[A-Za-z]\b|{_LETTER}*)|[{_UNSPACED}]"
)
_ELISION = re.compile(r"\b(?:[cdjlmnst]|qu)['’]\w{3,}")
_ENDING = re.compile(r"(s|es|ed|ing|y|ies)?(?![a-z0-9])")
_ENGLISH = frozenset(["the", "and", "with", "from", "this", "that", "what", "which", "how", "who", "does", "did"])
_HANGUL = re.compile("[\uac00-\ud7a3]")
_DENSE = 100
_LONGEST_WORD = 26
"""The keyword index refuses to look for the near forms of a very long one."""
_SHORTEST_MISTYPED = _SHORTEST_ROOT = 5


def words_in(text: str) -> list[str]:
    """A text's words, folded."""
    return [word if word.isascii() and word.isalnum() else _plain(word) for word in _WORD.findall(text.lower())]


@lru_cache(maxsize=50_000)
def stem_of(word: str) -> str:
    """A word's English stem, or "" if it is filler."""
    # A stemmer cannot be shared among threads, and one without a cache is quick to make.
    return str(Stemmer("english", 0).stemWord(word)) if content_words(word) else ""


def slips(word: str, known: Container[str]) -> list[str]:
    """The known words that are one wrong, missing, added or swapped letter away."""
    if not _SHORTEST_MISTYPED <= len(word) <= _LONGEST_WORD or not word.isalpha():
        return []
    edits = set[str]()
    for at in range(len(word) + 1):
        start, rest = word[:at], word[at:]
        edits |= {start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:]}
        edits |= {start + letter + end for letter in ascii_lowercase for end in (rest, rest[1:])}
    return sorted(edit for edit in edits - {word} if edit in known)


class Vocabulary:
    """The words of some of each file's items."""

    def __init__(self, samples: Mapping[str, Sequence[str]]) -> None:
        self.sampled = {path: len(texts) for path, texts in samples.items()}
        """How many of each file's items were read."""
        self.by_file: dict[str, Counter[str]] = {}
        """In how many of those each word is."""
        self.counts = Counter[str]()
        self.size = sum(self.sampled.values())
        self._spellings = defaultdict[str, set[str]](set)
        self._english, self._lower_case = set[str](), Counter[str]()
        for path, texts in samples.items():
            self.by_file[path] = own = Counter(word for text in texts for word in self._learn(text))
            self.counts.update(own)
            if not _ENGLISH.isdisjoint(own):
                self._english.update(own)
        foreign = self.counts.keys() - self._english
        self._foreign_starts = {word[:_SHORTEST_ROOT] for word in foreign if len(word) >= _SHORTEST_ROOT}

    def weighed(self, query: str) -> dict[str, float]:
        """A query's words, less filler, each with its inverse document frequency."""
        words = filter(stem_of, words_in(query))
        return {word: math.log((self.size + 5) / (self.counts[word] + 1)) for word in words}

    def coverage(self, weights: Mapping[str, float], text: str, besides: Container[str]) -> float:
        """The share, by weight, of some words that a text holds in any form, or that are among those `besides`."""
        plain = folded(text)

        def is_held(word: str) -> bool:
            meant = [word] if word in self.counts else [word, *slips(word, self.counts)]
            # An English stem is its word's start, but for a last letter such as the "i" of "compani".
            stems = ((each, stem) for each in meant if (stem := stem_of(each)))
            starts = {stem if each.startswith(stem) else stem[:-1] for each, stem in stems}
            return any(_starts_a_word(start, plain) for start in starts | {word[: self._root(word)]})

        held = sum(weight for word, weight in weights.items() if word in besides or is_held(word))
        return held / sum(weights.values()) if weights else 0.0

    def forms(self, query: str) -> tuple[list[str], dict[str, int]]:
        """What the keyword index's English stems miss.

        First the library's own spellings of the query's words: with accents, with an article joined on, or without
        a slip of typing. Then the words that may have other endings, each with the length of its root.
        """
        typed = dict.fromkeys(words_in(query))
        words = [word for word in typed if word.isalpha() and stem_of(word)]
        spellings = [spelling for word in words for spelling in self._spelled(word)]
        if not _ENGLISH.isdisjoint(typed):  # Looking for other endings triples the time that keywords take.
            words = [word for word in words if not word.isascii()]
        return spellings, {word: root for word in words if (root := self._root(word))}

    def count(self, word: str, path: str) -> int:
        """How many of a file's sampled items hold a word."""
        return self.by_file[path][word] if path in self.by_file else 0

    def is_dense(self, path: str) -> bool:
        """Whether a file's items hold many different words, as pages of running text do."""
        return path in self.by_file and self.by_file[path].total() >= _DENSE * self.sampled[path]

    def is_name(self, word: str) -> bool:
        """Whether it is seldom written in lower case."""
        return len(word) > 1 and not word.isdecimal() and 3 * self._lower_case[word] <= self.counts[word]

    def _root(self, word: str) -> int | None:
        """All but the last two letters, unless the word is short or seems to be English."""
        if not word.isalpha() or len(word) > _LONGEST_WORD:
            return None
        if word.isascii() and (word in self._english or word[:_SHORTEST_ROOT] not in self._foreign_starts):
            return None
        if _HANGUL.match(word):  # A letter is a syllable, and a particle is one or two.
            return max(len(word) - 1, 2) if len(word) > 1 else None
        return max(len(word) - 2, _SHORTEST_ROOT - (not word.isascii())) if len(word) >= 4 else None

    def _spelled(self, word: str) -> list[str]:
        if word in self.counts:
            return sorted(self._spellings.get(word, set()) - {word})
        # A word too rare for the sample is given again, since BM25 counts the rarest words for too little.
        return [word, *sorted(slips(word, self.counts), key=lambda other: -self.counts[other])[:1]]

    def _learn(self, text: str) -> set[str]:
        written = set(_WORD.findall(text))
        self._lower_case.update(filter(str.islower, written))
        words = set(map(str.lower, written))
        for word in [word for word in words if not (word.isascii() and word.isalnum())]:
            words.remove(word)
            words.add(plain := _plain(word))
            self._spellings[plain].add(word)
        if not text.isascii():
            for joined in _ELISION.findall(text.lower()):
                self._spellings[folded(joined).partition("'")[2]].add(joined)
        return words


def _plain(word: str) -> str:
    return folded(word).replace("-", "")


def _starts_a_word(start: str, text: str) -> bool:
    """A short one must be the whole word, or its plural."""
    if not start.isascii():
        return start in text
    at = text.find(start)
    while at >= 0:
        is_first = not (at and text[at - 1].isascii() and text[at - 1].isalpha() and start[0].isalpha())
        if is_first and (len(start) > 3 or _ENDING.match(text, at + len(start))):
            return True
        at = text.find(start, at + 1)
    return False
