"""Ranking items for a photo, with or without words."""

from collections.abc import Collection, Sequence

import numpy as np
from PIL.Image import Image

from seecite.core.items import Item
from seecite.index.retrieval.encoding import QueryEncoder
from seecite.index.retrieval.fusion import Channel, best_per_item, fuse, keyword_channels
from seecite.index.retrieval.phrasing import keywords, without_instructions
from seecite.index.retrieval.signals.literals import Literal
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.search_index.matches import Match
from seecite.index.storage.store import Store

_NEIGHBOURS = 10
_DISCOUNT = 0.4
_SIMILARITY_RANGE = (0.5, 0.9)
"""Roughly, the cosine of two unrelated pictures, and of two of the same thing."""


class PhotoRanking:
    """The `scores` of the items that match a photo, and the `channels` that they came from."""

    literals: Sequence[Literal] = ()

    def __init__(
        self,
        words: str,
        photo: Image,
        store: Store,
        encoder: QueryEncoder,
        catalogue: Catalogue,
        paths: Collection[str] | None,
        depth: int,
    ) -> None:
        index, selection, asked = store.search_index, catalogue.selection(paths), without_instructions(words)
        self.channels = keyword_channels(index.by_keywords(keywords(asked), paths, 2 * depth)) if words else []
        if words and selection.has_text_vectors:
            self.channels.append(Channel(index.by_vector("text_vector", encoder.for_text(asked), paths, depth)))
        pictures: list[Match] = []
        if selection.has_pictures:
            pictures, captions = (
                index.by_vector(column, encoder.of_photo(photo), paths, depth)
                for column in ("picture_vector", "caption_vector")
            )
            # A question about a photo seldom names its subject, so the photo outweighs the words.
            self.channels += [Channel(discounted(pictures, pictures), 16), Channel(discounted(captions, pictures), 10)]
        self.similarity = {match.item_id: match.score for match in pictures}
        """The photo's plain cosine with each picture."""
        # A photo is matched against pictures, but what is wanted is the text that they belong to.
        owners = {
            picture: [owner for owner in owners if paths is None or catalogue.sources[owner].path in paths]
            for picture, owners in catalogue.owners.items()
        }
        self.scores = fuse([(best_per_item(channel.matches, owners), channel) for channel in self.channels])
        self._cosines = best_per_item(pictures, owners)

    def relevance(self, item_id: str, item: Item) -> float:
        return float(np.interp(self._cosines.get(item_id, 0.0), _SIMILARITY_RANGE, (0, 1)))


def discounted(matches: Sequence[Match], pictures: Sequence[Match]) -> list[Match]:
    """What is like many of the pictures is like most photos too, and would win too often."""
    if len(pictures) <= 2 * _NEIGHBOURS or not matches:
        return list(matches)
    similarity = np.array([match.vector for match in matches]) @ np.array([match.vector for match in pictures]).T
    # The nearest is its own picture.
    crowding = np.sort(similarity)[:, -_NEIGHBOURS - 1 : -1].mean(axis=1)
    return [
        match._replace(score=match.score - _DISCOUNT * crowd) for match, crowd in zip(matches, crowding, strict=True)
    ]
