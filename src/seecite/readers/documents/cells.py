"""A document's table, whose cells may be merged, or may only lay out the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from seecite.core.blocks import Field, Heading, ListItem, Words
from seecite.core.passages import ITEM_WORDS
from seecite.readers.documents.flow import Grid, Picture, Piece, size_of

_WIDEST_SPAN = 50


@dataclass
class Cell:
    pieces: list[Piece] = field(default_factory=list)
    columns: int = 1
    rows: int = 1
    is_heading: bool = False

    @property
    def text(self) -> str:
        return " ".join(filter(None, map(text_of, self.pieces)))


def table_of(rows: Sequence[Sequence[Cell]]) -> list[Piece]:
    """A grid and then its pictures, or for a table that lays out a page, the content of each cell in turn."""
    pieces = [piece for row in rows for cell in row for piece in cell.pieces]
    if _is_layout(rows):
        return pieces
    filled = [row for row in rows if any(cell.text for cell in row)]
    marked = list(takewhile(lambda row: all(cell.is_heading or not cell.text for cell in row), filled))
    # A single cell across the top is a title, which is told from the header by the cells.
    is_header = 0 < len(marked) < len(filled) and len(marked[0]) > 1
    grid = Grid(list(_unmerged(rows)), len(marked) if is_header else None)
    return [grid, *(piece for piece in pieces if isinstance(piece, Picture))]


def text_of(piece: Piece) -> str:
    match piece:
        case ListItem(text, marker) if marker.strip("-"):
            return f"{marker} {text}"
        case Field(text, label):
            return f"{label.text}: {text}"
    return piece.text if isinstance(piece, Words) else ""


def _is_layout(rows: Sequence[Sequence[Cell]]) -> bool:
    cells = [cell for row in rows for cell in row]
    if all(sum(bool(cell.pieces) for cell in row) <= 1 for row in rows):
        return True
    for cell in cells:
        if any(isinstance(piece, Grid) or (isinstance(piece, Heading) and cell.pieces[1:]) for piece in cell.pieces):
            return True
    return len(rows) <= 3 and any(size_of(cell.text) > ITEM_WORDS for cell in cells)


def _unmerged(rows: Sequence[Sequence[Cell]]) -> Iterator[list[str]]:
    """The rows, with a merged cell repeated in each place that it covers."""
    above: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(rows):
        above = {column: merged for column, merged in above.items() if merged[1] > number}
        texts: list[str] = []
        for cell in row:
            while len(texts) in above:
                texts.append(above[len(texts)][0])
            text = cell.text
            for _ in range(min(max(cell.columns, 1), _WIDEST_SPAN) if len(row) > 1 or above else 1):
                if cell.rows > 1:
                    above[len(texts)] = text, number + cell.rows
                texts.append(text)
        yield texts + [above.get(column, ("", 0))[0] for column in range(len(texts), max(above, default=0) + 1)]
