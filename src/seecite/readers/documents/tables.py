"""Cutting a table into chunks, each of which starts with the table's title and header."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from seecite.core.passages import ITEM_WORDS, word_spans

_LOOK_AHEAD = 12
_LONGEST_GAP = 3


class Row(NamedTuple):
    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> int:
        return len({at for at, cell in enumerate(self.cells) if cell.strip()})


def numbered(rows: Iterable[Sequence[str]]) -> Iterator[Row]:
    return (Row(number, cells) for number, cells in enumerate(rows, 1))


def chunks(rows: Iterable[Row], keep_gaps: bool = False) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each chunk's text, with its first and last row. With `keep_gaps`, a line of text stands for each row between."""
    remaining = (row for row in rows if row.filled)
    if not (opening := list(islice(remaining, _LOOK_AHEAD))):
        return
    # Titles and notes above the header fill few of the columns.
    widest = max(row.filled for row in opening)
    header = next(at for at, row in enumerate(opening) if row.filled > widest / 2)
    margin = min(next(at for at, cell in enumerate(row.cells) if cell.strip()) for row in opening)
    if _continues_header(opening[header:], widest):
        pairs = zip_longest(opening[header].cells, opening[header + 1].cells, fillvalue="")
        opening[header : header + 2] = [Row(opening[header].number, [" ".join(dict.fromkeys(pair)) for pair in pairs])]
    head = [_line(row, margin) for row in opening[: header + 1]]
    room = max(ITEM_WORDS - _words(" ".join(head)), ITEM_WORDS // 2)
    lines: list[str] = []
    first = last = opening[header].number
    used = 0
    for row in chain(opening[header + 1 :], remaining):
        line, gap = _line(row, margin), (row.number - last - 1) * keep_gaps
        if lines and (used + _words(line) > room or gap > _LONGEST_GAP):
            yield "\n".join(head + lines), (first, last)
            lines, used = [], 0
        first = first if lines else row.number
        lines += [*[""] * (gap if lines else 0), line]
        last, used = row.number, used + _words(line)
    yield "\n".join(head + lines), (first, last)


def _continues_header(rows: Sequence[Row], widest: int) -> bool:
    """Whether the second row has sub-headings or units: no figures, above figures, and one of the two has gaps."""
    figures = [any(map(str.isdigit, "".join(row.cells))) for row in rows[:3]]
    gaps = any(len({cell for cell in row.cells if cell.strip()}) < widest for row in rows[:2])
    return figures[1:] == [False, True] and gaps


def _line(row: Row, margin: int) -> str:
    cells = [" ".join(cell.replace("|", "¦").split()) for cell in row.cells]
    return " | ".join(cells if any(cells[:margin]) else cells[margin:]).rstrip(" |")


def _words(text: str) -> int:
    return len(word_spans(text.replace("|", "")))
