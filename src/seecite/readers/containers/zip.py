"""ZIP archives."""

import unicodedata
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from seecite.core.errors import UnreadableError
from seecite.readers.containers import members
from seecite.readers.containers.members import Contents, Member
from seecite.readers.kinds import is_clutter
from seecite.readers.options import Options

read = members.read

_LOCKED, _UNICODE_NAME = 0x1, 0x800


def count_pages(path: Path, options: Options) -> float:
    return path.stat().st_size / 30_000


def contents(path: Path, options: Options) -> Contents:
    try:
        archive = ZipFile(path)
    except BadZipFile:
        raise UnreadableError("it is damaged or is not a ZIP file; make it again") from None
    with archive:
        files = [(_name(entry), entry) for entry in archive.infolist() if not entry.is_dir()]
        yield [
            Member(name, entry.file_size, partial(_opened, archive, entry, options))
            for name, entry in files
            if not any(is_clutter(step) for step in name.split("/") if step.strip("."))
        ]


def _name(entry: ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UNICODE_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name)


def _opened(archive: ZipFile, entry: ZipInfo, options: Options) -> IO[bytes]:
    """No more can be read from it than the size that it declares."""
    if not entry.flag_bits & _LOCKED:
        return archive.open(entry)
    for password in options.passwords:
        with suppress(RuntimeError):
            return archive.open(entry, pwd=password.encode())
    raise UnreadableError("it is locked with a password; give that with --password, or unpack the archive")
