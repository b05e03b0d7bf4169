"""Finding the rows in which a table prints its own totals, which a sum would count twice."""

import re
from collections import deque
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from seecite.index.tables.cells import Array

_WORDS = (
    "(grand |sub[- ]?|sous-)?(totals?|totale|totaal|totalt|totaux)|sum|summa|(gesamt|zwischen)?summe|(ins)?gesamt|razem"
)
_UNSPACED = "итого|всего|[合小総总][計计]|합계|소계"
_LABEL = rf"^(({_WORDS})\b|{_UNSPACED})|\b({_WORDS})\W*$"
_BARE_LABEL = re.compile(rf"(?i)({_WORDS}|{_UNSPACED})\W*")
_NESTED_TOTALS = 30
_FEW_CELLS = 200


def total_labels(texts: Array) -> Array:
    """Which may be a total's label. "Total assets" is one, but "Total Recall" need not be."""
    # Arrow compiles a pattern at every call, which takes longer than reading a small table.
    if len(texts) < _FEW_CELLS:
        return pa.array([bool(re.search(_LABEL, text, re.IGNORECASE)) for text in texts.to_pylist()], pa.bool_())
    return pc.match_substring_regex(texts, _LABEL, ignore_case=True)


class TotalFinder:
    """Given a table's batches in order. A total has a total's label, and figures that add up the rows above it."""

    def __init__(self, rows: int) -> None:
        self._rows = rows
        self._seen = self._counted = 0
        self._sums: NDArray[np.float64] = np.zeros(1)
        self._largest: NDArray[np.float64] = np.zeros(1)
        # Where a sum may start: at the top, or after a total. Each is the rows counted and their sums until then.
        self._starts: deque[tuple[int, NDArray[np.float64]]] = deque(maxlen=_NESTED_TOTALS)
        self.doubtful = 0
        """How many rows are labelled "Total" and no more, and yet are taken as data."""

    def flags(self, shown: Sequence[Array], typed: Sequence[Array]) -> NDArray[np.bool_]:
        """Which rows of a batch are totals, from each column's cells as shown and as typed."""
        flags = np.zeros(len(shown[0]), bool)
        numeric = [at for at, array in enumerate(typed) if _is_numeric(array.type)]
        if not numeric:
            return flags
        figures = np.column_stack([typed[at].cast(pa.float64(), safe=False).fill_null(0) for at in numeric])
        labelled = np.any([total_labels(texts) for texts in shown], axis=0)
        others = [texts for at, texts in enumerate(shown) if at not in numeric]
        # A record has a value in each of these columns, such as its date.
        required = [array for array in typed if not _is_numeric(array.type) and array.null_count <= labelled.sum()]
        last = self._rows - self._seen - 1
        if last < len(flags) and self._rows > 2 and others:
            labelled[last] |= not any(texts[last].as_py() for texts in others)
        done = 0
        for at in map(int, np.flatnonzero(labelled)):
            self._count(figures[done:at])
            done = at
            labels = [text for texts in shown if re.search(r"^[^\d=]*[^\W\d]", text := texts[at].as_py())]
            is_bare = bool(labels) and bool(_BARE_LABEL.fullmatch(labels[0]))
            has_gaps = not all(array[at].is_valid for array in required)
            if self._adds_up(figures[at], is_bare, fewest=1 if labels else 2) or (
                is_bare and (has_gaps or self._is_largest(figures, at, at == last))
            ):
                flags[at], done = True, at + 1
                self._starts.append((self._counted, self._sums))
            else:
                self.doubtful += is_bare
        self._count(figures[done:])
        self._seen += len(flags)
        return flags

    def _count(self, figures: NDArray[np.float64]) -> None:
        self._counted += len(figures)
        self._sums = self._sums + figures.sum(axis=0)
        self._largest = np.maximum(self._largest, figures.max(axis=0, initial=0))

    def _adds_up(self, row: NDArray[np.float64], is_bare: bool, fewest: int) -> bool:
        """Whether most of its figures are sums of a run of rows that ends here, give or take rounding."""
        given = row != 0
        for counted, sums in [(0, np.zeros(1)), *self._starts]:
            agree = given & (np.abs(self._sums - sums - row) <= np.abs(row) * 0.002)
            if self._counted - counted >= fewest and 2 * agree.sum() + is_bare > max(given.sum(), 1):
                return True
        return False

    def _is_largest(self, figures: NDArray[np.float64], at: int, is_last: bool) -> bool:
        """Whether it is the first or last row and outweighs every other, as a stale total or one at the top does."""
        row = figures[at]
        largest = figures[1:].max(axis=0, initial=0) if self._seen + at == 0 else self._largest
        is_largest = 2 * ((row != 0) & (row > largest)).sum() >= (row != 0).sum()
        return bool(is_largest) and (is_last or self._seen + at == 0)


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_floating(kind))
