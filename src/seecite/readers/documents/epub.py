"""E-books, chapter by chapter in their reading order."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.readers.documents import archive
from seecite.readers.documents.blocks import Block, Flow
from seecite.readers.documents.markup import blocks_in
from seecite.readers.options import Options, Reading

count_pages = archive.count_pages


def read(path: Path, options: Options) -> Reading:
    with archive.opened(path) as book:
        chapters = _spine(book)
        if "META-INF/encryption.xml" in book.namelist():
            # Fonts are often scrambled in a book that anyone may read.
            scrambled = etree.fromstring(book.read("META-INF/encryption.xml")).iter("{*}CipherReference")
            if {unquote(entry.get("URI", "")) for entry in scrambled} & set(chapters):
                raise UnreadableError("it is locked by digital rights management; get a copy without that")
        yield from Flow(options).items(
            Source(str(path)), (block for name in chapters for block in _chapter(book, name))
        )


def _spine(book: ZipFile) -> list[str]:
    name = next(etree.fromstring(book.read("META-INF/container.xml")).iter("{*}rootfile")).get("full-path", "")
    package = etree.fromstring(book.read(name))
    files = {entry.get("id"): unquote(entry.get("href", "")) for entry in package.iter("{*}item")}
    return [_beside(name, files[entry.get("idref")]) for entry in package.iter("{*}itemref")]


def _chapter(book: ZipFile, name: str) -> Iterator[Block]:
    def member(relative: str) -> bytes | None:
        return book.read(inside) if (inside := _beside(name, relative)) in book.NameToInfo else None

    return blocks_in(book.read(name), member)


def _beside(name: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
