"""DOC and PPT, through office-oxide, which knows their slides, superscripts and hidden or deleted text."""

import base64
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import anydoc
import office_oxide

from seecite.core.blocks import Figure, Heading, ListItem, Margin, Paragraph
from seecite.core.errors import UnreadableError, first_line
from seecite.readers.documents.archive import COMPOUND_FILE
from seecite.readers.documents.cells import Cell, table_of, text_of
from seecite.readers.documents.flow import Picture, Piece
from seecite.readers.documents.runs import Run, commented, joined, notes_of, tidy
from seecite.readers.office.conversion import LOCKED, Converted

_LOOK_AHEAD = 5
_LONGEST_NUMBER = 14

type _Node = dict[str, Any]


def is_binary(path: Path) -> bool:
    """Whether it is in the old format. A newer file with a password is wrapped in the same kind of container."""
    with path.open("rb") as file:
        return file.read(4) == COMPOUND_FILE and anydoc.format_from_bytes(path.read_bytes()) in ("doc", "ppt")


def document_in(content: bytes) -> tuple[list[Piece], dict[str, str]]:
    sections, properties = _parsed(content, "doc")
    body = [piece for section in sections for piece in _pieces(section["elements"])]
    margins = (section[key] for section in sections for key in section if key.endswith(("header", "footer")))
    lines = dict.fromkeys(text_of(piece) for margin in margins if margin for piece in _pieces(margin["content"]))
    return [*_numbered(body, content), *(Margin(line) for line in lines if any(map(str.isalpha, line)))], properties


def slides_in(content: bytes) -> tuple[list[list[Piece]], dict[str, str]]:
    sections, properties = _parsed(content, "ppt")
    notes = ("\n".join(map(text_of, _pieces(section.get("speaker_notes")))) for section in sections)
    return [
        [*_pieces(slide["elements"]), *notes_of(said)] for slide, said in zip(sections, notes, strict=True)
    ], properties


def _parsed(content: bytes, kind: Literal["doc", "ppt"]) -> tuple[list[_Node], dict[str, str]]:
    try:
        document = office_oxide.Document.from_bytes(content, kind).to_ir()
    except office_oxide.OfficeOxideError as error:
        damaged = f"it is damaged or is not a {kind.upper()} file ({first_line(error)}); save it again"
        raise UnreadableError(LOCKED if "encrypt" in str(error).lower() else damaged) from None
    known = {name: value for name, value in document["metadata"].items() if isinstance(value, str)}
    return document["sections"], known | {"date": known.get("created", "")}


def _pieces(nodes: list[_Node] | None, depth: int = 0) -> Iterator[Piece]:
    for node in nodes or ():
        match node["type"]:
            case "heading":
                yield Heading(joined(_runs(node)), node.get("level") or 1)
            case "paragraph":
                yield from map(Paragraph, filter(None, [joined(_runs(node))]))
            case "list":
                yield from _listed(node, depth)
            case "table":
                yield from table_of([list(map(_cell, row["cells"])) for row in node["rows"]])
            case "image":
                yield Picture(base64.b64decode(node.get("data") or ""))
                yield Figure(tidy(node.get("alt_text") or ""))
            case "endnote" if node.get("marker") == "comment":
                yield Paragraph(commented(" ".join(map(text_of, _pieces(node["content"]))), node.get("author")))
            case "code_block":
                yield Paragraph(tidy(node["content"]))
            case _:
                yield from _pieces(node.get("content"))


def _runs(node: _Node) -> Iterator[Run]:
    for run in node.get("content") or ():
        if run["type"] == "line_break":
            yield "\n", False
        elif run["type"] == "text" and not run.get("strikethrough"):
            yield run["text"], run.get("vertical_align") == "superscript"


def _listed(node: _Node, depth: int) -> Iterator[Piece]:
    for entry in node["items"]:
        for piece in _pieces(entry.get("content"), depth + 1):
            yield ListItem(piece.text, "-", depth) if isinstance(piece, Paragraph) else piece
        yield from _listed(entry["nested"], depth + 1) if entry.get("nested") else ()


def _cell(node: _Node) -> Cell:
    return Cell(list(_pieces(node.get("content"))), node.get("col_span") or 1, node.get("row_span") or 1)


def _numbered(pieces: list[Piece], content: bytes) -> Iterator[Piece]:
    """With the numbers of headings and lists, which only anydoc works out. Its entries are matched to ours in turn."""
    entries: deque[Heading | ListItem] = deque()
    with suppress(UnreadableError):
        entries += (each for each in Converted(content, "doc").whole() if isinstance(each, Heading | ListItem))
    for number, piece in enumerate(pieces):
        if isinstance(piece, Heading | ListItem):
            ahead = enumerate(islice(entries, _LOOK_AHEAD))
            if (at := next((at for at, entry in ahead if _is_within(piece.text, entry.text)), None)) is not None:
                *_, entry = (entries.popleft() for _ in range(at + 1))
                piece = _with_number(piece, entry)
            elif number and isinstance(piece, Heading):
                piece = Paragraph(piece.text)  # office-oxide takes short lines for headings.
        yield piece


def _is_within(text: str, other: str) -> bool:
    """Whether the other has all its letters in order. It may have hidden and deleted ones besides."""
    letters = iter(other)
    return bool(text) and all(letter in letters for letter in text if letter.isalpha())


def _with_number(piece: Heading | ListItem, entry: Heading | ListItem) -> Heading | ListItem:
    if isinstance(entry, ListItem):
        return replace(entry, text=piece.text) if isinstance(piece, ListItem) else piece
    is_numbered = entry.text.endswith(piece.text) and len(entry.text) - len(piece.text) <= _LONGEST_NUMBER
    return replace(entry, text=entry.text if is_numbered else piece.text)
