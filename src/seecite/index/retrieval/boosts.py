"""Boosts: points that are added to some items' fused scores."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from seecite.core.references import named_pages, names_a_page
from seecite.index.retrieval.phrasing import is_description
from seecite.index.retrieval.signals import relevance
from seecite.index.retrieval.signals.literals import Literal
from seecite.index.retrieval.signals.subjects import Named
from seecite.index.storage import rows
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.search_index.matches import Match
from seecite.index.storage.store import ItemText, Store

Scores = Mapping[str, float]

_NEIGHBOUR_SHARE = 0.18
_COVERAGE_BONUS = 5
_LOOKS_BONUS = 11.5
_FILE_ODDS, _FILE_BONUS, _ONE_ITEM_SHARE = (1.0, 6.0), 9.0, 0.3
_HEADING_SHARE, _TABLE_BONUS = 0.25, 0.7
_DECISIVE_BONUS, _PHRASE_BONUS, _CODE_BONUS = 30, 12, 8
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


def for_coverage(worded: Sequence[Match], trust: float) -> Scores:
    """BM25 lets one word that is repeated make up for another that is missing. Holding them all is surer."""
    return {match.item_id: trust * _COVERAGE_BONUS * match.coverage for match in worded if match.span is None}


def for_files(named: Named, catalogue: Catalogue) -> Scores:
    """By file id, from the log odds that a query gives each path. A file that fits half as well gets far less."""
    if not (odds := named.odds):
        return {}
    best = max(odds, key=odds.__getitem__)
    most = float(np.interp(odds[best], _FILE_ODDS, (0, _FILE_BONUS)))
    if catalogue.files[best].items == 1 and not named.is_unwritten:  # Its words have already counted, as its text.
        most *= _ONE_ITEM_SHARE
    shares = ((path, math.exp((each - odds[best]) / 2)) for path, each in odds.items() if most)
    return {rows.file_id(path): most * share for path, share in shares if most * share > 0.05}


def for_headings(matches: Scores, with_tables: Collection[str]) -> Scores:
    """A table has few words to match, though it is where the figures for a year mostly are."""
    points = {item_id: _HEADING_SHARE * match for item_id, match in matches.items()}
    return added(points, dict.fromkeys(with_tables, _TABLE_BONUS))


def for_literal(literal: Literal, holders: Collection[str], words: int) -> Scores:
    """One that is half of a query's words outweighs all else. In a longer query, it counts as it is rare."""
    if 2 * literal.words >= words:
        return dict.fromkeys(holders, _DECISIVE_BONUS)
    bonus = _PHRASE_BONUS if literal.is_phrase else _CODE_BONUS
    return dict.fromkeys(holders, bonus / math.sqrt(max(len(holders), 1)))


def likeness(looks: Sequence[Match], encoder: str, catalogue: Catalogue) -> Scores:
    """How surely each picture or shot shows what some words say. A page of text is judged by its text."""
    pictures = (match for match in looks if match.wordless or catalogue.stands_alone(match.item_id))
    return {match.item_id: sure for match in pictures if (sure := relevance.of_looks(match.score, encoder))}


def for_looks(words: str, likeness: Scores, catalogue: Catalogue) -> Scores:
    """A picture without words loses in every channel but one, so it is lifted where that one is sure."""
    if is_description(words):
        return {item_id: _LOOKS_BONUS * each for item_id, each in likeness.items()}
    # What a question asks of a picture in a document is likelier to be in the text around it.
    return {item_id: _LOOKS_BONUS / 2 * each for item_id, each in likeness.items() if catalogue.stands_alone(item_id)}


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
    pages: dict[str, dict[int, ItemText]] = {path: {} for path in best}
    for item in store.texts(paths=best):
        if item.page is not None:
            pages[item.path].setdefault(item.page, item)
    return {
        own[page].id: best[path] + _NAMED_PAGE_BONUS * certainty
        for path, own in pages.items()
        for page, certainty in named_pages(words, {page: item.text for page, item in own.items()}).items()
    }
