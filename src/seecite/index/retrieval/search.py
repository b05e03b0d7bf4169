"""Searching: ranking items for words or a photo, and fetching the best with their passages."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from seecite.core.folding import folded
from seecite.core.items import Floats, Item, Span
from seecite.core.passages import passages
from seecite.core.retrieval import Query, RetrievedItem
from seecite.core.terms import stems
from seecite.index.embedding.encoders import Encoder
from seecite.index.knowledge_map.units import current_map
from seecite.index.retrieval import boosts
from seecite.index.retrieval.encoding import QueryEncoder
from seecite.index.retrieval.fusion import fuse
from seecite.index.retrieval.photos import PhotoRanking
from seecite.index.retrieval.phrasing import without_instructions
from seecite.index.retrieval.words import WordRanking
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.store import Store

_DEPTH = 300
"""Rows that each channel contributes. Deeper ones would hardly move a z-score."""
_LARGE_DEPTH, _LARGE_ITEMS = 100, 10_000
"""In a library of so many items, each row is a read of its own from disk."""
_ROWS_AN_ITEM = 8
_ROUTED_BONUS = 0.3
_RELATED = 2
_NAMED_PAGE_RELEVANCE = 0.5


class Searcher:
    """Ranks a store's items. One is made for each scope."""

    def __init__(self, store: Store, text_encoder: Encoder, picture_encoder: Encoder) -> None:
        self.store, self.text_encoder, self.picture_encoder = store, text_encoder, picture_encoder
        self._encoder = QueryEncoder(text_encoder, picture_encoder)

    def ranked(
        self, query: Query, catalogue: Catalogue, paths: Collection[str] | None, k: int
    ) -> Iterator[RetrievedItem]:
        """Items from best to worst, fetched `k` at a time."""
        depth = max(_DEPTH if catalogue.item_count < _LARGE_ITEMS else _LARGE_DEPTH, 10 * k)
        if query.hard_filter:
            paths, depth = self._around_topics(query, catalogue, paths, depth)
        ranking: WordRanking | PhotoRanking
        if query.photo:
            ranking = PhotoRanking(query.words, query.photo, self.store, self._encoder, catalogue, paths, depth)
        elif query.words:
            ranking = WordRanking(query.words, self.store, self._encoder, catalogue, paths, depth)
        else:
            return
        similarity = ranking.similarity if isinstance(ranking, PhotoRanking) else {}
        named = boosts.for_named_pages(query.words, ranking.scores, catalogue, self.store)
        scores = boosts.added(ranking.scores, named)
        if routed := {item_id: scores[item_id] + _ROUTED_BONUS for item_id in self._routed(query, scores)}:
            scores = routed if query.hard_filter else scores | routed
        order = sorted(scores, key=lambda item_id: (-round(scores[item_id], 6), item_id))
        given: set[str] = set()
        for start in range(0, len(order), k):
            related = {
                item_id: _related(item_id, catalogue, similarity or scores) for item_id in order[start : start + k]
            }
            items = self.store.items({*related, *(other for others in related.values() for other in others)})
            found = {
                id_: RetrievedItem(item, _ranked_passages(id_, item, ranking, query)) for id_, item in items.items()
            }
            # A writer may have removed an item since the first query.
            for item_id in (item_id for item_id in related if item_id in found and item_id not in given):
                others = [found[other] for other in related[item_id] if other in found]
                given.update(related[item_id] if item_id in catalogue.pictures else ())
                alike = similarity.get(related[item_id][0], 0.0) if item_id in catalogue.pictures else 0.0
                relevance = max(ranking.relevance(item_id, items[item_id]), _NAMED_PAGE_RELEVANCE * (item_id in named))
                yield replace(
                    found[item_id], score=scores[item_id], relevance=relevance, related=others, similarity=alike
                )

    def vector(self, query: Query, space: str) -> Floats | None:
        """The query's `photo` for the picture encoder, or its `text` for the text encoder."""
        if space == "photo":
            return self._encoder.of_photo(query.photo) if query.photo else None
        return self._encoder.for_text(without_instructions(query.words)) if query.words else None

    def _around_topics(
        self, query: Query, catalogue: Catalogue, paths: Collection[str] | None, depth: int
    ) -> tuple[Collection[str] | None, int]:
        """The files that the query's topics lie in, and a depth at which their other items crowd out none."""
        inside = [catalogue.sources[item_id].path for item_id in self._routed(query, catalogue.sources)]
        if not (files := set(inside) if paths is None else set(inside).intersection(paths)):
            return paths, depth
        others = sum(catalogue.files[path].items for path in files) - sum(path in files for path in inside)
        return files, depth + _ROWS_AN_ITEM * others

    def _routed(self, query: Query, item_ids: Iterable[str]) -> list[str]:
        """The items in the query's topics. One that is too new to have a topic may belong to them."""
        if query.topics is None:
            return []
        unit_of = current_map(self.store.location).unit_of
        return [item_id for item_id in item_ids if item_id not in unit_of or unit_of[item_id] in query.topics]


def _related(item_id: str, catalogue: Catalogue, scores: Mapping[str, float]) -> list[str]:
    linked = catalogue.pictures.get(item_id) or catalogue.owners.get(item_id, [])
    return sorted(linked, key=lambda other: -scores.get(other, -np.inf))[:_RELATED]


def _ranked_passages(item_id: str, item: Item, ranking: WordRanking | PhotoRanking, query: Query) -> list[Span]:
    own = [([match for match in each.matches if match.item_id == item_id], each) for each in ranking.channels]
    scores = fuse([({match.span: match.score for match in matches if match.span}, each) for matches, each in own])
    if scores or item.visual:
        ranked = sorted(scores, key=lambda span: -scores[span]) or passages(item.text)
    else:
        # The far end of a long sheet or log has no passages in the table.
        wanted = stems(query.words)
        ranked = sorted(passages(item.text), key=lambda span: -len(wanted & stems(item[span])))

    def lacks_literals(span: Span) -> bool:
        return not any(literal.pattern.search(folded(item[span])) for literal in ranking.literals)

    if ranking.literals and all(map(lacks_literals, ranked)):
        ranked += [span for span in passages(item.text) if not lacks_literals(span)][:1]
    return sorted(ranked, key=lacks_literals)
