"""The ZIP archives that Office files and e-books are."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

from seecite.core.errors import UnreadableError

LARGEST_UNPACKED = 4_000_000_000
LARGEST_MARKUP = 1_000_000_000
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_MARKUP = (".xml", ".rels", "html", ".htm", ".opf")


def opened(path: Path) -> ZipFile:
    """Refuses one that would unpack to too much. No member can be read past the size that it declares."""
    try:
        archive = ZipFile(path)
    except BadZipFile:
        with path.open("rb") as file:
            if file.read(4) == _COMPOUND_FILE:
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
