"""Keyword, text-vector and picture-vector search, fused by score."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from seecite.core.items import Floats, Item, Span
from seecite.core.passages import passages
from seecite.core.retrieval import Query, RetrievedItem
from seecite.core.terms import stems
from seecite.index.embedding.encoders import Encoder
from seecite.index.knowledge_map.units import current_map
from seecite.index.retrieval import boosts
from seecite.index.retrieval.photos import discounted, photo_vector
from seecite.index.retrieval.phrasing import keywords, without_instructions
from seecite.index.storage.catalogue import Catalogue, Selection
from seecite.index.storage.matches import Match
from seecite.index.storage.store import Store

_DEPTH = 300
"""Rows that each channel contributes. Deeper ones would hardly move a z-score."""
_LARGE_DEPTH, _LARGE_ITEMS = 100, 10_000
"""In a library of so many items, each row is a read of its own from disk."""
_ROUTED_BONUS = 0.3
_RELATED = 2
_HELPERS = ThreadPoolExecutor(thread_name_prefix="search")


@dataclass(frozen=True)
class Channel:
    """One way of ranking rows."""

    matches: Sequence[Match]
    weight: float = 1.0
    absent: float | None = None
    """The score of a row that the channel did not return. By default, the lowest that it did."""
    similarity: Mapping[str, float] = field(default_factory=dict)
    """For a photo, its plain cosine with each picture."""


@dataclass(frozen=True)
class Searcher:
    """Ranks a store's items. One is made for each scope."""

    store: Store
    text_encoder: Encoder
    picture_encoder: Encoder
    _vectors: dict[tuple[str, object], tuple[Query, Floats]] = field(default_factory=dict)
    """Kept so that routing and searching encode a query once. Holding the query keeps its photo's id unique."""

    def ranked(
        self, query: Query, catalogue: Catalogue, paths: Collection[str] | None, k: int
    ) -> Iterator[RetrievedItem]:
        """Items from best to worst, fetched `k` at a time."""
        depth = _DEPTH if catalogue.item_count < _LARGE_ITEMS else _LARGE_DEPTH
        named = dict(self._channels(query, catalogue.selection(paths), max(depth, 10 * k)))
        channels = list(named.values())
        similarity = {item_id: cosine for channel in channels for item_id, cosine in channel.similarity.items()}
        # A photo is matched against pictures, but what is wanted is the text that they belong to.
        owners = _owners_among(catalogue, paths) if query.photo else {}
        scores = fuse([(_best_per_item(c.matches, owners), c) for c in channels])
        if query.photo is None:
            scores = boosts.added(scores, boosts.for_neighbours(scores))
        if "looks" in named and query.words:
            worded = {match.item_id for match in named["item keywords"].matches}
            bare = [match for match in named["looks"].matches if match.wordless and match.item_id not in worded]
            scores = boosts.added(scores, boosts.for_looks(query.words, bare, self.picture_encoder.name, catalogue))
        scores = boosts.added(scores, boosts.for_named_pages(query.words, scores, catalogue, self.store))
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
                id_: RetrievedItem(item, _ranked_passages(id_, item, channels, query)) for id_, item in items.items()
            }
            # A writer may have removed an item since the first query.
            for item_id in (item_id for item_id in related if item_id in found and item_id not in given):
                others = [found[other] for other in related[item_id] if other in found]
                given.update(related[item_id] if item_id in catalogue.pictures else ())
                alike = similarity.get(related[item_id][0], 0.0) if item_id in catalogue.pictures else 0.0
                yield replace(found[item_id], score=scores[item_id], related=others, similarity=alike)

    def vector(self, query: Query, space: str) -> Floats | None:
        """The query's `words` or `photo` for the picture encoder, or its `text` for the text encoder."""
        encoder = self.text_encoder if space == "text" else self.picture_encoder
        key = space, id(query.photo) if space == "photo" else query.words
        if key not in self._vectors:
            if space == "photo" and query.photo:
                self._vectors[key] = query, photo_vector(encoder, query.photo)
            elif space != "photo" and query.words:
                self._vectors[key] = query, encoder.query(without_instructions(query.words))
            else:
                return None
        return self._vectors[key][1]

    def _routed(self, query: Query, item_ids: Iterable[str]) -> list[str]:
        """The items in the query's topics. One that is too new to have a topic may belong to them."""
        if query.topics is None:
            return []
        unit_of = current_map(self.store.location).unit_of
        return [item_id for item_id in item_ids if item_id not in unit_of or unit_of[item_id] in query.topics]

    def _channels(self, query: Query, selection: Selection, depth: int) -> Iterator[tuple[str, Channel]]:
        def nearest(column: str, space: str) -> list[Match]:
            vector = self.vector(query, space)
            return [] if vector is None else self.store.by_vector(column, vector, selection, depth, space == "photo")

        # The picture encoder reads words slowly, so it starts first and works meanwhile.
        looks = (
            _HELPERS.submit(nearest, "picture_vector", "words") if selection.has_pictures and not query.photo else None
        )
        if query.words:
            by_keywords = self.store.by_keywords(keywords(without_instructions(query.words)), selection, 2 * depth)
            yield "item keywords", Channel([match for match in by_keywords if match.span is None], 0.5, absent=0)
            yield "passage keywords", Channel([match for match in by_keywords if match.span], 0.5, absent=0)
        if selection.has_text_vectors:
            yield "meaning", Channel(nearest("text_vector", "text"))
        if looks:
            yield "looks", Channel(looks.result(), 0.5)
        elif selection.has_pictures:
            # A question about a photo seldom names its subject, so the photo outweighs the words.
            pictures = nearest("picture_vector", "photo")
            yield (
                "photo",
                Channel(discounted(pictures, pictures), 16, similarity={m.item_id: m.score for m in pictures}),
            )
            yield "captions", Channel(discounted(nearest("caption_vector", "photo"), pictures), 10)


def fuse[Key: Hashable](rankings: Sequence[tuple[Mapping[Key, float], Channel]]) -> dict[Key, float]:
    """The weighted sum of each candidate's z-scores."""
    keys = list({key: None for scores, _ in rankings for key in scores})
    total = np.zeros(len(keys))
    for scores, channel in rankings:
        if scores:
            absent = min(scores.values()) if channel.absent is None else channel.absent
            values = np.array([scores.get(key, absent) for key in keys])
            total += channel.weight * (values - values.mean()) / (values.std() + 1e-9)
    return dict(zip(keys, total.tolist(), strict=True))


def _owners_among(catalogue: Catalogue, paths: Collection[str] | None) -> dict[str, list[str]]:
    return {
        picture: [owner for owner in owners if paths is None or catalogue.sources[owner].path in paths]
        for picture, owners in catalogue.owners.items()
    }


def _best_per_item(matches: Sequence[Match], owners: Mapping[str, Sequence[str]]) -> dict[str, float]:
    best: dict[str, float] = defaultdict(lambda: -np.inf)
    for match in matches:
        for item_id in owners.get(match.item_id) or [match.item_id]:
            best[item_id] = max(best[item_id], match.score)
    return dict(best)


def _related(item_id: str, catalogue: Catalogue, scores: Mapping[str, float]) -> list[str]:
    linked = catalogue.pictures.get(item_id) or catalogue.owners.get(item_id, [])
    return sorted(linked, key=lambda other: -scores.get(other, -np.inf))[:_RELATED]


def _ranked_passages(item_id: str, item: Item, channels: Sequence[Channel], query: Query) -> list[Span]:
    scores = fuse(
        [
            ({match.span: match.score for match in channel.matches if match.span and match.item_id == item_id}, channel)
            for channel in channels
        ]
    )
    if scores or item.visual:
        return sorted(scores, key=lambda span: -scores[span]) or passages(item.text)
    # The far end of a long sheet or log has no passages in the table.
    wanted = stems(query.words)
    return sorted(passages(item.text), key=lambda span: -len(wanted & stems(item[span])))
