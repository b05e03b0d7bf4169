"""Documents as anydoc parses them, turned into pieces. It runs nothing and fetches nothing."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from zipfile import ZipFile

import anydoc
from lxml import etree

from seecite.core.blocks import Code, Figure, Heading, ListItem, Paragraph
from seecite.core.errors import UnreadableError, first_line
from seecite.readers.documents.cells import Cell, table_of
from seecite.readers.documents.flow import Picture, Piece
from seecite.readers.documents.runs import TICKED, UNTICKED, numeral, tidy

LOCKED = "it has a password; save a copy without one"
_NUMERALS = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_LARGEST_PICTURE = 50_000_000


def repacked(package: ZipFile, changed: Mapping[str, Any], with_pictures: bool) -> bytes:
    """A copy with some XML parts changed, and with the media that are not wanted left empty."""
    copy = io.BytesIO()
    with ZipFile(copy, "w") as target:
        for member in package.infolist():
            name = member.filename
            is_wanted = name.endswith((".xml", ".rels", "mimetype"))
            if name in changed:
                target.writestr(name, etree.tostring(changed[name], encoding="UTF-8", xml_declaration=True))
            elif is_wanted or (with_pictures and member.file_size < _LARGEST_PICTURE):
                target.writestr(name, package.read(member))
            else:
                target.writestr(name, b"")
    return copy.getvalue()


class Converted:
    """A parsed document."""

    def __init__(self, content: bytes, kind: anydoc.Format) -> None:
        try:
            document = anydoc.to_document(content, kind)
        except anydoc.EncryptedError:
            raise UnreadableError(LOCKED) from None
        except anydoc.ResourceLimitError as error:
            raise UnreadableError(f"it is too large to parse ({first_line(error)}); split it") from None
        except anydoc.ConvertError as error:
            raise UnreadableError(f"it is damaged ({first_line(error)}); save it again") from None
        self.blocks, self._assets, self._notes = document.blocks, document.assets, document.notes
        self._note_numbers = {note.id: number for number, note in enumerate(self._notes, 1)}

    def whole(self) -> Iterator[Piece]:
        """The body, and then the footnotes."""
        yield from self.pieces(self.blocks)
        for number, note in enumerate(self._notes, 1):
            yield from _marked(self.pieces(note.blocks), f"[{number}]", 0)

    def pieces(self, blocks: Sequence[anydoc.Block], depth: int = 0) -> Iterator[Piece]:
        for block in blocks:
            if block.kind in ("heading", "paragraph"):
                figures: list[Piece] = []
                if text := tidy(self._text(block.content or (), figures)):
                    yield Heading(text, block.level or 1) if block.kind == "heading" else Paragraph(text)
                yield from figures
            elif listing := block.list:
                for number, entry in enumerate(listing.items, listing.start):
                    style = _NUMERALS.get(listing.marker)
                    marker = entry.marker_label or (f"{numeral(number, style)}." if style else "-")
                    yield from _marked(self.pieces(entry.blocks, depth + 1), marker, depth)
            elif table := block.table:
                yield from table_of([[self._cell(slot.cell) for slot in row if slot.cell] for row in table.grid])
            elif block.text:
                yield Code(block.text)
            else:
                yield from self.pieces(block.blocks or (), depth)

    def _cell(self, cell: anydoc.Cell) -> Cell:
        return Cell(list(self.pieces(cell.blocks)), cell.col_span, cell.row_span)

    def _text(self, inlines: Sequence[anydoc.Inline], figures: list[Piece]) -> str:
        texts = []
        for inline in inlines:
            match inline.kind:
                case "text" | "math" if not (inline.style and inline.style.strike):
                    texts.append(inline.text or "")
                case "link":
                    texts.append(self._text(inline.content or (), figures))
                case "line_break":
                    texts.append("\n")
                case "checkbox":
                    texts.append(TICKED if inline.checked else UNTICKED)
                case "note_ref" if inline.note_id in self._note_numbers:
                    texts.append(f"[{self._note_numbers[inline.note_id]}]")
                case "image":
                    if inline.source and inline.source.asset_id is not None:
                        figures.append(Picture(self._assets[inline.source.asset_id].data))
                    if description := tidy(inline.alt or ""):
                        figures.append(Figure(description))
        return "".join(texts)


def _marked(pieces: Iterator[Piece], marker: str, depth: int) -> Iterator[Piece]:
    """The content of a list's entry, with the marker on its first block."""
    match first := next(pieces, None):
        case Heading(text, level):
            yield Heading(f"{marker} {text}", level)
        case Paragraph(text):
            yield ListItem(text, marker, depth)
        case _ if first is not None:
            yield first
    yield from pieces
