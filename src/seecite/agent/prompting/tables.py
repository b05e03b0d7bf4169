"""Spelling out a table's rows. A small model cannot count columns, so each number is given its heading."""

import re
from dataclasses import dataclass

from seecite.core.items import Item, Span
from seecite.core.terms import is_year

_FIGURE = re.compile(r"[(\-−–+]?[$€£]?\d[\d,.:]*%?\)?%?|[—–-]")
_SIGNS = {"$", "€", "£", "%", ")"}
_HEADER_LINES = 3
"""How many lines that are not rows may stand between a row and its headings."""


@dataclass
class Cell:
    text: str
    left: float
    right: float

    @property
    def is_figure(self) -> bool:
        return bool(_FIGURE.fullmatch(self.text))


def spelled_out(item: Item, span: Span) -> str:
    """The span's text, with "Docklands 18 265" as "Docklands, Stations: 18. Docklands, Bikes: 265."."""
    if item.word_boxes is None or not len(item.word_boxes):
        return _barred_rows_spelled_out(item.text, span)
    boxes = iter(item.word_boxes.tolist())
    lines = list(re.finditer(r"[^\n]+", item.text))
    cells = [_cells([Cell(word, *next(boxes)[::2]) for word in line[0].split()]) for line in lines]
    return "\n".join(
        _as_sentences(cells[number], cells[:number])
        or item.text[max(line.start(), span.start) : min(line.end(), span.end)]
        for number, line in enumerate(lines)
        if line.start() < span.end and span.start < line.end()
    )


def _barred_rows_spelled_out(text: str, span: Span) -> str:
    """The same for tables that are written with bars, whose first row is their header."""
    header: list[str] = []
    spelled = []
    for line in re.finditer(r"[^\n]+", text):
        label, *values = cells = [cell.strip() for cell in line[0].strip().strip("|").split("|")]
        words = text[max(line.start(), span.start) : min(line.end(), span.end)]
        if not (values and header):
            header = cells if values else []
        elif words and label.strip(":-"):
            words = " ".join(
                f"{label}, {name}: {value}." for name, value in zip(header[1:], values, strict=False) if value
            )
        spelled.append(words)
    return "\n".join(filter(None, spelled)) if "|" in text else text[span.start : span.end]


def _cells(words: list[Cell]) -> list[Cell]:
    """Join the words that stand no further apart than in running text."""
    words = [word for word in words if word.text not in _SIGNS and word.text.strip(".")]
    letter = sum(word.right - word.left for word in words) / max(1, sum(len(word.text) for word in words))
    cells: list[Cell] = []
    for word in words:
        if cells and word.left - cells[-1].right < 1.8 * letter:
            cells[-1] = Cell(f"{cells[-1].text} {word.text}", cells[-1].left, word.right)
        else:
            cells.append(word)
    return cells


def _is_row(cells: list[Cell]) -> bool:
    figures = [cell for cell in cells[1:] if cell.is_figure]
    return len(figures) >= 2 and not all(is_year(figure.text) for figure in figures)


def _as_sentences(row: list[Cell], above: list[list[Cell]]) -> str | None:
    if not _is_row(row):
        return None
    first_figure = next(number for number, cell in enumerate(row) if number and cell.is_figure)
    label, values = " ".join(cell.text for cell in row[:first_figure]), row[first_figure:]
    for line in [line for line in above if not _is_row(line) and len(line) > 1][::-1][:_HEADER_LINES]:
        headings = [max(line, key=lambda heading: _overlap(heading, value)) for value in values]
        aligned = all(_overlap(heading, value) > -0.03 for heading, value in zip(headings, values, strict=True))
        if aligned and len({heading.text for heading in headings}) == len(values):
            pairs = zip(headings, values, strict=True)
            return " ".join(f"{label}, {heading.text}: {value.text}." for heading, value in pairs)
    return None


def _overlap(first: Cell, second: Cell) -> float:
    return min(first.right, second.right) - max(first.left, second.left)
