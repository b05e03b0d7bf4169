"""Markdown and plain text, as passages that know their lines and heading."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from charset_normalizer import from_bytes
from markdown_it import MarkdownIt

from seecite.core.errors import UnreadableError
from seecite.core.items import Item
from seecite.core.passages import passages
from seecite.core.source import Source

MAX_BYTES = 20_000_000
_ITEM_WORDS = 160
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def count_pages(path: Path, passwords: Sequence[str]) -> float:
    return min(path.stat().st_size, MAX_BYTES) / 6000


def read(path: Path, passwords: Sequence[str]) -> Iterator[tuple[Item, None]]:
    lines = decode(path).split("\n")
    headings = _headings(lines) if path.suffix.lower() in (".md", ".markdown") else {}
    starts = sorted({0, *headings})
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        section = "\n".join(lines[start:end])
        line, offset = start + 1, 0
        for span in passages(section, _ITEM_WORDS):
            line += section.count("\n", offset, span.start)
            offset = span.start
            text = section[span.start : span.end]
            yield (
                Item(Source(str(path), lines=(line, line + text.count("\n")), heading=headings.get(start)), text),
                None,
            )


def decode(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableError(f"it is over the limit of {MAX_BYTES // 10**6} MB for text; split it")
    match = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise UnreadableError("it is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", str(match)))


def _headings(lines: list[str]) -> dict[int, str]:
    """Each section's first line and heading. A heading with only another beneath it joins that section."""
    tokens = [token for token in MarkdownIt().parse("\n".join(lines)) if token.map]
    headings: dict[int, str] = {}
    start = 0
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            if index < 2 or tokens[index - 2].type != "heading_open":
                start = token.map[0]
            headings[start] = tokens[index + 1].content
    return headings
