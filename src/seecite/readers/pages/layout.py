"""Putting a scan's runs of words into reading order: row by row, and column by column where it has two."""

from statistics import median

from seecite.core.source import union
from seecite.readers.pages.words import Line

_PROSE_LETTERS = 25
_COLUMN_LINES = 4


def in_reading_order(runs: list[Line], slope: float) -> list[Line]:
    """`slope` is how far the lines of a skewed scan fall across the page."""

    def level(run: Line) -> float:
        left, top, right, bottom = union(word.box for word in run)
        return (top + bottom) / 2 - slope * (left + right) / 2

    def height(run: Line) -> float:
        return median(word.box[3] - word.box[1] - abs(slope) * (word.box[2] - word.box[0]) for word in run)

    lines: list[Line] = []
    for block in _blocks(sorted(runs, key=level)):
        rows: list[list[Line]] = []
        for run in block:
            if rows and level(run) - level(rows[-1][0]) < min(height(run), height(rows[-1][0])) / 2:
                rows[-1].append(run)
            else:
                rows.append([run])
        lines += [[word for run in sorted(row, key=lambda run: run[0].box[0]) for word in run] for row in rows]
    return lines


def _blocks(runs: list[Line]) -> list[list[Line]]:
    """Runs from top to bottom, split at a gutter that has prose on both sides. A table's cells are not prose."""
    gutter = min((x / 100 for x in range(30, 71)), key=lambda x: (sum(_crosses(run, x) for run in runs), abs(x - 0.5)))
    bands: list[list[Line]] = [[]]
    for run in runs:
        if _crosses(run, gutter):
            bands += [[run], []]
        else:
            bands[-1].append(run)
    blocks: list[list[Line]] = [[]]
    for band in bands:
        columns = [[run for run in band if (run[0].box[0] >= gutter) == right] for right in (False, True)]
        if all(map(_is_prose, columns)):
            blocks += [*columns, []]
        else:
            blocks[-1] += band
    return blocks


def _crosses(run: Line, x: float) -> bool:
    return run[0].box[0] < x < run[-1].box[2]


def _is_prose(runs: list[Line]) -> bool:
    letters = [sum(len(word.text) for word in run) for run in runs]
    return len(runs) >= _COLUMN_LINES and median(letters) >= _PROSE_LETTERS
