"""Heat maps of a model's attention, drawn over the pictures that it saw."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image

from seecite.agent.trace import Trace
from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.library import Library
from seecite.readers.pixels import render

_EDGE = 800
_COLOUR = (234, 40, 20)
_STRONGEST = 170


@dataclass(frozen=True)
class HeatPicture:
    call: int
    source: Source
    share: float
    """Of that call's attention to pictures."""
    image: Image.Image


def heat_pictures(library: Library, trace: Trace) -> Iterator[HeatPicture]:
    """The library's pictures that each call saw. The strongest colour is that call's hottest cell."""
    for call, step in enumerate(trace.steps, 1):
        hottest = max((np.max(heat.cells) for heat in step.reply.attention), default=0)
        for heat in step.reply.attention:
            if heat.source and (item := library.tools().read.containing(heat.source)):
                with suppress(UnreadableError):
                    image, cells = render(item, heat.source.box, _EDGE).convert("RGB"), np.array(heat.cells)
                    strength = Image.fromarray((_STRONGEST * cells / hottest).astype(np.uint8))
                    image.paste(_COLOUR, mask=strength.resize(image.size, Image.Resampling.BILINEAR))
                    yield HeatPicture(call, heat.source, float(cells.sum()), image)
