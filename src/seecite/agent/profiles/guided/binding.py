"""Binding without a model: the intent comes from the question's wording, and the region from its photo."""

import re
from dataclasses import replace

from PIL.Image import Image

from seecite.agent.trace import Intent
from seecite.agent.wording import answer_type, premises
from seecite.core.source import WHOLE, Box, area
from seecite.core.terms import terms
from seecite.readers.pixels import cropped
from seecite.tools.toolbox import Toolbox

_COLUMNS = {"left": (0.0, 0.5), "right": (0.5, 1.0), "middle": (0.3, 0.7), "centre": (0.3, 0.7), "center": (0.3, 0.7)}
_ROWS = {"top": (0.0, 0.5), "upper": (0.0, 0.5), "bottom": (0.5, 1.0), "lower": (0.5, 1.0)}
_PARTS: list[Box] = [
    *((left, 0.0, right, 1.0) for left, right in dict.fromkeys(_COLUMNS.values())),
    *((0.0, top, 1.0, bottom) for top, bottom in dict.fromkeys(_ROWS.values())),
]
_PLACE = r"(?:far |very )?(?:(?:top|upper|bottom|lower)[ -])?(?:left|right|middle|centre|center|top|upper|bottom|lower)"
_COLOURS = "(?:red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y)"
_NOT_A_NOUN = r"(?!(?:is|are|was|were|has|have|come|comes|cost|costs|contain|contains|made|called|from|in|on|per)\b)"
_REFERENT = re.compile(
    rf"\b(?:the|this|that) (?:\w+ ){{1,2}}(?:on|in|at) the {_PLACE}\b|\bthe {_PLACE}(?:most|-hand)? (?!of\b)\w+"
    rf"|\b(?:is )(?:on|in|at) the {_PLACE}\b|\b(?:the|this|that) {_COLOURS} \w+",
    re.I,
)
_POINTER = re.compile(
    rf"\b(?:this|these|that|those)(?: {_NOT_A_NOUN}\w+)?|\bthe \w+ in the (?:photo|picture|image)|\bit\b", re.I
)
_COLOUR = re.compile(rf"\b{_COLOURS} \w", re.I)


def intent_of(question: str, photo: Image | None, tools: Toolbox) -> Intent:
    intent = Intent(question, constraints=tuple(premises(question)), answer_type=answer_type(question))
    if photo is None or not (referent := referent_in(question)):
        return intent
    region = _placed(referent) or _described(referent, photo, tools)
    return replace(intent, referent=referent, region=region)


def referent_in(question: str) -> str:
    """The words that point into a photo: "the carton on the left", "this plant"."""
    found = _REFERENT.search(question) or _POINTER.search(question)
    return found[0].removeprefix("is ") if found else ""


def _placed(referent: str) -> Box | None:
    words = [word.removesuffix("most") for word in terms(referent)]
    left, right = next((_COLUMNS[word] for word in words if word in _COLUMNS), (0.0, 1.0))
    top, bottom = next((_ROWS[word] for word in words if word in _ROWS), (0.0, 1.0))
    return box if area(box := (left, top, right, bottom)) < 1 else None


def _described(referent: str, photo: Image, tools: Toolbox) -> Box | None:
    """The part of the photo that looks most like "the red carton", unless the whole of it does."""
    if not _COLOUR.search(referent):
        return None
    similarity = tools.search.similarities(referent, [cropped(photo, box) for box in [*_PARTS, WHOLE]])
    return [*_PARTS, None][int(similarity.argmax())]
