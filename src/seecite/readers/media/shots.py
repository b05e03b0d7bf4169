"""Cutting a video into shots as it is decoded. Only a few frames are held at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from seecite.readers.media import streams

FRAME_EDGE = 1280
_STEP = 0.5
"""Seconds between the frames that are compared."""
_SHORTEST, _LONGEST_MOVING, _LONGEST = 1.0, 6.0, 120.0
# Shares of the picture that differ: in a cut, in a scene that has moved on, and in a slide that has gained a word.
_CUT, _MOVED, _TOUCHED = 0.35, 0.02, 0.0003
_CANDIDATES = 12

Thumbnail = NDArray[np.int16]


@dataclass(frozen=True)
class Shot:
    start: float
    end: float
    picture: Image


@dataclass
class _Take:
    start: float
    first: Thumbnail
    frames: list[av.VideoFrame] = field(default_factory=list)
    still: bool = True

    def ends_at(self, time: float, thumbnail: Thumbnail, change: float) -> bool:
        length = time - self.start
        jumped = change > _CUT or (self.still and change > _TOUCHED)
        moved_on = length >= _LONGEST_MOVING and _difference(self.first, thumbnail) > _MOVED
        return length >= _SHORTEST and (jumped or moved_on or length >= _LONGEST)

    def shot(self, end: float) -> Shot:
        middle = self.frames[len(self.frames) // 2]
        return Shot(round(self.start, 2), round(end, 2), streams.upright(middle, FRAME_EDGE))


def shots_in(path: Path) -> Iterator[Shot]:
    with streams.opened(path) as container:
        if (stream := streams.video_stream(container)) is None:
            return
        stream.cctx.thread_type = "AUTO"
        shrink = av.video.reformatter.VideoReformatter()
        take, previous, due, time = None, None, 0.0, 0.0
        for time, frame in streams.frames(container, stream):
            if time < due:
                continue
            due = time + 0.99 * _STEP
            thumbnail = shrink.reformat(frame, 256, 144, "gray", interpolation="AREA").to_ndarray().astype(np.int16)
            change = 0.0 if previous is None else _difference(previous, thumbnail)
            if take is None or take.ends_at(time, thumbnail, change):
                if take:
                    yield take.shot(time)
                take = _Take(time, thumbnail)
            elif change > _TOUCHED:
                # A fade between slides is over within a second, and leaves the slide still.
                take.still = time - take.start < _SHORTEST
            if len(take.frames) < _CANDIDATES:
                take.frames.append(frame)
            previous = thumbnail
        if take:
            yield take.shot(max(streams.duration(container), time + 0.04))


def _difference(one: Thumbnail, other: Thumbnail) -> float:
    return float((np.abs(one - other) > 24).mean())
