"""Boosts: points that are added to some items' fused scores."""

from collections.abc import Mapping, Sequence

import numpy as np

from seecite.core.references import named_pages, names_a_page
from seecite.index.embedding import onnx_encoders
from seecite.index.retrieval.phrasing import is_description
from seecite.index.storage import rows
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.matches import Match
from seecite.index.storage.store import Store

Scores = Mapping[str, float]

_NEIGHBOUR_SHARE = 0.1
_SIMILARITY_RANGE = {onnx_encoders.SIGLIP: (0.085, 0.12)}
"""By encoder: the cosine of words and picture below which they are unrelated, and that at which they surely match.
A blank frame reaches 0.08 with some words."""
_LOOKS_BONUS = 8
_NAMED_PAGE_BONUS = 10
_NAMED_FILES, _NAMED_ITEMS = 8, 1000
"""How many of the best files, holding how many items, are looked into for a named page."""


def added(scores: Scores, points: Scores) -> dict[str, float]:
    return {**scores, **{item_id: scores.get(item_id, 0.0) + more for item_id, more in points.items()}}


def for_neighbours(scores: Scores) -> Scores:
    """A subject often runs on into the next page."""
    return {
        item_id: _NEIGHBOUR_SHARE * max(0.0, *(scores.get(other, 0.0) for other in rows.neighbours(item_id)))
        for item_id in scores
    }


def for_looks(words: str, wordless: Sequence[Match], encoder: str, catalogue: Catalogue) -> Scores:
    """A picture without words loses in every channel but one, so it is lifted where that one is sure."""
    if encoder not in _SIMILARITY_RANGE:
        return {}
    bonus: float = _LOOKS_BONUS
    if not is_description(words):
        # What a question asks of a picture in a document is likelier to be in the text around it.
        wordless, bonus = [match for match in wordless if catalogue.stands_alone(match.item_id)], bonus / 2
    return {match.item_id: float(np.interp(match.score, _SIMILARITY_RANGE[encoder], (0, bonus))) for match in wordless}


def for_named_pages(words: str, scores: Scores, catalogue: Catalogue, store: Store) -> Scores:
    """Every document has a page 3. Those of the files that match best come first."""
    if not (scores and names_a_page(words)):
        return {}
    best: dict[str, float] = {}
    room = _NAMED_ITEMS
    for item_id in sorted(scores, key=scores.__getitem__, reverse=True):
        record = catalogue.file_of(item_id)
        if record and record.path not in best and len(best) < _NAMED_FILES and room > 0:
            best[record.path], room = max(scores[item_id], 0), room - record.items
    return {
        pages[page][0]: best[path] + _NAMED_PAGE_BONUS * certainty
        for path, pages in store.pages_of(best).items()
        for page, certainty in named_pages(words, {page: text for page, (_, text) in pages.items()}).items()
    }
