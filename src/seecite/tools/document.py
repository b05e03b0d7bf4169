"""The tools that give one file's outline, and its content as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from seecite.core.blocks import Block, Heading, Paragraph, Section, Table, Words
from seecite.core.errors import MissingPathError, UnreadableError, UsageError
from seecite.core.folding import folded
from seecite.core.items import Item, is_line_for_line
from seecite.core.rendering import markdown
from seecite.core.source import Source, clock
from seecite.core.terms import terms
from seecite.index.retrieval.scope import Scope
from seecite.readers.media.cues import Cue, cues_in

Pages = int | str | Iterable[int]
_MOST_PAGES = 100_000
_FAR = 10**9
_LISTED = 12


class Document:
    """One file that is in scope, and still is what was indexed."""

    def __init__(self, scope: Scope, path: str) -> None:
        self._scope, self._store, self._path = scope, scope.searcher.store, path
        if not (scope.includes(path) and (record := scope.catalogue.files.get(path))):
            raise MissingPathError(f"Nothing in the library is at {path}. Check the path, or index it first.")
        if not record.items and (record.problem or record.pending):
            raise UnreadableError(f"{path} is not read: {record.problem or 'indexing has yet to reach it'}.")
        if not scope.is_current(path):
            raise MissingPathError(f"{path} has changed or gone since it was indexed. Index it again.")
        self._record = record

    def outline(self) -> list[Section]:
        if not self._record.lacks_structure:
            return [section for section in self._store.outline(self._path) if not self._scope.hides(section.source)]
        sections = groupby((item.source for item in self._items()), lambda source: source.heading)
        return [Section(heading, 1, next(sources)) for heading, sources in sections if heading]

    def cues(self) -> list[Cue]:
        """What is said in it, if it is a recording."""
        return sorted(cue for item in self._items() for cue in cues_in(item))

    def read(
        self,
        pages: Pages | None = None,
        section: Section | str | None = None,
        start: float | None = None,
        end: float | None = None,
    ) -> str:
        """The whole file, or what meets all these conditions. `start` and `end` are seconds, lines or rows."""
        parts = groupby(self.items(pages, section, start, end), _marker)
        return "\n\n".join(
            filter(None, (text for marker, own in parts for text in (marker, markdown(_blocks_of(own)))))
        )

    def items(
        self, pages: Pages | None, section: Section | str | None, start: float | None, end: float | None
    ) -> list[Item]:
        """The items that `read` draws on, each with only the blocks that meet the conditions."""
        wanted = None if pages is None else page_numbers(pages)
        between = None if start is None and end is None else _checked_range(start or 0, _FAR if end is None else end)
        items = self._items(wanted, between) if section is None else _in_section(self._items(), self.outline(), section)
        if wanted is not None and not (items := [item for item in items if item.source.page in wanted]):
            length = self._scope.catalogue.lengths.get(self._path, (None, None))[0]
            raise UsageError(f"There is nothing on those pages. The file has {length or 'no pages'}.")
        if between and not (items := _between(items, *between)):
            raise UsageError(
                "There is nothing there. `start` and `end` are seconds, lines or rows, where a file has them."
            )
        return items

    def _items(self, pages: set[int] | None = None, between: tuple[float, float] | None = None) -> list[Item]:
        items = self._store.items_of(self._path, pages, between)
        return [item for item in items if not self._scope.hides(item.source)]


def page_numbers(pages: Pages) -> set[int]:
    """From a number, some numbers, or a text such as "3-5, 9"."""
    if not isinstance(pages, str):
        ranges = [(page, page) for page in ([pages] if isinstance(pages, int) else pages)]
    elif re.fullmatch(r"\s*\d{1,6}(\s*[-–]\s*\d{1,6})?\s*(,\s*\d{1,6}(\s*[-–]\s*\d{1,6})?\s*){0,99}", pages):
        ranges = [(int(first), int(last or first)) for first, last in re.findall(r"(\d+)(?:\s*[-–]\s*(\d+))?", pages)]
    else:
        ranges = []
    if not ranges or not all(isinstance(first, int) and 1 <= first <= last <= _MOST_PAGES for first, last in ranges):
        raise UsageError('Pages count from 1. Give a number, or a list such as "3-5, 9".')
    return {page for first, last in ranges for page in range(first, last + 1)}


def _checked_range(start: float, end: float) -> tuple[float, float]:
    if not 0 <= start <= end <= _FAR:
        raise UsageError("`start` and `end` count from 0, and `end` may not come before `start`.")
    return start, end


def _marker(item: Item) -> str:
    """A comment that says where what follows stands, so that it can be cited."""
    source = item.source
    place = Source(source.path, source.page, member=source.member).position
    label = f', printed "{item.label}"' if item.label and item.label != str(source.page) else ""
    return "<!-- " + " ".join(f"{place}{label}".split()).replace("-->", "--&gt;") + " -->" if place else ""


def _blocks_of(items: Iterable[Item]) -> Iterator[Block]:
    for item in items:
        if item.source.start is not None and item.text:
            yield Paragraph(f"[{clock(item.source.start)}] {item.text}")
        else:
            yield from item.blocks or [Paragraph(item.text)]


def _between(items: Sequence[Item], start: float, end: float) -> list[Item]:
    def overlaps(first: float | None, last: float | None) -> bool:
        return first is not None and last is not None and first <= end and start <= last

    def part_of(block: Block) -> Block | None:
        if isinstance(block, Table):
            rows = [row for row in block.rows if not row.number or start <= row.number <= end]
            return replace(block, rows=rows) if rows else None
        if not block.lines or not is_line_for_line(block):
            return block if not block.lines or overlaps(*block.lines) else None
        lines = [line for number, line in enumerate(block.text.split("\n"), block.lines[0]) if start <= number <= end]
        return replace(block, text="\n".join(lines)) if lines else None

    touched = (item for item in items if overlaps(*(item.source.lines or (item.source.start, item.source.end))))
    return _nonempty((item, tuple(filter(None, map(part_of, item.blocks)))) for item in touched)


def _in_section(items: Sequence[Item], outline: Sequence[Section], wanted: Section | str) -> list[Item]:
    """From a section's heading up to the next heading that is not below it."""
    at = _section_number(outline, wanted)
    following = next((section for section in outline[at + 1 :] if section.level <= outline[at].level), None)
    first, _ = _position(items, outline[at], (0, -1))
    # Where the next heading cannot be found on its page, the section may run on into that page.
    last, is_exact = _position(items, following, first) if following else ((len(items), 0), True)
    last = last if is_exact else (last[0] + 1, 0)
    return _nonempty(
        (item, tuple(block for place, block in enumerate(item.blocks) if first <= (number, place) < last))
        for number, item in enumerate(items)
        if first[0] <= number and (number, 0) < last
    )


def _section_number(outline: Sequence[Section], wanted: Section | str) -> int:
    if isinstance(wanted, Section) and wanted in outline:
        return outline.index(wanted)
    name = wanted if isinstance(wanted, str) else wanted.title
    words, titles = _words(name), [_words(section.title) for section in outline]
    matching = [at for at, title in enumerate(titles) if title == words]
    matching = matching or [at for at, title in enumerate(titles) if words.strip() and words in title]
    if len(matching) == 1 or (matching and len({titles[at] for at in matching}) == 1):
        return matching[0]
    if not outline:
        raise MissingPathError("This file has no outline. Read it whole, or by pages.")
    choices = "; ".join(outline[at].title for at in (matching or range(len(outline)))[:_LISTED])
    raise MissingPathError(
        f'{"Several sections are" if matching else "No section is"} called "{name}". Try: {choices}.'
    )


def _position(items: Sequence[Item], section: Section, after: tuple[int, int]) -> tuple[tuple[int, int], bool]:
    """The item and block at which a section starts, and whether its heading was found there."""
    title, place = _words(section.title), section.source
    near = [number for number, item in enumerate(items) if item.source.contains(place)] or [len(items)]
    blocks = [
        ((number, at), block)
        for number in near
        for at, block in enumerate(items[number].blocks if number < len(items) else ())
        if isinstance(block, Words) and (number, at) > after
    ]
    exact = (at for at, block in blocks if isinstance(block, Heading) and _words(block.text) == title)
    # A bookmark often lacks its heading's number, or has one that the heading lacks.
    own = ((at, _words(block.text)) for at, block in blocks if isinstance(block, Heading) or len(block.text) < 120)
    alike = (at for at, words in own if title in words or (words in title and 2 * len(words) > len(title)))
    found = next(exact, None) or next(alike, None)
    return (found, True) if found else ((near[0], 0), not blocks and place.page is None)


def _nonempty(trimmed: Iterable[tuple[Item, tuple[Block, ...]]]) -> list[Item]:
    return [replace(item, blocks=blocks) for item, blocks in trimmed if blocks or not item.blocks]


def _words(text: str) -> str:
    return f" {' '.join(terms(folded(text)))} "
