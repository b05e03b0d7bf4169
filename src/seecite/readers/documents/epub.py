"""E-books, chapter by chapter in their reading order."""

import posixpath
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.readers.documents import archive, markup
from seecite.readers.documents.flow import Flow, Piece
from seecite.readers.documents.properties import file_info
from seecite.readers.options import Options, Reading
from seecite.readers.picture import local_path

count_pages = archive.count_pages


def read(path: Path, options: Options) -> Reading:
    with archive.opened(path) as book:
        package = next(archive.xml_in(book, "META-INF/container.xml").iter("{*}rootfile")).get("full-path", "")
        chapters, flow = _spine(book, package), Flow(options)
        if "META-INF/encryption.xml" in book.namelist():
            # Fonts are often scrambled in a book that anyone may read.
            scrambled = archive.xml_in(book, "META-INF/encryption.xml").iter("{*}CipherReference")
            if {unquote(entry.get("URI", "")) for entry in scrambled} & set(chapters):
                raise UnreadableError("it is locked by digital rights management; get a copy without that")
        yield from flow.items(Source(str(path)), (piece for name in chapters for piece in _chapter(book, name)))
        yield replace(file_info(archive.properties_in(book, package), flow.title), omissions=flow.omissions)


def _spine(book: ZipFile, name: str) -> list[str]:
    package = archive.xml_in(book, name)
    files = {entry.get("id"): unquote(entry.get("href", "")) for entry in package.iter("{*}item")}
    return [_beside(name, files[entry.get("idref")]) for entry in package.iter("{*}itemref")]


def _chapter(book: ZipFile, name: str) -> list[Piece]:
    def member(address: str) -> bytes | None:
        inside = _beside(name, local_path(address) or "")
        return book.read(inside) if inside in book.NameToInfo else None

    return markup.parse(markup.html_in(book.read(name)), member).pieces


def _beside(name: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
