"""Telling a table's title and header from its data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from seecite.core.blocks import Row
from seecite.core.source import Box
from seecite.core.values import is_date, is_placeholder, value_of

_MOST_HEADER_ROWS = 4
_YEAR = re.compile(r"(19|20)\d\d")
_CLOCK_OR_CODE = re.compile(r"\d[\d:]*")
_UNIT = re.compile(r"[(\[].*[)\]]|[^\w\s]{1,2} ?('?000s?|[mk]|bn)?|[A-Z]{3}|[kcm]?[gml]")

type Shape = Literal["blank", "text", "year", "date", "number"]


class Top(NamedTuple):
    """How many of a table's first rows are titles, and how many after those are its header."""

    titles: int
    headers: int


@lru_cache(maxsize=4096)
def shape_of(cell: str) -> Shape:
    if is_placeholder(cell):
        return "blank"
    if _YEAR.fullmatch(cell):
        return "year"
    if is_date(cell):
        return "date"
    return "number" if value_of(cell) or _CLOCK_OR_CODE.fullmatch(cell) else "text"


def filled(row: Row) -> list[int]:
    """The columns that have text."""
    return [at for at, cell in enumerate(row.cells) if cell]


def is_label(row: Row) -> bool:
    """Whether it says just one thing, as a title or a note does, even if merged across the columns."""
    return len(set(row.cells) - {""}) == 1 and (len(filled(row)) == 1 or shape_of(max(row.cells)) == "text")


def figure_columns(rows: Sequence[Row]) -> set[int]:
    """The columns that hold mostly numbers or dates."""
    balance: dict[int, int] = {}
    for row in rows:
        for at, shape in enumerate(map(shape_of, row.cells)):
            if shape != "blank":
                balance[at] = balance.get(at, 0) + (-2 if shape == "text" else 3)
    return {at for at, score in balance.items() if score > 0}


def top_of(rows: Sequence[Row]) -> Top:
    """The titles and header of the table that starts with these rows, which are all of one length."""
    first = next((at for at in range(len(rows)) if not _is_title(rows, at)), 0)
    if not _is_header(rows[first], rows[first + 1 :]):
        return Top(first, 0)
    last = first
    while first and last - first + 1 < _MOST_HEADER_ROWS and _groups_columns(rows[first - 1], rows[first:]):
        first -= 1
    while last - first + 1 < _MOST_HEADER_ROWS and _continues(joined(rows[first : last + 1]), rows[last + 1 :]):
        last += 1
    return Top(first, last - first + 1)


def joined(rows: Sequence[Row]) -> Row:
    """Several rows of headings as one. A heading over a group of columns goes to each of them."""
    if len(rows) == 1:
        return rows[0]
    columns: list[dict[str, Sequence[Box]]] = [{} for _ in rows[0].cells]
    for level, row in enumerate(rows):
        own = None
        for at, cell in enumerate(row.cells):
            if cell:
                own = at
            elif own is None or not any(below.cells[own] and below.cells[at] for below in rows[level + 1 :]):
                own = None
            elif any(above.cells[at] not in ("", above.cells[own]) for above in rows[:level]):
                own = None  # Another group starts here.
            if own is not None and not (level and is_placeholder(row.cells[own])):
                columns[at].setdefault(row.cells[own], row.boxes[own] if row.boxes else ())
    boxes = [[box for own in column.values() for box in own] for column in columns]
    return replace(rows[0], cells=[" ".join(column) for column in columns], boxes=boxes if any(boxes) else (), exact=())


def _is_title(rows: Sequence[Row], at: int) -> bool:
    row, later = rows[at], [row for row in rows[at + 1 :] if not is_label(row)]
    if not later:
        return False
    columns, widest = filled(row), max(later, key=lambda each: len(filled(each)))
    if is_label(row) and columns[0] <= filled(widest)[0]:
        return True
    if columns[-1] >= filled(widest)[-1] and not is_label(row) and 2 * len(columns) > len(filled(widest)):
        return False
    # A narrow row, such as "Account: 1234", is a title only above a fuller one that is a header.
    fuller = next((index for index, each in enumerate(later) if len(filled(each)) > len(columns)), None)
    if fuller is None or not _is_header(later[fuller], later[fuller + 1 :]):
        return False
    return 2 * len(columns) <= len(filled(later[fuller])) or bool(figure_columns(later[fuller + 1 :]))


def _is_header(row: Row, body: Sequence[Row]) -> bool:
    shapes = list(map(shape_of, row.cells))
    figures = [at for at, shape in enumerate(shapes) if shape not in ("blank", "text")]
    if not body:
        return not figures and not is_label(row)
    if all(each.cells[0].endswith(":") for each in (row, *body[:3])):
        return False
    numeric = figure_columns(body)
    if not figures:
        # With words above words, a header is the custom, unless its cells come again in their columns.
        again = sum(any(each.cells[at] == row.cells[at] != each.cells[at - 1] for each in body) for at in filled(row))
        repeated = any(each.cells == row.cells for each in body)
        return repeated or any(shapes[at] == "text" for at in numeric) or 2 * again < len(filled(row))
    words_above_figures = sum(shapes[at] == "text" for at in numeric)
    series = [row.cells[at] for at in figures]
    if _is_series(series, bool(words_above_figures) or not row.cells[0]) and not _is_series(
        [body[0].cells[at] for at in figures]
    ):
        return True
    margin = min(filled(each)[0] for each in (row, *body))
    if not row.cells[margin] and margin not in numeric and all(each.cells[margin] for each in body[:3]):
        return True
    # Years, dates or sizes head columns of other things.
    unlike = [
        at
        for at in figures
        if (shapes[at] != "number" or _unit(row.cells[at]))
        and 2 * sum(_are_alike(each.cells[at], row.cells[at]) for each in body) <= len(body)
    ]
    return len(unlike) + words_above_figures > len(figures) - len(unlike)


def _unit(cell: str) -> str:
    return value.unit if (value := value_of(cell)) else ""


def _are_alike(cell: str, other: str) -> bool:
    return shape_of(cell) == shape_of(other) and bool(_unit(cell)) == bool(_unit(other))


def _is_series(cells: Sequence[str], may_be_short: bool = False) -> bool:
    """Whether they count up or down, as the years or weeks across a header do."""
    if not all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        return False
    steps = {int(following) - int(cell) for cell, following in pairwise(cells)}
    return steps in ({1}, {-1}) and (len(cells) > 3 or may_be_short or bool(_YEAR.fullmatch(cells[0])))


def _groups_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a sparse row just above a header names groups of its columns."""
    first, header = filled(row)[0], below[0]
    if header.number - row.number > 1 or row.cells[first].endswith(":"):
        return False
    if is_label(row):
        return first > min(filled(each)[0] for each in below)
    return header.cells[first] in ("", row.cells[first]) or first > filled(header)[0] or _has_repeats(header)


def _has_repeats(row: Row) -> bool:
    return len(set(row.cells) - {""}) < len(filled(row))


def _continues(header: Row, rest: Sequence[Row]) -> bool:
    """Whether the next row holds sub-headings or units."""
    if len(rest) < 2 or not _is_header(row := rest[0], rest[1:]):
        return False
    columns, numeric = filled(row), figure_columns(rest[1:])
    shapes = list(map(shape_of, row.cells))
    if any(shapes[at] == "number" and not _UNIT.fullmatch(row.cells[at]) for at in columns):
        return False
    spanned = [at for at in columns if at and header.cells[at] in ("", header.cells[at - 1]) and any(header.cells[:at])]
    stub = filled(header)[0]
    under_stub = not row.cells[0] or row.cells[stub] == header.cells[stub]
    if any(row.cells[at] != row.cells[at - 1] for at in spanned):
        heads_figures = bool(numeric) and all(shapes[at] in ("text", "year") for at in numeric)
        return all(shapes[at] != "blank" for at in spanned) and (under_stub or heads_figures or numeric >= set(spanned))
    units = {at for at in columns if row.cells[at] != header.cells[at] and shapes[at] != "blank"}
    return under_stub and (numeric >= units if units else all(row.cells[at] == header.cells[at] for at in columns))
