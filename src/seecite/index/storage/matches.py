"""Rows that a query found, and the exact search of vectors that are few enough to keep in memory."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from seecite.core.items import Floats, Span
from seecite.index.storage.catalogue import Selection
from seecite.index.storage.rows import matrix_of

COLUMNS = ["item_id", "span", "wordless"]


class Match(NamedTuple):
    """A row that a channel found. `span` is None for a whole item."""

    item_id: str
    span: Span | None
    score: float
    vector: Floats | None = None
    wordless: bool = False


def matches_in(table: pa.Table, scores: Floats, vectors: Floats | None = None) -> list[Match]:
    columns = (table[name].to_pylist() for name in COLUMNS)
    found = zip(*columns, scores.tolist(), [None] * len(table) if vectors is None else vectors, strict=True)
    return [Match(id_, span and Span(*span), score, vector, bool(bare)) for id_, span, bare, score, vector in found]


class HeldVectors:
    """One column's vectors, in memory. A scan of the table would read them all again for each query."""

    def __init__(self, table: pa.Table, column: str) -> None:
        self._places, self._paths = table.select(COLUMNS).combine_chunks(), table["path"].combine_chunks()
        self._matrix = matrix_of(table[column])

    def nearest(self, vector: Floats, selection: Selection, limit: int) -> list[Match]:
        rows = np.arange(len(self._matrix))
        if selection.paths is not None:
            named = pc.is_in(self._paths, pa.array(selection.paths, pa.string())).to_numpy(zero_copy_only=False)
            rows = rows[named != selection.inverted]
        # Not BLAS, whose threads would go on spinning while the next encoder needs the cores.
        scores = np.einsum("ij,j", self._matrix, vector)
        best = rows[np.argsort(-scores[rows], kind="stable")[:limit]]
        return matches_in(self._places.take(best), scores[best], self._matrix[best])
