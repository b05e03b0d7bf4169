"""Cutting an item into passages that a person can read alone: under one heading, and never inside a procedure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from seecite.agent.answer import Passage
from seecite.agent.grounding.numbers import overlap
from seecite.core.blocks import CELL_BAR, Field, Heading, ListItem, Margin, Table
from seecite.core.items import Item, Span
from seecite.core.passages import passages, word_spans
from seecite.tools.toolbox import Toolbox

LONGEST_PASSAGE = 150
_LONGEST_PROCEDURE = 250
_LONGEST_OPENING = 50
_ITEMS_BACK = 4
_TOO_SHORT = 12
"""Words. A section with fewer, such as a chapter's opening line, goes with the one that follows it."""

type _Kind = Literal["heading", "step", "row", "text"]


class _Piece(NamedTuple):
    span: Span
    words: int
    kind: _Kind
    columns: str = ""
    """For a table's row, the table's header."""


@lru_cache(maxsize=64)
def passages_of(item: Item) -> list[Passage]:
    """Passages that cover the item, less its running header and footer. A picture without words has one, empty."""
    pieces, heading = list(_pieces(item)), item.source.heading or ""
    sections = [pieces] if _length(pieces) <= LONGEST_PASSAGE and item.visual else _sections(pieces)
    found = []
    for section in sections:
        titles = next((at for at, piece in enumerate(section) if piece.kind != "heading"), 0)
        heading = " ".join(item[section[titles - 1].span].split()) if titles else heading
        for run in _packed(section[titles:]):
            found.append(Passage(item, Span(run[0].span.start, run[-1].span.end), heading, run[0].columns))
    return found or [Passage(item, Span(0, 0), heading)]


def with_whole_procedure(passage: Passage, tools: Toolbox) -> list[Passage]:
    """The passage, with the steps of its list that stand on the page before or after it."""
    parts, own = [passage], list(_pieces(passage.item))
    if own and own[-1].kind == "step" and own[-1].span.end == passage.span.end:
        following = tools.read.beside(passage.item.source, 1)
        if following and (steps := _leading_steps(_body(following, passage))):
            parts.append(replace(passage, item=following, span=Span(steps[0].span.start, steps[-1].span.end)))
    if (steps := _leading_steps(_body(passage.item, passage))) and steps[0].span.start == passage.span.start:
        previous = tools.read.beside(passage.item.source, -1)
        ends_in_a_step = previous and [piece.kind for piece in _pieces(previous)][-1:] == ["step"]
        if previous and ends_in_a_step and previous.source.heading == passage.item.source.heading:
            parts.insert(0, passages_of(previous)[-1])
    return (
        parts
        if sum(len(word_spans(part.text)) for part in parts) <= _LONGEST_PROCEDURE - _LONGEST_OPENING // 2
        else [passage]
    )


def opening_of_options(passage: Passage, tools: Toolbox) -> Passage | None:
    """For a part of a section that is too long to show, the section's first lines, if they say how to get there."""
    item, heading = passage.item, passage.item.source.heading
    if not (heading and any(piece.kind == "step" and overlap(piece.span, passage.span) for piece in _pieces(item))):
        return None
    for _ in range(_ITEMS_BACK):
        if (previous := tools.read.beside(item.source, -1)) and previous.source.heading == heading:
            item = previous
    pieces = [piece for piece in _pieces(item) if piece.kind != "heading"]
    lead = pieces[: next((at + 1 for at, piece in enumerate(pieces) if piece.kind == "step"), 0)]
    is_shown = lead and item.source == passage.item.source and lead[-1].span.end > passage.span.start
    if is_shown or not 0 < _length(lead) <= _LONGEST_OPENING or not item[lead[-1].span].endswith(":"):
        return None
    return replace(passage, item=item, span=Span(lead[0].span.start, lead[-1].span.end))


def _body(item: Item, beside: Passage) -> list[_Piece]:
    """An item's pieces if it carries on a passage's section: the heading that it repeats is left out."""
    pieces = list(_pieces(item))
    repeats = item.source.heading and item.source.heading == beside.item.source.heading and not item.visual
    return pieces[1:] if repeats and pieces and pieces[0].kind == "heading" else pieces


def _leading_steps(pieces: Sequence[_Piece]) -> Sequence[_Piece]:
    return pieces[: next((at for at, piece in enumerate(pieces) if piece.kind != "step"), len(pieces))]


def _pieces(item: Item) -> Iterator[_Piece]:
    if not item.blocks:
        yield from _of_text(item, Span(0, len(item.text)), "text")
    for block in item.blocks:
        if isinstance(block, Table):
            columns = CELL_BAR.join(block.header.cells) if block.header else ""
            for row in filter(None, [block.header, *block.rows]):
                line = CELL_BAR.join(row.cells)
                words = len(word_spans(line)) - line.count(CELL_BAR) // 2
                yield _Piece(Span(row.start, row.start + len(line)), words, "row", columns * (row is not block.header))
        elif block.span and not isinstance(block, Margin):
            # A list's marker and a field's label stand before the block's own text.
            start = block.span.start
            if isinstance(block, Field) and block.label.span:
                start = block.label.span.start
            elif isinstance(block, ListItem):
                start = item.text.rfind("\n", 0, start) + 1
            is_title = isinstance(block, Heading) and len(block.text) < 150
            kind: _Kind = "heading" if is_title else "step" if isinstance(block, ListItem) else "text"
            yield from _of_text(item, Span(start, block.span.end), kind)


def _of_text(item: Item, span: Span, kind: _Kind) -> Iterator[_Piece]:
    text = item[span]
    for part in passages(text, LONGEST_PASSAGE - 20):
        yield _Piece(Span(span.start + part.start, span.start + part.end), len(word_spans(text[slice(*part)])), kind)


def _sections(pieces: Sequence[_Piece]) -> list[list[_Piece]]:
    sections: list[list[_Piece]] = [[]]
    for piece in pieces:
        if piece.kind == "heading" and _length([own for own in sections[-1] if own.kind != "heading"]) >= _TOO_SHORT:
            sections.append([])
        sections[-1].append(piece)
    return sections


def _packed(pieces: Sequence[_Piece]) -> list[list[_Piece]]:
    """Runs of about equal length. A list stays with the line that leads into it."""
    groups: list[list[_Piece]] = []
    for piece in pieces:
        last = groups[-1] if groups else []
        follows = piece.kind == "step" or (last and last[-1].kind == "heading")
        if last and follows and _length([*last, piece]) <= _LONGEST_PROCEDURE:
            last.append(piece)
        else:
            groups.append([piece])
    total = _length(pieces)
    even = total / max(math.ceil(total / LONGEST_PASSAGE), 1)
    runs: list[list[_Piece]] = []
    for group in groups:
        if runs and _length(runs[-1]) < even and _length([*runs[-1], *group]) <= LONGEST_PASSAGE:
            runs[-1] += group
        else:
            runs.append(group)
    return runs


def _length(pieces: Sequence[_Piece]) -> int:
    return sum(piece.words for piece in pieces)
