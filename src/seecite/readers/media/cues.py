"""Timed speech, and the items that it makes."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seecite.core.items import Item
from seecite.core.source import Source

_SHORTEST, _LONGEST, _PAUSE = 3.0, 12.0, 2.0


class Cue(NamedTuple):
    start: float
    end: float
    text: str


def grouped(cues: Iterable[Cue]) -> Iterator[list[Cue]]:
    """Runs of cues long enough to be found and short enough to point at, ending with a sentence where they can."""
    group: list[Cue] = []
    for cue in cues:
        if group:
            complete = group[-1].end - group[0].start >= _SHORTEST and group[-1].text[-1] in ".!?。"
            if complete or cue.end - group[0].start > _LONGEST or cue.start - group[-1].end > _PAUSE:
                yield group
                group = []
        group.append(cue)
    if group:
        yield group


def spoken_item(path: Path, cues: Sequence[Cue], seen: bool = False) -> Item:
    """A line for each cue. Its words share its time by their length."""
    times = []
    for start, end, text in cues:
        letters = np.cumsum([0, *(len(word) + 1 for word in text.split())])
        edges = start + (end - start) * letters / letters[-1]
        times.append(np.column_stack([edges[:-1], edges[1:]]))
    source = Source(str(path), start=round(cues[0].start, 2), end=round(max(cue.end for cue in cues), 2))
    boxes = np.empty((0, 4), np.float32) if seen else None
    return Item(source, "\n".join(cue.text for cue in cues), boxes, word_times=np.concatenate(times).astype(np.float32))


def cues_in(item: Item) -> Iterator[Cue]:
    """The cues that a spoken item was made from. A shot, which has a part number, has none."""
    if item.word_times is None or item.source.part is not None:
        return
    first = 0
    for line in item.text.split("\n"):
        last = first + len(line.split()) - 1
        yield Cue(float(item.word_times[first, 0]), float(item.word_times[last, 1]), line)
        first = last + 1
