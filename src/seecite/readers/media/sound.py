"""A recording's sound as Whisper takes it: mono windows of at most 30 s, cut where it is quiet."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from seecite.core.items import Floats
from seecite.readers.media import streams

RATE = 16_000
_LONGEST, _SHORTEST, _SLICE = 30 * RATE, 22 * RATE, RATE // 5
_SILENCE = 1e-3
_STEADY, _STEADY_SLICES = 1.5, 10
_GAP = 0.25


class Window(NamedTuple):
    start: float
    samples: Floats

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE


def windows_in(path: Path) -> Iterator[Window]:
    """Silence and steady noise are left out: Whisper hears words in them, and dates speech from their beginning."""
    for window in _windows(path):
        levels = _loudness(window.samples)
        loud = np.flatnonzero(levels > max(_SILENCE, float(levels.max(initial=0)) / 50)).tolist()
        if loud and not _is_steady(levels[loud[0] : loud[-1] + 1]):
            first, last = max(loud[0] - 1, 0) * _SLICE, (loud[-1] + 2) * _SLICE
            yield Window(window.start + first / RATE, window.samples[first:last])


def _is_steady(levels: Floats) -> bool:
    """Speech rises and falls with its syllables; a hiss or a hum does not. The ends may be only partly filled."""
    return len(levels) > _STEADY_SLICES and bool(levels[1:-1].max() < _STEADY * levels[1:-1].min())


def _windows(path: Path) -> Iterator[Window]:
    start, held, count = 0.0, [np.empty(0, np.float32)], 0
    for time, samples in _decoded(path):
        # The timestamps rule, not the count of samples: sound may start late, or have holes.
        if abs(time - start - count / RATE) > _GAP:
            yield Window(start, np.concatenate(held))
            start, held, count = time, [], 0
        held.append(samples)
        count += len(samples)
        if count > _LONGEST:
            sound = np.concatenate(held)
            cut = _SHORTEST + int(_loudness(sound[_SHORTEST:_LONGEST]).argmin()) * _SLICE + _SLICE // 2
            yield Window(start, sound[:cut])
            start, held, count = start + cut / RATE, [sound[cut:]], count - cut
    yield Window(start, np.concatenate(held))


def _decoded(path: Path) -> Iterator[tuple[float, Floats]]:
    with streams.opened(path) as container:
        if container.streams.audio:
            resampler = av.AudioResampler("flt", "mono", RATE)
            for time, frame in streams.frames(container, container.streams.audio[0]):
                if parts := [part.to_ndarray()[0] for part in resampler.resample(frame)]:
                    yield time, np.concatenate(parts)


def _loudness(samples: Floats) -> Floats:
    slices = samples[: len(samples) // _SLICE * _SLICE].reshape(-1, _SLICE)
    return np.asarray(np.sqrt((slices**2).mean(axis=1)))
