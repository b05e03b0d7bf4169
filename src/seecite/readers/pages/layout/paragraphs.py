"""Gathering the lines that are in no table into paragraphs, and labels with their values."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from seecite.readers.pages.layout.runs import BULLETS, MARKER, TICKS, Row, Run, joined

type Place = tuple[int, int, float]
"""A position in reading order: the region, the row within it, and how far along that."""

CLAUSE = re.compile(r"\d{1,2}(\.\d{1,2})+\.?")
_LABEL = re.compile(r"(?:[^\s:.,;]+\.? ){0,3}[^\s:,;]*[^\s:\d] ?[:：] (?=\S)")
_SENTENCE_END = tuple(".!?:。")
_WIDEST_LEADING = 2.5


@dataclass(eq=False)
class Chain:
    """Lines that are read one after the other."""

    place: Place
    lines: list[Run]
    is_alone: bool
    """Whether nothing else in its column is level with its first line."""


def chains_of(regions: Sequence[Sequence[Row]], rough: bool) -> list[Chain]:
    """Each line is linked to the one above it, so text that stands side by side is never interleaved."""
    placed = [
        Chain((number, at, run.left), [run], len(row) == 1)
        for number, region in enumerate(regions)
        for at, row in enumerate(_whole_lines(region))
        for run in row
    ]
    linker = _Linker(regions, rough)
    chains: list[Chain] = []
    within_reach: list[Chain] = []
    for chain in sorted(placed, key=lambda chain: chain.lines[0].top):
        line = chain.lines[0]
        within_reach = [c for c in within_reach if line.top - c.lines[-1].top < _WIDEST_LEADING * c.lines[-1].size]
        above = [other for other in within_reach if line.overlaps(other.lines[-1])]
        nearest = max(above, key=lambda c: c.lines[-1].top - abs(c.lines[-1].left - line.left) / 50, default=None)
        if nearest and linker.links(nearest, chain):
            nearest.lines.append(line)
        else:
            chains.append(chain)
            within_reach = [*(other for other in within_reach if other not in above), chain]
    return list(_across_columns(_side_by_side(sorted(chains, key=lambda chain: chain.place))))


def label_length(line: Run) -> int:
    """How many words at the start of a line name the rest of it."""
    if line.label:
        return line.label
    found = ":" in line.text and not line.text[0].islower() and _LABEL.match(line.text)
    return len(found[0].split()) if found else 0


def has_marker(line: Run) -> bool:
    if len(line.words) < 2:
        return False
    first, second = line.words[0].text, line.words[1].text
    return bool(MARKER.fullmatch(first) or (CLAUSE.fullmatch(first) and second[0].isupper() and len(line.words) > 3))


def _whole_lines(rows: Sequence[Row]) -> Iterator[Row]:
    """Rows in which a line's pieces are one run, and so are a label and its value."""
    for at, row in enumerate(rows):
        near = [run for other in rows[max(at - 1, 0) : at + 2] if other is not row for run in other] if row[1:] else []
        lines: Row = row[:1]
        for before, run in pairwise(row):
            if _labels(lines[-1], run, rows[at + 1] if at + 1 < len(rows) else ()):
                lines[-1] = Run(lines[-1].words + run.words, run.order, label=len(lines[-1].words))
            elif _is_same_line(before, run, near) or (
                lines[-1].label and (run.is_figure or run.text.startswith(TICKS))
            ):
                label = lines[-1].label * (not run.is_figure)
                lines[-1] = joined([lines[-1], run])
                lines[-1].label = label
            else:
                lines.append(run)
        yield lines


def _labels(label: Run, value: Run, below: Sequence[Run]) -> bool:
    if label.label or label.typed or not any(map(str.isalpha, label.text)) or len(label.words) > 12:
        return False
    if value.typed or value.words[0].text in TICKS:
        return label.words[0].text not in TICKS
    if label.text.endswith((":", "：")):
        return not value.text.endswith(":") and not label_length(value) and not label.text[0].islower()
    wraps = any(run.overlaps(label) and run.text[0].islower() and run.top - label.bottom < label.size for run in below)
    is_amount = value.is_figure or (len(value.words) <= 2 and Run(value.words[:1], 0).is_figure)
    return is_amount and not wraps and not label.text[0].islower() and value.left - label.right > label.size


def _is_same_line(before: Run, run: Run, near: Sequence[Run]) -> bool:
    """A wide space in justified text has words above or below it."""
    gap = (run.left - before.right) / before.size
    if not 0.7 < run.size / before.size < 1.4:
        return False
    if (
        gap < (1.6 if run.order == before.order + 1 else 1.2)
        or (before.is_figure and run.is_figure)
        or (gap < 4 and re.fullmatch(r"[\d.]{1,8}", before.text))
    ):
        return True
    is_unfinished = len(before.words) > 3 and not before.text.endswith(_SENTENCE_END)
    if gap < 2.5 and is_unfinished and run.order == before.order + 1 and run.text.lstrip("(")[:1].islower():
        return True  # An icon stands in the sentence.
    return gap < 5 and any(
        other.left < before.right
        and run.left < other.right
        and abs(other.top - run.top) < (3.5 if run.order == before.order + 1 else 1.8) * run.size
        for other in near
    )


class _Linker:
    def __init__(self, regions: Sequence[Sequence[Row]], rough: bool) -> None:
        steps = [
            (below[0].top - above[0].top) / above[0].size
            for region in regions
            for above, below in pairwise(region)
            if above and below and below[0].starts_midway and len(above[0].text) > 20 and below[0].overlaps(above[0])
        ]
        usual = median(steps) if steps else 0
        self._leading = max(1.2 * usual, 1.45) * (1.15 if rough else 1)
        self._size_ratio = 1.45 if rough else 1.12

    def links(self, chain: Chain, following: Chain) -> bool:
        first, above, line = chain.lines[0], chain.lines[-1], following.lines[0]
        step = (line.bottom - above.bottom) / max(above.size, line.size)
        is_midway = line.text[0].islower() and not above.text.endswith(_SENTENCE_END)
        ratio = max(above.size, line.size) / min(above.size, line.size)
        if step < 0.5 or line.label or line.text[0] in BULLETS or line.words[0].text in TICKS:
            return False
        if line.typed:
            return above is first and not (above.typed or above.label)
        if has_marker(line) and (has_marker(first) or above.text.endswith((*_SENTENCE_END, ";")) or above.bold):
            return False
        if is_midway and len(above.text) > 20:
            return ratio < self._size_ratio + 0.15
        # Blocks that stand side by side, as addresses do, are often set more loosely.
        is_beside = not (chain.is_alone or following.is_alone) and abs(line.left - above.left) < line.size / 2
        if (
            step > max(self._leading, 2 * is_beside)
            or ratio > self._size_ratio
            or (above.bold != line.bold and not is_midway)
        ):
            return False
        if chain.place[0] != following.place[0] and (len(above.words) < 5 or above.text.endswith(_SENTENCE_END)):
            return False
        if first.label:
            return line.left > first.words[first.label].left - line.size
        is_short_and_flush = len(above.words) < 6 and abs(above.left - line.left) < line.size / 2
        if label_length(line) and (label_length(first) or is_short_and_flush or above.text.endswith(_SENTENCE_END)):
            return False
        if label_length(first) and len(first.words) < 8 and len(chain.lines) == 1:
            return is_midway
        if above.text.endswith(_SENTENCE_END):
            is_indented = line.left > above.left + 0.8 * line.size and not (above is first and has_marker(first))
            is_short = above.right < max(first.right, line.right) - 8 * line.size
            return not is_indented and not is_short
        return not (has_marker(first) and line.left < first.left - line.size)


def _side_by_side(chains: Sequence[Chain]) -> Iterator[Chain]:
    """Single lines that are level with each other are read as one, and a pair of them as a label and its value."""
    for _, group in groupby(chains, lambda chain: chain.place[:2]):
        level = list(group)
        lines = [line for chain in level for line in chain.lines]
        if len(lines) != len(level) or len(level) == 1 or any(map(label_length, lines)):
            yield from level
            continue
        line = joined(lines)
        name = lines[0].text
        if len(lines) == 2 and name[0].isupper() and len(lines[0].words) <= 4 and name.replace(" ", "").isalpha():
            line.label = len(lines[0].words) * (lines[0].size < 1.1 * lines[1].size)
        yield Chain(level[0].place, [line], False)


def _across_columns(chains: Iterable[Chain]) -> Iterator[Chain]:
    """A paragraph that is cut by the foot of a column goes on at the head of the next."""
    current = None
    for chain in chains:
        line = chain.lines[0]
        if current and current.place[0] != chain.place[0] and line.text[0].islower() and len(current.lines) > 1:
            last = current.lines[-1]
            is_cut = not last.text.endswith(_SENTENCE_END) and len(last.words) > 3
            if is_cut and line.top < last.top and abs(line.size - last.size) < 0.1 * line.size:
                current.lines += chain.lines
                continue
        if current:
            yield current
        current = chain
    if current:
        yield current
