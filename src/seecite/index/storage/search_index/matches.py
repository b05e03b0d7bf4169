"""Searching the segments of one commit. The results do not depend on how the files are shared among segments."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import accumulate, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seecite.core.items import Floats, Span
from seecite.index.storage import rows
from seecite.index.storage.search_index.segment import Places, Segment, quantised
from seecite.index.storage.search_index.tokens import Ints, terms_in

_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
"""BM25's k1 and b."""
_OTHER_FORM_WEIGHT, _MOST_FORMS = 0.5, 50
_RAREST = 8.0
"""For coverage. Otherwise a word that is nowhere would outweigh the rest, and the more so the larger the library."""


class Match(NamedTuple):
    """A row that a channel found. `span` is None for a whole item."""

    item_id: str
    span: Span | None
    score: float
    vector: Floats | None = None
    wordless: bool = False
    coverage: float = 0.0
    """The share of a query's terms that it holds, in which the rare ones count most."""


class SearchIndex:
    """Some segments as one run of rows. `paths` gives the files that count by their stamps; other rows are ignored."""

    def __init__(self, segments: Iterable[Segment], paths: Mapping[str, str]) -> None:
        self._segments = list(segments)
        self._starts = list(accumulate((len(each.places.file) for each in self._segments), initial=0))
        self._numbers = {path: number for number, path in enumerate(sorted(paths.values(), key=rows.file_id))}
        self._file_ids = list(map(rows.file_id, self._numbers))
        unclaimed = {stamp: self._numbers[path] for stamp, path in paths.items()}
        numbers = (np.array([unclaimed.pop(stamp, -1) for stamp in each.stamps], np.int32) for each in self._segments)
        files = (own[each.places.file] for own, each in zip(numbers, self._segments, strict=True))
        others = (_joined(getattr(each.places, own.name) for each in self._segments) for own in fields(Places)[1:])
        self._places = Places(_joined(files), *others)
        self._live = self._places.file >= 0
        lengths = _joined(each.postings.lengths for each in self._segments)
        self._size = int(np.count_nonzero(self._live & (lengths > 0)))
        usual = max(int(lengths[self._live].sum()), 1) / max(self._size, 1)
        self._damping = (_SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / usual)).astype(np.float32)

    def by_keywords(
        self, query: str, paths: Collection[str] | None, limit: int, roots: Mapping[str, int] | None = None
    ) -> list[Match]:
        """BM25. Each word of `roots` also matches, at half its weight, with another ending after so many letters."""
        weights = defaultdict[str, float](float, Counter(terms_in(query)))
        for word, root in (roots or {}).items():
            forms = {form for each in self._segments for form in each.postings.forms(word, root)}
            for form in sorted(forms)[:_MOST_FORMS]:
                weights[form] += _OTHER_FORM_WEIGHT
        scores = np.zeros(len(self._live), np.float32)
        terms: list[tuple[Ints, float]] = []
        for weight, (holders, counts) in zip(weights.values(), self._holders(list(weights)), strict=True):
            spread = np.count_nonzero(self._live[holders])
            rarity = float(np.log1p((self._size - spread + 0.5) / (spread + 0.5)))
            scores[holders] += weight * rarity * (_SATURATION + 1) * (counts / (counts + self._damping[holders]))
            terms.append((holders, min(rarity, _RAREST) * min(weight, 1)))
        found = np.flatnonzero((scores > 0) & self._allowed(paths))
        best = found[self._best(found, scores[found], limit)]
        return self._matches(best, scores[best], coverage=_coverage(best, terms))

    def by_vector(self, column: str, vector: Floats, paths: Collection[str] | None, limit: int) -> list[Match]:
        allowed, (query, _) = self._allowed(paths), quantised(vector)
        parts = [
            (start, each.vectors[column])
            for each, start, end in zip(self._segments, self._starts, self._starts[1:], strict=False)
            if column in each.vectors and allowed[start:end].any()
        ]
        every = _joined(vectors.rows + np.intp(start) for start, vectors in parts)
        if not len(kept := np.flatnonzero(allowed[every])):
            return []
        rough = np.concatenate([vectors.scores(query) for _, vectors in parts])
        best = np.sort(kept[self._best(every[kept], rough[kept], limit)])
        firsts = np.cumsum([0, *(len(vectors.rows) for _, vectors in parts)])
        by_part = zip(parts, firsts, np.split(best, best.searchsorted(firsts[1:-1])), strict=False)
        matrix = np.concatenate([vectors.restored(own - first) for (_, vectors), first, own in by_part if len(own)])
        # Not BLAS, whose threads would go on spinning while the next encoder needs the cores.
        scores = np.einsum("ij,j", matrix, vector)
        order = self._best(every[best], scores, limit)
        return self._matches(every[best][order], scores[order], matrix[order])

    def _holders(self, terms: list[str]) -> Iterable[tuple[Ints, Ints]]:
        """For each term, the rows that hold it and how often."""
        wanted = pa.array(terms, pa.string())
        found: list[tuple[list[Ints], list[Ints]]] = [([], []) for _ in terms]
        for each, start in zip(self._segments, self._starts, strict=False):
            for at, run in each.postings.runs(wanted):
                found[at][0].append(each.postings.rows[run] + np.intp(start))
                found[at][1].append(each.postings.counts[run])
        return ((_joined(holders), _joined(counts)) for holders, counts in found)

    def _allowed(self, paths: Collection[str] | None) -> NDArray[np.bool_]:
        if paths is None:
            return self._live
        is_named = np.zeros(len(self._numbers) + 1, bool)  # The last stands for the rows that are ignored.
        is_named[[self._numbers[path] for path in paths if path in self._numbers]] = True
        return is_named[self._places.file]

    def _best(self, found: Ints, scores: Floats, limit: int) -> Ints:
        """The positions of the best of some rows, best first. Ties go by file and place."""
        least = np.partition(scores, -limit)[-limit] if len(scores) > limit else -np.inf
        near = np.flatnonzero(scores >= least)
        return near[np.lexsort((found[near], self._places.file[found[near]], -scores[near]))[:limit]]

    def _matches(
        self, found: Ints, scores: Floats, vectors: Floats | None = None, coverage: Floats | None = None
    ) -> list[Match]:
        files, items, starts, ends, bare = (getattr(self._places, own.name)[found] for own in fields(Places))
        ids = (f"{self._file_ids[file]}.{item:06}" for file, item in zip(files.tolist(), items.tolist(), strict=True))
        spans = (None if span[0] < 0 else Span(*span) for span in zip(starts.tolist(), ends.tolist(), strict=True))
        own_vectors = repeat(None) if vectors is None else vectors
        shares = repeat(0.0) if coverage is None else coverage.tolist()
        return list(map(Match, ids, spans, scores.tolist(), own_vectors, (bare > 0).tolist(), shares, strict=False))


def _coverage(found: Ints, terms: Sequence[tuple[Ints, float]]) -> Floats:
    """For some rows, the share that they hold of some terms, each given as its sorted holders and its rarity."""
    held, total = np.zeros(len(found), np.float32), sum(rarity for _, rarity in terms)
    for holders, rarity in terms:
        held[holders.searchsorted(found) < holders.searchsorted(found, "right")] += rarity / total
    return held


def _joined(arrays: Iterable[Ints]) -> Ints:
    return np.concatenate(list(arrays) or [np.zeros(0, np.int32)])
