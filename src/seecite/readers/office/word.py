"""Word processors' documents. They have no fixed pages, so a place is cited by its heading."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from seecite.core.blocks import Margin
from seecite.core.source import Source
from seecite.readers.documents import archive, web
from seecite.readers.documents.flow import Flow, Piece
from seecite.readers.documents.properties import file_info
from seecite.readers.office import binary, docx, opendocument, rtf
from seecite.readers.options import Options, Reading


def count_pages(path: Path, options: Options) -> float:
    return archive.count_pages(path, options) if _opening(path).startswith(b"PK") else path.stat().st_size / 20_000


def read(path: Path, options: Options) -> Reading:
    """The format is told from the content, since many a ".doc" is RTF, HTML or DOCX."""
    opening = _opening(path)
    if opening.startswith(b"{\\rtf"):
        content = path.read_bytes()
        yield from _read(path, options, rtf.pieces_in(content), rtf.properties_in(content))
    elif binary.is_binary(path):
        yield from _read(path, options, *binary.document_in(path.read_bytes()))
    elif opening.startswith((b"<", b"\xff\xfe<")) and path.suffix.lower() == ".doc":
        yield from web.read(path, options)
    else:
        with archive.opened(path) as package:
            is_open = "mimetype" in package.NameToInfo
            pieces = (opendocument if is_open else docx).pieces_in(package, not options.words_only)
            properties = archive.properties_in(package, "meta.xml" if is_open else "docProps/core.xml")
            yield from _read(path, options, pieces, properties)


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(200).removeprefix(b"\xef\xbb\xbf").lstrip()


def _read(path: Path, options: Options, pieces: Iterable[Piece], properties: Mapping[str, str | None]) -> Reading:
    flow = Flow(options)
    for is_margin, some in groupby(pieces, lambda piece: isinstance(piece, Margin)):
        yield from flow.items(Source(str(path), heading="Header and footer" if is_margin else None), some)
    yield replace(file_info(properties, flow.title), omissions=flow.omissions)
