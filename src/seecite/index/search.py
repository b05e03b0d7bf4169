"""Keyword, text-vector and picture-vector search, fused by score."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from PIL.Image import Image

from seecite.core.items import Hit, Item, Span
from seecite.core.passages import passages
from seecite.index.encoders import Encoder
from seecite.index.references import named_pages, names_a_page
from seecite.index.store import Match, Store

Key = TypeVar("Key", bound=Hashable)

_DEPTH = 300
"""Rows that each channel contributes. Deeper ones would hardly move a z-score."""
_NAMED_PAGE_BONUS = 10


@dataclass(frozen=True)
class Found:
    """A hit's whole item, with its passages from best to worst."""

    item: Item
    passages: Sequence[Span]
    score: float = 0.0

    @property
    def hit(self) -> Hit:
        return Hit(self.item.source, self.item[self.passages[0]] if self.passages else "", self.score)


@dataclass(frozen=True)
class Channel:
    """One way of ranking rows."""

    matches: Sequence[Match]
    weight: float = 1.0
    absent: float | None = None
    """The score of a row that the channel did not return. By default, the lowest that it did."""


@dataclass(frozen=True)
class Searcher:
    store: Store
    text_encoder: Encoder
    picture_encoder: Encoder

    def ranked(self, query: str, image: Image | None, paths: Collection[str] | None, k: int) -> Iterator[Found]:
        """Items from best to worst, fetched `k` at a time."""
        channels = list(self._channels(query, image, paths, max(_DEPTH, 10 * k)))
        scores = fuse([(_best_per_item(channel.matches), channel) for channel in channels])
        if scores and names_a_page(query):
            self._favour_named_pages(query, scores)
        order = sorted(scores, key=lambda item_id: (-scores[item_id], item_id))
        for start in range(0, len(order), k):
            items = self.store.items(order[start : start + k])
            for item_id in order[start : start + k]:
                if item := items.get(item_id):  # A writer may have removed it since the first query.
                    yield Found(item, _ranked_passages(item_id, item, channels), scores[item_id])

    def _favour_named_pages(self, query: str, scores: dict[str, float]) -> None:
        """Every document has a page 3. The one meant is taken to be that of the best hit."""
        leaders = self.store.items([max(scores, key=scores.__getitem__)]).values()
        items = self.store.items_of([item.source.path for item in leaders])
        pages = {item.source.page: item_id for item_id, item in items.items() if item.source.page}
        texts = {page: items[item_id].text for page, item_id in pages.items()}
        for page, certainty in named_pages(query, texts).items():
            scores[pages[page]] = scores.get(pages[page], 0.0) + _NAMED_PAGE_BONUS * certainty

    def _channels(
        self, query: str, image: Image | None, paths: Collection[str] | None, depth: int
    ) -> Iterator[Channel]:
        store = self.store
        if query:
            by_keywords = store.by_keywords(query, paths, 2 * depth)
            yield Channel([match for match in by_keywords if match.span is None], 0.5, absent=0)
            yield Channel([match for match in by_keywords if match.span is not None], 0.5, absent=0)
            yield Channel(store.by_vector("text_vector", self.text_encoder.query(query), paths, depth))
            yield Channel(store.by_vector("picture_vector", self.picture_encoder.query(query), paths, depth), 0.5)
        if image is not None:
            # A question about a photo seldom names its subject, so the photo outweighs the words.
            yield Channel(store.by_vector("picture_vector", self.picture_encoder.query(image), paths, depth), 4)


def fuse(rankings: Sequence[tuple[Mapping[Key, float], Channel]]) -> dict[Key, float]:
    """The weighted sum of each candidate's z-scores."""
    keys = list({key: None for scores, _ in rankings for key in scores})
    total = np.zeros(len(keys))
    for scores, channel in rankings:
        if scores:
            absent = min(scores.values()) if channel.absent is None else channel.absent
            values = np.array([scores.get(key, absent) for key in keys])
            total += channel.weight * (values - values.mean()) / (values.std() + 1e-9)
    return dict(zip(keys, total.tolist(), strict=True))


def _best_per_item(matches: Sequence[Match]) -> dict[str, float]:
    best: dict[str, float] = defaultdict(lambda: -np.inf)
    for match in matches:
        best[match.item_id] = max(best[match.item_id], match.score)
    return dict(best)


def _ranked_passages(item_id: str, item: Item, channels: Sequence[Channel]) -> list[Span]:
    scores = fuse(
        [
            ({match.span: match.score for match in channel.matches if match.span and match.item_id == item_id}, channel)
            for channel in channels
        ]
    )
    return sorted(scores, key=lambda span: -scores[span]) or passages(item.text)
