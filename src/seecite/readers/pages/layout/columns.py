"""Cutting a page at the gutters between its columns. The gaps in a table are not gutters."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from operator import attrgetter
from statistics import median

import numpy as np

from seecite.readers.pages.geometry import Rect
from seecite.readers.pages.layout.runs import BULLETS, Row, Run, reads_leftwards, rows_of

_DEEPEST = 10
_MOST_TRIES = 16
_MOST_STEPS = 600


def regions_of(runs: Sequence[Run], rules: Sequence[Rect], drawn_in_order: bool) -> list[list[Row]]:
    """The parts of a page in reading order, each of them one column wide."""
    return list(_Cutter(rules, drawn_in_order).regions(rows_of(runs), _DEEPEST))


def is_prose(lines: Sequence[Run]) -> bool:
    """Whether these lines, one beneath the other, are sentences that wrap."""
    wraps = sum(
        len(line.text) >= (14 if line.text.isascii() else 8)
        and line.right - line.left > 6 * line.size
        and following.starts_midway
        and following.top - line.top < 2.5 * line.size
        and not line.text[-1].isdigit()
        for line, following in pairwise(lines)
    )
    return wraps >= 2 and 4 * wraps >= len(lines)


class _Cutter:
    def __init__(self, rules: Sequence[Rect], drawn_in_order: bool) -> None:
        self._rules = [rule for rule in rules if rule.right - rule.left > rule.bottom - rule.top]
        self._drawn_in_order = drawn_in_order

    def regions(self, rows: list[Row], depth: int) -> Iterator[list[Row]]:
        for x, start, end in islice(_channels(rows), _MOST_TRIES) if depth and len(rows) > 1 else ():
            if found := self._gutter(rows, x, start, end):
                start, end = found
                sides = [rows_of(run for row in side for run in row) for side in _sides(rows[start:end], x)]
                if reads_leftwards(" ".join(row[0].text for row in rows[start:end])):
                    sides.reverse()
                for part in (rows[:start], *sides, rows[end:]):
                    yield from self.regions(part, depth - 1)
                return
        if rows:
            yield rows

    def _gutter(self, rows: list[Row], x: float, start: int, end: int) -> tuple[int, int] | None:
        """The rows in which a white channel is a gutter. A table above or below the columns may share the channel."""
        crossing = [rule.top for rule in self._rules if rule.left < x - 10 and x + 10 < rule.right]
        steps = [below[0].top - above[0].top for above, below in pairwise(rows[start:end])]
        wide = 1.6 * max(median(steps), rows[start][0].size)
        edges = [start, *(start + 1 + at for at, step in enumerate(steps) if step > wide), end]
        while len(edges) > 2 and self._is_table(rows[edges[0] : edges[1]], x):
            del edges[0]
        while len(edges) > 2 and self._is_table(rows[edges[-2] : edges[-1]], x):
            del edges[-1]
        kept = rows[edges[0] : edges[-1]]
        if _heads_figures(kept, rows[edges[-1] : edges[-1] + 2]):
            return None
        if len({round(y / 4) for y in crossing if kept[0][0].bottom < y < kept[-1][0].top}) >= 2 + len(kept) // 25:
            return None
        left, right = _sides(kept, x)
        prose = _prose_sides(left, right)
        is_whole = (edges[0], edges[-1]) == (start, end)
        if prose == 2 or ((is_whole or prose) and self._stand_apart(left, right, prose)):
            return edges[0], edges[-1]
        return None

    def _is_table(self, rows: list[Row], x: float) -> bool:
        left, right = _sides(rows, x)
        if min(len(left), len(right)) < 3 or _prose_sides(left, right) or _level_share(left, right) < 0.7:
            return False
        return sum(map(len, rows)) >= 2.5 * len(rows) and not self._stand_apart(left, right, 0)

    def _stand_apart(self, left: list[Row], right: list[Row], prose: int) -> bool:
        """Whether two sides that are not both prose are separate things, rather than the halves of rows."""
        fewest = min(len(left), len(right))
        if fewest < (1 if prose else 3):
            return False
        level = _level_share(left, right)
        if all(sum(row[0].text[0] in BULLETS for row in side) >= 2 for side in (left, right)):
            return True
        for side, other in ((left, right), (right, left)):
            is_narrow = max(row[-1].right for row in side) - min(row[0].left for row in side) < 9 * side[0][0].size
            if is_narrow and level > 0.7 and _has_figures(other):
                return False  # A table's column that is mostly its heading.
        if not self._drawn_in_order or _switches(left, right) > (3 if fewest > 3 else 1):
            return level < (0.6 if prose else 0.3) and fewest >= 3 and (bool(prose) or not _has_figures(left + right))
        return bool(prose) or level < 0.7 or not _is_drawn_by_column(left, right)


def _channels(rows: list[Row]) -> Iterator[tuple[float, int, int]]:
    """Upright white strips with text on both sides, the longest first: where each is, and its range of rows."""
    if all(len(row) == 1 for row in rows) and max(row[0].left for row in rows) < min(row[0].right for row in rows):
        return
    size = median(row[0].size for row in rows)
    origin, far = min(row[0].left for row in rows), max(run.right for row in rows for run in row)
    step = max(size / 4, (far - origin) / _MOST_STEPS)
    taken = np.zeros((len(rows) + 1, int((far - origin) / step) + 3), bool)
    for number, row in enumerate(rows):
        for run in row:
            taken[number, max(int((run.left - origin) / step) - 1, 0) : int((run.right - origin) / step) + 2] = True
    sides = np.logical_or.accumulate(taken, axis=1), np.logical_or.accumulate(taken[:, ::-1], axis=1)[:, ::-1]
    taken[-1] = True
    lasts, places = np.nonzero(~taken[:-1] & taken[1:])
    starts = np.maximum.accumulate(taken * np.arange(1, len(taken) + 1)[:, None], axis=0)[lasts, places]
    totals = (np.pad(side.cumsum(axis=0), ((1, 0), (0, 0))) for side in sides)
    on_left, on_right = (total[lasts + 1, places] - total[starts, places] for total in totals)
    found: dict[tuple[int, int, int], list[float]] = {}
    beside = np.minimum(on_left, on_right)
    for at in np.flatnonzero(beside >= 2).tolist():
        key, x = (int(beside[at]), int(starts[at]), int(lasts[at]) + 1), origin + (int(places[at]) + 0.5) * step
        same = found.setdefault(key, [])
        if same and x - same[-1] < 1.5 * step:
            same.pop()
        same.append(x)
    for (_, start, end), places_across in sorted(found.items(), key=lambda entry: (-entry[0][0], entry[0][1])):
        yield from ((x, start, end) for x in places_across)


def _heads_figures(rows: Sequence[Row], below: Sequence[Row]) -> bool:
    """Whether some rows are the header of a table, whose headings may wrap as prose does."""
    size = rows[-1][0].size
    if rows[-1][0].top - rows[0][0].top > 9 * size or not below or below[0][0].top - rows[-1][0].bottom > 1.2 * size:
        return False
    return any(sum(run.is_figure for run in row) > 1 or len(row) > 3 for row in below)


def _sides(rows: Sequence[Row], x: float) -> tuple[list[Row], list[Row]]:
    left = [own for row in rows if (own := [run for run in row if run.left < x])]
    return left, [own for row in rows if (own := [run for run in row if run.left >= x])]


def _prose_sides(left: list[Row], right: list[Row]) -> int:
    """How many of the two sides have prose next to the channel."""
    return _has_prose(left, -1) + _has_prose(right, 0)


def _has_prose(rows: list[Row], nearest: int) -> bool:
    if len(rows) < 3:
        return False
    # Where further columns are not level with this one, some rows hold only their lines.
    edge = sorted(row[nearest].centre for row in rows)[len(rows) * (3 if nearest else 1) // 4]
    lines = [row[nearest] for row in rows]
    return is_prose(lines) or is_prose([run for row in rows for run in row if run.left <= edge <= run.right])


def _level_share(left: list[Row], right: list[Row]) -> float:
    """The share of the shorter side's rows that are level with a row of the other."""
    fewer, more = (left, right) if len(left) < len(right) else (right, left)
    unit = fewer[0][0].size / 5
    heights = {round(row[0].bottom / unit) for row in more}
    return sum(not heights.isdisjoint(range((at := round(row[0].bottom / unit)) - 1, at + 2)) for row in fewer) / len(
        fewer
    )


def _switches(left: list[Row], right: list[Row]) -> int:
    """How often drawing went from one side to the other."""
    drawn = sorted((run.order, number) for number, side in enumerate((left, right)) for row in side for run in row)
    return sum(before[1] != after[1] for before, after in pairwise(drawn))


def _has_figures(rows: list[Row]) -> bool:
    return 3 * sum(any(run.is_figure for run in row) for row in rows) >= len(rows)


def _is_drawn_by_column(left: list[Row], right: list[Row]) -> bool:
    """Whether two level sides, drawn one after the other, are still parts of one table or form."""
    if 2 * sum(row[-1].text.endswith(":") for row in left) > len(left):
        return True
    for side in (left, right):
        drawn = sorted((run for row in side for run in row), key=attrgetter("order"))
        across = sum(abs(after.top - before.top) < before.size / 2 for before, after in pairwise(drawn))
        starts_with_labels = 2 * sum(row[0].is_figure for row in side) < len(side)
        if 3 * across > len(drawn) and side is right and starts_with_labels:
            return False
    if any(2 * sum(run.is_figure for row in side for run in row) >= len(side) for side in (left, right)):
        return True
    words = [len(run.words) for row in left + right for run in row]
    return len(left) == len(right) >= 4 and len(words) >= 3 * len(left) and median(words) <= 3
