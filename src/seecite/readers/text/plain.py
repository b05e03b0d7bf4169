"""Plain text and reStructuredText: paragraphs, underlined headings, lists and tables drawn with rules."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from seecite.core.blocks import Code, Heading, ListItem, Paragraph, Row
from seecite.core.source import Source
from seecite.readers import text
from seecite.readers.decoding import decode
from seecite.readers.documents.flow import Flow, Grid, Piece
from seecite.readers.documents.properties import file_info
from seecite.readers.options import Options, Reading
from seecite.readers.text.secrets import without_keys

count_pages = text.count_pages

_LONGEST_STRETCH = 5000
_UNDERLINE = re.compile(r"""([=\-~^*#+"'`])\1{2,}\s*""")
_MARKER = re.compile(r"( *)([-*•]|\d{1,3}[.)]) +(?=\S)")
_COLUMNS = re.compile(r" *=+( +=+)+ *")
_COMMENT = re.compile(r"\.\.( (?![\[|])(?!.*::).*)?")


def read(path: Path, options: Options) -> Reading:
    content, flow = without_keys(decode(path.read_bytes())), Flow(options)
    yield from flow.items(Source(str(path)), pieces_in(content, is_rst=path.suffix.lower() == ".rst"))
    yield file_info({}, flow.title)


def pieces_in(content: str, is_rst: bool = False) -> Iterator[Piece]:
    levels: dict[tuple[str, bool], int] = {}
    is_literal = False
    for first, lines in _stretches(content):
        is_literal = is_literal and lines[0][0].isspace()
        if is_literal:
            yield Code("\n".join(lines), lines=(first, first + len(lines) - 1))
            continue
        if is_rst and _COMMENT.fullmatch(lines[0]):
            continue
        # A directive other than code, such as a note, holds prose.
        opening, closing = lines[0].lstrip(), lines[-1].rstrip()
        is_literal = is_rst and ("code" in opening[:16] if opening.startswith(".. ") else closing.endswith("::"))
        top = int(bool(_UNDERLINE.fullmatch(lines[0])))
        if _is_heading(lines[top : top + 2]):
            level = levels.setdefault((lines[top + 1][0], bool(top)), len(levels) + 1)
            yield Heading(lines[top].strip(), level, lines=(first + top, first + top))
            first, lines = first + top + 2, lines[top + 2 :]
        if rows := _barred_rows(first, lines) or _ruled_rows(first, lines):
            yield Grid(rows)
        elif lines:
            yield from _prose(first, lines)


def _stretches(content: str) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines between empty ones, with the number of its first."""
    lines: list[str] = []
    for number, line in enumerate([*content.split("\n"), ""], 1):
        if lines and (not line.strip() or len(lines) == _LONGEST_STRETCH):
            yield number - len(lines), lines
            lines = []
        if line.strip():
            lines.append(line.rstrip())


def _is_heading(lines: Sequence[str]) -> bool:
    """A longer rule beneath words in columns is a table's, and one beneath a figure is a sum's."""
    if len(lines) < 2 or not _UNDERLINE.fullmatch(lines[1]):
        return False
    title = lines[0].strip()
    return any(map(str.isalpha, title)) and len(title) <= len(lines[1]) + 3 and not re.search(r"  |\t|\|", title)


def _barred_rows(first: int, lines: Sequence[str]) -> list[Row]:
    rows = [
        Row([cell.strip() for cell in line.strip().removeprefix("|").removesuffix("|").split("|")], number)
        for number, line in enumerate(lines, first)
        if line.strip("-=+|: ")
    ]
    widths = {len(row.cells) for row in rows}
    return rows if len(rows) > 1 and len(widths) == 1 and widths != {1} else []


def _ruled_rows(first: int, lines: Sequence[str]) -> list[Row]:
    """A table whose columns are marked by runs of equals signs above it."""
    if len(lines) < 3 or not _COLUMNS.fullmatch(lines[0]):
        return []
    starts = [*(column.start() for column in re.finditer("=+", lines[0])), None]
    return [
        Row([line[start:end] for start, end in pairwise(starts)], number)
        for number, line in enumerate(lines, first)
        if line.strip("-= ")
    ]


def _prose(first: int, lines: Sequence[str]) -> Iterator[Piece]:
    starts = sorted({0, len(lines), *(at for at, line in enumerate(lines) if _MARKER.match(line))})
    for start, end in pairwise(starts):
        words, place = "\n".join(lines[start:end]), (first + start, first + end - 1)
        if marker := _MARKER.match(words):
            yield ListItem(words[marker.end() :], marker[2], len(marker[1]) // 2, lines=place)
        else:
            yield Paragraph(words.lstrip(), lines=place)
