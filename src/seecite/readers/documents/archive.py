"""The ZIP archives that Office files and e-books are."""

from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from lxml import etree

from seecite.core.errors import UnreadableError

LARGEST_UNPACKED = 4_000_000_000
LARGEST_MARKUP = 1_000_000_000
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MARKUP = (".xml", ".rels", "html", ".htm", ".opf")
_PROPERTIES = {
    "title": ["title"],
    "author": ["initial-creator", "creator"],
    "subject": ["subject"],
    "keywords": ["keywords", "keyword"],
    "date": ["created", "creation-date", "date"],
}


def opened(path: Path) -> ZipFile:
    """Refuses one that would unpack to too much. No member can be read past the size that it declares."""
    try:
        archive = ZipFile(path)
    except BadZipFile:
        with path.open("rb") as file:
            if file.read(4) == COMPOUND_FILE:
                raise UnreadableError("it has a password or is in an old format; save a copy without either") from None
        raise UnreadableError(f"it is damaged or is not a {path.suffix[1:].upper()} file; save it again") from None
    members = archive.infolist()
    markup = sum(member.file_size for member in members if member.filename.lower().endswith(_MARKUP))
    if markup > LARGEST_MARKUP or sum(member.file_size for member in members) > LARGEST_UNPACKED:
        archive.close()
        raise UnreadableError("unpacked, it is over the limit of 4 GB, or 1 GB of text; split it")
    return archive


def count_pages(path: Path, options: object) -> float:
    with opened(path) as archive:
        return sum(
            member.file_size / 50_000 if member.filename.endswith(_MARKUP) else 1 for member in archive.infolist()
        )


def xml_in(archive: ZipFile, name: str) -> Any:
    """A member's root element. Entities that it declares are not expanded."""
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, huge_tree=True))


def properties_in(archive: ZipFile, name: str) -> dict[str, str | None]:
    """The Dublin Core properties that Office files, OpenDocument files and e-books all declare."""
    if name not in archive.NameToInfo:
        return {}
    root = xml_in(archive, name)
    return {
        key: next(filter(None, (root.findtext(f".//{{*}}{tag}") for tag in tags)), None)
        for key, tags in _PROPERTIES.items()
    }
