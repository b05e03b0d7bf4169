"""Regions, from models that were trained to give them in another way than the agent asks for.

Such a model is asked for its own convention, which it keeps to best, and its reply is converted.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from seecite.models.grids import Size
from seecite.models.protocol import Model, Reply, Request

_LABEL = re.compile(r"^(?:\[S|Source )(\d+)", re.M)
_FLAT_OBJECT = re.compile(r'\{(?:"(?:[^"\\]|\\.)*"|[^{}"])*\}')
_SOURCE = re.compile(r'(?<!\\)"source"\s*:\s*"?\[?S?(\d+)')
_REGION = re.compile(r'(?<!\\)("region"\s*:\s*)\[' + ",".join([r"\s*(-?\d+(?:\.\d+)?)\s*"] * 4) + r"\]")


@dataclass(frozen=True)
class Convention:
    names: str
    """A regular expression for the names of the models that have it."""
    wording: str
    to_thousandths: Callable[[list[float], Size], list[float]]


_CONVENTIONS = (
    Convention(
        r"qwen[-_]?2[._]?5[-_]?(vl|omni)",
        "[x1, y1, x2, y2] in pixels of its picture",
        lambda edges, size: [1000 * edge / side for edge, side in zip(edges, size * 2, strict=True)],
    ),
    Convention(
        r"gemini|gemma",
        "[ymin, xmin, ymax, xmax], from 0 to 1000",
        lambda edges, size: [edges[1], edges[0], edges[3], edges[2]],
    ),
)


class ConvertingModel:
    """Gives another model's regions as [left, top, right, bottom] in thousandths."""

    def __init__(self, model: Model, convention: Convention) -> None:
        self.name, self.profile, self.grid = model.name, model.profile, model.grid
        self.model, self._convention = model, convention

    def generate(self, request: Request) -> Reply:
        if not (request.pictures and '"region"' in json.dumps(request.format.json_schema)):
            return self.model.generate(request)
        first, *others = request.messages
        told = f'\n\nOne change to the above: give each "region" as {self._convention.wording}.'
        reply = self.model.generate(replace(request, messages=(replace(first, parts=(*first.parts, told)), *others)))
        sizes = _sizes(request)

        def converted(region: re.Match[str]) -> str:
            owners = (
                each[0] for each in _FLAT_OBJECT.finditer(reply.text) if each.start() < region.start() < each.end()
            )
            source = _SOURCE.search(next(owners, ""))
            if (size := sizes.get(source and int(source[1]))) is None:
                return f"{region[1]}[]"
            edges = self._convention.to_thousandths([float(edge) for edge in region.groups()[1:]], size)
            return f"{region[1]}{[round(edge, 1) for edge in edges]}"

        return replace(reply, text=_REGION.sub(converted, reply.text))


def with_usual_regions(model: Model) -> Model:
    convention = next((each for each in _CONVENTIONS if re.search(each.names, model.name, re.I)), None)
    return ConvertingModel(model, convention) if convention else model


def _sizes(request: Request) -> dict[Any, Size]:
    """The size of each source's picture by the number that stands before it, and of the user's photo under None."""
    sizes: dict[Any, Size] = {}
    number = None
    for part in request.messages[0].parts:
        if isinstance(part, str):
            number = next(map(int, reversed(_LABEL.findall(part))), number)
        else:
            sizes.setdefault(number if part.source else None, part.image.size)
    return sizes
