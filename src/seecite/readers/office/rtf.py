"""RTF. What the parser would leak or flatten is first written into the file's codes as a viewer shows it."""

import re
from collections.abc import Iterator

from seecite.readers.documents.cells import text_of
from seecite.readers.documents.flow import Piece
from seecite.readers.documents.runs import raised
from seecite.readers.office.conversion import Converted

_HEADING_STYLE = re.compile(rb"\{\\s(\d+)[^{};]{0,2000}[ \n](?:[Hh]eading (\d)|Title);")
_CODES = re.compile(
    rb"\\\\|(?P<unseen>\\(?:v|deleted|striked)(?![a-z]))"
    rb"|(?P<formatting>\\super(?:\s*\\(?!nosupersub|plain|par|u\d)[a-z]+-?\d*+){0,20}+\s*+)(?P<figure>[-+\d]+)"
)


def pieces_in(content: bytes) -> Iterator[Piece]:
    return Converted(_with_outline(_CODES.sub(_shown, content)), "rtf").whole()


def properties_in(content: bytes) -> dict[str, str]:
    page = found[0] if (found := re.search(rb"\\ansicpg\d+", content[:1000])) else b""
    written = re.findall(rb"\{\\(title|author|subject|keywords) ([^{}]{1,2000})\}", content)
    return {
        name.decode(): " ".join(map(text_of, pieces_in(rb"{\rtf1\ansi%b %b\par}" % (page, words))))
        for name, words in written[:8]
    }


def _with_outline(content: bytes) -> bytes:
    """The parser knows a heading by its outline level, which some programs leave to the name of its style."""
    levels = {style: int(level or 1) - 1 for style, level in _HEADING_STYLE.findall(content)}

    def levelled(use: re.Match[bytes]) -> bytes:
        return use[0] + rb"\outlinelevel%d" % levels[use[1]] if use[1] in levels else use[0]

    return re.sub(rb"\\\\|\\s(\d+)", levelled, content) if levels else content


def _shown(found: re.Match[bytes]) -> bytes:
    if found["unseen"]:
        return rb"\strike"  # Text that is struck through is left out.
    if not found["figure"]:
        return found[0]
    letters = "".join(rf"\u{ord(letter)} " for letter in raised(found["figure"].decode()))
    return found["formatting"] + rb"{\uc0%b}" % letters.encode()
