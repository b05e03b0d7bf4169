"""A video or a sound file as items: one for each stretch of speech, and one for each shot that adds to those."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from seecite.core.errors import UnreadableError
from seecite.core.items import Item
from seecite.core.source import Source
from seecite.readers.kinds import subtitles_beside
from seecite.readers.media import streams, subtitles
from seecite.readers.media.cues import Cue, grouped, spoken_item
from seecite.readers.media.shots import Shot, shots_in
from seecite.readers.media.speech import transcribe
from seecite.readers.options import Options, Reading
from seecite.readers.pages.ocr import recognise

LONGEST_HOURS = 48
_SECONDS_AN_ITEM = 6
_COVERED = 0.7
"""The share of a wordless shot that speech must fill for the shot to need no item of its own."""


def count_pages(path: Path, options: Options) -> float:
    with streams.opened(path) as container:
        if not (container.streams.audio or container.streams.video):
            raise UnreadableError("it holds neither sound nor pictures")
        if streams.duration(container) > LONGEST_HOURS * 3600:
            raise UnreadableError(f"it is over the limit of {LONGEST_HOURS} hours; split it")
        return streams.duration(container) / _SECONDS_AN_ITEM


def read(path: Path, options: Options) -> Reading:
    speech = grouped(_speech(path, options))
    waiting, shot = next(speech, None), None
    for shot in shots_in(path):
        spoken = 0.0
        while waiting and (waiting[0].start + waiting[-1].end) / 2 < shot.end:
            yield spoken_item(path, waiting, seen=True), shot.picture
            spoken += min(waiting[-1].end, shot.end) - max(waiting[0].start, shot.start)
            waiting = next(speech, None)
        item = _shot_item(path, shot, options)
        if item.text or spoken < _COVERED * (shot.end - shot.start):
            yield item, shot.picture
    while waiting:
        yield spoken_item(path, waiting, seen=bool(shot)), shot.picture if shot else None
        waiting = next(speech, None)


def _speech(path: Path, options: Options) -> Iterable[Cue]:
    beside = subtitles_beside(path)
    return (beside and subtitles.from_file(beside[0])) or subtitles.from_stream(path) or transcribe(path, options)


def _shot_item(path: Path, shot: Shot, options: Options) -> Item:
    lines = recognise(shot.picture, may_be_turned=False, languages=options.ocr_languages)
    text = "\n".join(" ".join(word.text for word in line) for line in lines)
    times = np.tile(np.array([shot.start, shot.end], np.float32), (len(text.split()), 1))
    source = Source(str(path), start=shot.start, end=shot.end, part=0)
    return Item(source, text, np.empty((0, 4), np.float32), word_times=times)
