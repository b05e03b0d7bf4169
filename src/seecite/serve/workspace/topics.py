"""The map's topics as the web app shows them: named by the phrases that set them apart, with no need of a model."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from seecite.core.errors import MissingPathError
from seecite.core.paths import folder_of
from seecite.core.terms import content_words, stems
from seecite.index.knowledge_map.units import KnowledgeMap, Unit, hashed_words
from seecite.index.retrieval.scope import Scope
from seecite.readers.kinds import kind_of
from seecite.serve.workspace.folders import Tree
from seecite.serve.workspace.pages import picture_query
from seecite.serve.workspace.places import Places
from seecite.serve.workspace.results import excerpt
from seecite.tools.topics import Topics

_SAMPLE, _LETTERS = 40, 2000
_PHRASES, _IN_TITLE = 7, 3
_CANDIDATES = 120
_LEAST_SHARE = 0.15
"""Of the sampled members that must hold a phrase, for it to describe the topic and not one of them."""
_RUN_OF_WORDS = re.compile(r"\b[^\W\d_]{2,}(?: [^\W\d_]{2,})*\b")
_PLURALS = {"picture": "Pictures", "video": "Videos", "audio": "Recordings"}

_phrases_by_unit: WeakKeyDictionary[Unit, list[str]] = WeakKeyDictionary()


def topic_holding(scope: Scope, anchor: str) -> int:
    """Topics are numbered anew as a library grows, so an address names one by its most typical item."""
    if (topic := scope.map.unit_of.get(anchor)) is None:
        raise MissingPathError("That topic has gone with its files. Choose another on the map.")
    return topic


@dataclass(frozen=True)
class TopicCards:
    places: Places

    def every(self) -> list[dict[str, Any]]:
        known = self.places.scope.map
        cards = (self._card(unit) | {"position": at} for unit, at in zip(known.units, known.positions(), strict=True))
        return [card for card in cards if card["files"]]

    def one(self, topic: int) -> dict[str, Any]:
        """With its typical members."""
        scope = self.places.scope
        examples = Topics(scope).examples(topic)
        self.places.load(item.source for item in examples)
        shown = [
            {"place": self.places.unmarked(item.source), "text": excerpt(item.text)}
            | {"picture": picture_query(item.source) if item.visual else None}
            for item in examples
        ]
        return self._card(scope.map[topic]) | {"examples": shown}

    def _card(self, unit: Unit) -> dict[str, Any]:
        scope = self.places.scope
        paths = Counter(source.path for source in scope.catalogue.sources_of(unit.members))
        label, phrases = Topics(scope).labels([unit.id]).get(unit.id), self._phrases(unit)
        # A small model's title is used only for pictures, which have no words to go by.
        label = None if label and label.rough and phrases else label
        title = label.title if label else ", ".join(phrases[:_IN_TITLE]) or _kind_of_files(paths)
        return {
            "id": unit.id,
            "anchor": unit.exemplars[0],
            "title": title[:1].upper() + title[1:],
            "description": label.description if label else ", ".join(phrases[_IN_TITLE:]),
            "named_by": "model" if label else "words" if phrases else "kind",
            "origin": _origin(paths, self.places.tree),
            "items": len(unit.members),
            "files": len(paths),
        }

    def _phrases(self, unit: Unit) -> list[str]:
        scope = self.places.scope
        sample = unit.members[:: math.ceil(len(unit.members) / _SAMPLE)]
        current = [own for own in sample if (file := scope.catalogue.file_of(own)) and scope.is_current(file.path)]
        if len(current) == len(sample) and unit in _phrases_by_unit:
            return _phrases_by_unit[unit]
        texts = [item.text[:_LETTERS] for item in scope.searcher.store.texts(current)] if current else []
        phrases = key_phrases(texts, scope.map)
        if len(current) == len(sample):
            _phrases_by_unit[unit] = phrases
        return phrases


def key_phrases(texts: Sequence[str], library: KnowledgeMap) -> list[str]:
    """The words and pairs of words that are common in some texts and rare in the library, best first."""
    holders, spellings = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for text in texts:
        phrases = list(_candidates(text))
        holders.update({phrase.lower() for phrase in phrases})
        for phrase in phrases:
            spellings[phrase.lower()][phrase] += 1
    least = max(min(2, len(texts)), _LEAST_SHARE * len(texts))
    common = [phrase for phrase, count in holders.most_common(_CANDIDATES) if count >= least]
    rarity = _rarities({word for phrase in common for word in phrase.split()}, library)

    def score(phrase: str) -> float:
        words, repeats = phrase.split(), spellings[phrase].total() / holders[phrase]
        specificity = sum(rarity[word] for word in words) / math.pow(len(words), 0.4)
        return holders[phrase] * math.sqrt(1 + math.log(repeats)) * specificity

    chosen: list[str] = []
    for phrase in sorted(common, key=score, reverse=True):
        if len(chosen) < _PHRASES and not stems(phrase) & stems(" ".join(chosen)):
            chosen.append(phrase if phrase in spellings[phrase] else spellings[phrase].most_common(1)[0][0])
    return chosen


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


def _kind_of_files(paths: Counter[str]) -> str:
    kinds = Counter(kind_of(Path(path)) for path in paths)
    return _PLURALS.get(max(kinds, key=kinds.__getitem__, default=None) or "", "Miscellaneous")


def _origin(paths: Counter[str], tree: Tree) -> str:
    """The file or folder that most of a topic comes from."""
    folders = Counter[str]()
    for path, count in paths.items():
        folders[folder_of(path)] += count
    for counts in (paths, folders):
        for path, count in counts.most_common(1):
            if 2 * count > counts.total():
                return tree.name_of(path)
    return ""
