"""Choosing the few phrases that describe a group of items, with no model."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from seecite.core.blocks import Heading
from seecite.core.items import Item
from seecite.core.terms import content_words, stems
from seecite.index.knowledge_map.units import KnowledgeMap, hashed_words

_PHRASES, _CANDIDATES, _LETTERS = 7, 120, 2000
_LEAST_SHARE = 0.15
"""Of the items that must hold a phrase, for it to describe the group and not one of them."""
_IN_HEADING, _IN_TITLE = 3, 4
"""What a phrase weighs where a writer put it to say what follows, against 1 in the text."""
_RUN_OF_WORDS = re.compile(r"(?<![.@/])\b[^\W\d_]{2,}(?: [^\W\d_]{2,})*\b")


def key_phrases(items: Sequence[Item], titles: Mapping[str, str], library: KnowledgeMap) -> list[str]:
    """The words and pairs of words that are common in some items and rare in the library, best first.

    `titles`, by path, are those of the files that belong to the group as a whole.
    """
    holders, weights = Counter[str](), defaultdict[str, float](float)
    spellings = defaultdict[str, Counter[str]](Counter)
    for item in items:
        heaviest = defaultdict[str, float](float)
        for text, weight in _weighted_parts(item, titles.get(item.source.path, "")):
            for phrase in _candidates(text):
                spellings[phrase.lower()][phrase] += 1
                heaviest[phrase.lower()] = max(heaviest[phrase.lower()], weight)
        holders.update(heaviest.keys())
        for phrase, weight in heaviest.items():
            weights[phrase] += weight
    least = max(min(2, len(items)), _LEAST_SHARE * len(items))
    common = [phrase for phrase, count in holders.most_common(_CANDIDATES) if count >= least]
    rarity = _rarities({word for phrase in common for word in phrase.split()}, library)

    def score(phrase: str) -> float:
        words, repeats = phrase.split(), spellings[phrase].total() / holders[phrase]
        specificity = sum(rarity[word] for word in words) / math.pow(len(words), 0.4)
        return weights[phrase] * math.sqrt(1 + math.log(repeats)) * specificity

    chosen: list[str] = []
    for phrase in sorted(common, key=score, reverse=True):
        if len(chosen) < _PHRASES and not stems(phrase) & stems(" ".join(chosen)):
            chosen.append(phrase if phrase in spellings[phrase] else spellings[phrase].most_common(1)[0][0])
    return chosen


def _weighted_parts(item: Item, title: str) -> Iterator[tuple[str, float]]:
    yield item.text[:_LETTERS], 1
    yield from ((block.text, _IN_HEADING) for block in item.blocks if isinstance(block, Heading))
    yield re.sub(r"[_-]", " ", title), _IN_TITLE


def _candidates(text: str) -> Iterator[str]:
    for run in _RUN_OF_WORDS.findall(text):
        words = [word if _is_content(word) else "" for word in run.split()]
        yield from filter(None, words)
        yield from (f"{first} {second}" for first, second in pairwise(words) if first and second)


@lru_cache(maxsize=50_000)
def _is_content(word: str) -> bool:
    return 2 < len(word) < 25 and content_words(word) == [word.casefold()]


def _rarities(words: set[str], library: KnowledgeMap) -> dict[str, float]:
    """Each word's inverse document frequency."""
    hashes = np.array([hashed_words(word)[0] for word in words], np.uint32)
    holders = library.holders(hashes).sum(axis=0)
    items = sum(len(unit.members) for unit in library.units)
    return dict(zip(words, np.log((items + 1) / np.maximum(holders, 1)).tolist(), strict=True))
