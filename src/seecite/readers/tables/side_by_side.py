"""Parting tables that stand beside each other on a sheet."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise

from seecite.core.blocks import Row
from seecite.readers.tables.boundaries import cut
from seecite.readers.tables.headers import figure_columns, filled

_MOST_ROWS = 2000
_SAMPLE = 30


def grids_in(rows: Iterator[Row]) -> Iterator[Iterable[Row]]:
    """A sheet's rows as one grid, or as several where empty columns part it. A long sheet is one grid."""
    opening = list(islice(rows, _MOST_ROWS))
    if len(opening) == _MOST_ROWS:
        yield chain(opening, rows)
        return
    stacked: list[Row] = []
    for _, band in groupby(opening, lambda row: any(row.cells)):
        first, *others = _parted(list(band))
        stacked += first
        if others:
            yield stacked
            yield from others
            stacked = []
    yield stacked


def _parted(rows: Sequence[Row]) -> list[Sequence[Row]]:
    """Rows with no empty one among them, cut before each run of columns that is a table by itself."""
    used = sorted({at for row in rows for at in filled(row)})
    if not used:
        return [rows]
    starts = [used[0], *(at for before, at in pairwise(used) if at > before + 1)]
    runs = list(pairwise([*starts, used[-1] + 1]))
    cuts = [0]
    for start, end in runs[1:]:
        left, right = ([cut(row, *edges) for row in rows] for edges in ((cuts[-1], start), (start, end)))
        if _stands_alone(right, left):
            cuts.append(start)
    return [[cut(row, *edges) for row in rows] for edges in pairwise([*cuts, used[-1] + 1])] if cuts[1:] else [rows]


def _stands_alone(right: Sequence[Row], left: Sequence[Row]) -> bool:
    """An empty column may be only spacing. Another table has other rows, the same headings, or its own labels."""
    own, others = ([row for row in rows if len(filled(row)) > 1] for rows in (right, left))
    if len(own) < 2 or len(others) < 2:
        return False
    if own[0].number > others[0].number + 2 or own[-1].number > others[-1].number + 1:
        return True
    figures = figure_columns(own[1:_SAMPLE])
    if 0 in figures:
        return False
    same_headings = next(filter(None, own[0].cells)) == next(filter(None, others[0].cells))
    ends_early = own[-1].number < others[-1].number and own[-1].number - own[0].number == len(own) - 1
    return same_headings or ends_early or bool(figures and figure_columns(others[1:_SAMPLE]))
