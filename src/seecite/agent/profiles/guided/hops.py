"""Multi-hop search for a model that cannot plan: the engine follows names from passage to passage."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from seecite.agent.actions.search import SearchAction
from seecite.agent.grounding.quotes import closest_sentence, occurrences
from seecite.core.items import short_title
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import Source
from seecite.core.terms import content_words, stems
from seecite.tools.toolbox import Toolbox

_TOP_HITS = 3
"""The hits whose names are followed."""
_WORTH_A_SECOND = 0.05
"""The share of the question that an unlinked passage must add."""
_COVERED = 0.75
_NAME = re.compile(r"\b[A-Z][\w'’-]+(?: (?:of |de |van |the )?[A-Z][\w'’-]+)*")


@dataclass(frozen=True)
class Chain:
    """Two passages that may answer the question together."""

    members: tuple[RetrievedItem, RetrievedItem]
    score: float
    is_linked: bool
    """Whether one names the other, or the question names them both."""

    @property
    def sources(self) -> frozenset[Source]:
        return frozenset(found.item.source for found in self.members)


class HopCandidates:
    """The passages found so far and those that they name, from which two-passage chains are ranked."""

    def __init__(self, question: str, tools: Toolbox) -> None:
        self._question, self._tools = question, tools
        self._pool: dict[Source, RetrievedItem] = {}
        self._found_in: dict[Source, int] = {}
        self._names: dict[Source, set[Source]] = {}
        self._asked_about: set[Source] = set()
        self._following: tuple[Source, str] | None = None
        self._fetching: Source | None = None
        self._rarity: dict[str, float] = {}
        self.chains: list[Chain] = []
        """Pairs to read, best first. Empty unless the best of them promises more than the best hit does alone."""

    def extend(self, hits: Sequence[RetrievedItem], node: int) -> None:
        """Take in a node's hits. Only the first search's scores say how well a passage fits the question."""
        if not self._pool:
            self._pool = {found.item.source: found for found in hits}
            self._asked_about = self._tools.search.titled(self._question)
            named = [source for found in hits[:_TOP_HITS] for source in self._named_by(found)]
            unseen = {*self._asked_about, *named} - self._pool.keys()
            self._add([RetrievedItem.whole(item) for item in self._tools.read.items(unseen)])
        else:
            self._add(hits)
        for found in hits:
            self._found_in.setdefault(found.item.source, node)
            if self._following and occurrences(self._following[1], found.item.text):
                self._names[self._following[0]].add(found.item.source)
        if self._fetching:
            # Even if that search missed it, it is not fetched again.
            self._found_in.setdefault(self._fetching, node)
        self._following = self._fetching = None
        pool = [found.stems for found in self._pool.values()]
        self._rarity = {
            word: math.log((len(pool) + 1) / (0.5 + sum(word in held for held in pool)))
            for word in stems(self._question)
        }
        self.chains = self._ranked()

    def _ranked(self) -> list[Chain]:
        scored = [self._scored(first, second) for first, second in combinations(self._pool.values(), 2)]
        ranked = sorted(filter(None, scored), key=lambda chain: -chain.score)
        top = next(iter(self._pool.values()), None)
        return ranked if ranked and top and (top in ranked[0].members or not top.item.visual) else []

    def search_for(self, chain: Chain) -> SearchAction | None:
        """The search that fetches a passage which so far has only been named. None if both are at hand."""
        for wanted, other in (chain.members, chain.members[::-1]):
            if wanted.item.source not in self._found_in:
                self._fetching = wanted.item.source
                parent = self._found_in.get(other.item.source, 0) if wanted.item.source not in self._asked_about else 0
                words = f"{wanted.item.title} {self._left_open_by(other)}".strip()
                return SearchAction(words, [parent], paths=(wanted.item.source.path,))
        return None

    def has(self, chain: Chain) -> bool:
        return chain.sources <= self._found_in.keys()

    def search_by_name(self) -> SearchAction | None:
        """A search for a name in the best hit, with the part of the question that it leaves open."""
        top = next(iter(self._pool.values()), None)
        if top is None or self._coverage(top) >= _COVERED:
            return None
        sentence = closest_sentence(self._question, top.item)
        names = _names_in(top.item[sentence]) if sentence else []
        if not (names := [name for name in names if not stems(name) & stems(self._question)]):
            return None
        self._following = top.item.source, names[0]
        return SearchAction(f"{names[0]} {self._left_open_by(top)}", [self._found_in[top.item.source]])

    def _add(self, others: Sequence[RetrievedItem]) -> None:
        low = min((found.score for found in self._pool.values()), default=0) - (0 if self._found_in else 2)
        for found in others:
            self._pool.setdefault(found.item.source, RetrievedItem(found.item, found.passages, low))

    def _scored(self, first: RetrievedItem, second: RetrievedItem) -> Chain | None:
        """The weights were fitted on training questions; docs/benchmarks.md says which."""
        one, other = first.item, second.item
        distinct = short_title(one.title) != short_title(other.title)
        linked = distinct and (other.source in self._named_by(first) or one.source in self._named_by(second))
        both_asked = distinct and {one.source, other.source} <= self._asked_about
        coverage = self._coverage(first, second)
        gain = coverage - max(self._coverage(first), self._coverage(second))
        if one.visual or other.visual:
            # Reading two pages as bare text gives up their pictures, which takes a better reason.
            worthwhile = (linked or both_asked) and gain >= 2 * _WORTH_A_SECOND
        else:
            worthwhile = linked or both_asked or gain >= _WORTH_A_SECOND
        score = 0.6 * first.score + 0.4 * second.score + 4 * linked + 5 * both_asked + 7 * coverage + 11 * gain
        return Chain((first, second), score, linked or both_asked) if worthwhile else None

    def _named_by(self, found: RetrievedItem) -> set[Source]:
        source = found.item.source
        if source not in self._names:
            self._names[source] = self._tools.search.titled(found.hit.text) - {source}
        return self._names[source]

    def _coverage(self, *members: RetrievedItem) -> float:
        """The share of the question's words in these passages. A word that few of the pool have counts for more."""
        rarity = self._rarity
        covered = sum(weight for word, weight in rarity.items() if any(word in found.stems for found in members))
        return covered / (sum(rarity.values()) or 1)

    def _left_open_by(self, found: RetrievedItem) -> str:
        return " ".join(word for word in content_words(self._question) if not stems(word) <= found.stems)


def _names_in(sentence: str) -> list[str]:
    """Runs of capitalised words, less a lone word that only starts the sentence."""
    return [name[0] for name in _NAME.finditer(sentence) if " " in name[0] or name.start()]


def probability_among(chains: Sequence[Chain], chosen: Sequence[Chain]) -> float:
    """How likely it is that the right chain is one of those chosen."""
    part, whole = (sum(math.exp(chain.score - chains[0].score) for chain in some) for some in (chosen, chains))
    return part / whole
