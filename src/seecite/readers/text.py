"""Markdown and plain text, as passages that know their lines, their heading and the pictures in them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from seecite.core.items import Item
from seecite.core.passages import ITEM_WORDS, passages
from seecite.core.source import Source
from seecite.readers.decoding import decode
from seecite.readers.options import Options, Reading
from seecite.readers.picture import local_path

_MARKDOWN = MarkdownIt().enable("table")


def count_pages(path: Path, options: Options) -> float:
    return path.stat().st_size / 6000


def read(path: Path, options: Options) -> Reading:
    lines = decode(path.read_bytes()).split("\n")
    is_markdown = path.suffix.lower() in (".md", ".markdown")
    tokens = [token for token in _MARKDOWN.parse(_without_front_matter(lines)) if token.map] if is_markdown else []
    headings, pictures = _headings(tokens), list(_pictures(tokens))
    tables = [token.map for token in tokens if token.type == "table_open" and token.map]
    starts = sorted({0, *headings})
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        section = "\n".join(lines[start:end])
        first, offset = start, 0
        for span in passages(section, ITEM_WORDS):
            first += section.count("\n", offset, span.start)
            offset = span.start
            text = section[span.start : span.end]
            last = first + text.count("\n")
            header = "".join(f"{lines[top]}\n" for top, bottom in tables if top < first < bottom)
            embeds = tuple(address for line, address in pictures if first <= line <= last)
            source = Source(str(path), lines=(first + 1, last + 1), heading=headings.get(start))
            # Passages of one very long line would otherwise share a place.
            mid_line = section[span.start - 1 : span.start] not in ("", "\n") and first == last
            yield Item(replace(source, part=span.start) if mid_line else source, header + text, embeds=embeds), None


def _without_front_matter(lines: list[str]) -> str:
    """Its closing dashes would make a heading of the line above them."""
    return re.sub(r"\A---\n.*?\n---(?=\n)", lambda found: "\n" * found[0].count("\n"), "\n".join(lines), flags=re.S)


def _headings(tokens: list[Token]) -> dict[int, str]:
    """Each section's first line and heading. A heading with only another beneath it joins that section."""
    headings: dict[int, str] = {}
    start = 0
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            if index < 2 or tokens[index - 2].type != "heading_open":
                start = token.map[0]
            headings[start] = tokens[index + 1].content
    return headings


def _pictures(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    """Each local picture with its line, whether written in Markdown, in HTML or as a wiki's ![[link]]."""
    for token in tokens:
        if token.map and token.type in ("inline", "html_block"):
            addresses = [str(child.attrs["src"]) for child in token.children or () if child.type == "image"]
            addresses += re.findall(r"""(?:<img\b[^>]*?\bsrc=["']|!\[\[)([^"'|\]]+)""", token.content)
            yield from ((token.map[0], path) for path in map(local_path, addresses) if path)
