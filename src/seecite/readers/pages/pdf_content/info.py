"""What a PDF says of itself: its title, author, date and bookmarks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import islice

import pypdfium2 as pdfium

from seecite.core.blocks import FileInfo, Section
from seecite.core.source import Source

_MOST_BOOKMARKS = 10_000
_LONGEST_VALUE = 500
# What programs write when nobody has given a value.
_JUNK = re.compile(
    r"\(?(untitled|unknown|unspecified|anonymous|none|null|title|document|presentation|slide|print|scan|sheet|book"
    r"|powerpoint presentation|microsoft office user|user|admin|administrator|owner)[\s_-]*(document)?[\s_-]*\d*\)?"
    r"|microsoft (word|powerpoint|excel) - .*|.*\.(docx?|pptx?|xlsx?|pdf|indd|qx[dp]|dvi|tex|rtf|odt|txt|ai|psd|cdr"
    r"|html?|jpe?g|png|tiff?)|[a-z]:\\.*|[\W\d_]*",
    re.IGNORECASE,
)


def info_of(document: pdfium.PdfDocument, path: str) -> FileInfo:
    known = {key.lower(): _value(document, key) for key in ("Author", "Subject", "Keywords")} | {
        "date": _date(document)
    }
    metadata = {key: value for key, value in known.items() if value}
    return FileInfo(_value(document, "Title"), metadata, list(_bookmarks(document, path)))


def _stored(document: pdfium.PdfDocument, key: str) -> str:
    with suppress(UnicodeError):
        return " ".join(document.get_metadata_value(key).replace("\0", "").split())[:_LONGEST_VALUE]
    return ""


def _value(document: pdfium.PdfDocument, key: str) -> str | None:
    value = _stored(document, key)
    return None if _JUNK.fullmatch(value) else value


def _date(document: pdfium.PdfDocument) -> str | None:
    if found := re.match(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)", _stored(document, "CreationDate")):
        with suppress(ValueError):
            return date(*map(int, found.groups())).isoformat()
    return None


def _bookmarks(document: pdfium.PdfDocument, path: str) -> Iterator[Section]:
    for bookmark in islice(document.get_toc(), _MOST_BOOKMARKS):
        with suppress(UnicodeError):
            title, target = " ".join(bookmark.get_title().replace("\0", "").split()), bookmark.get_dest()
            if title and target and (index := target.get_index()) is not None and index < len(document):
                yield Section(title[:_LONGEST_VALUE], bookmark.level + 1, Source(path, index + 1))
