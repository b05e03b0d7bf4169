"""MM-R2's binding: from a question and its photo to what is needed, of what, under which constraints."""

import re
from dataclasses import replace

from PIL.Image import Image

from seecite.agent.inquiry import Inquiry, NoUsableReplyError, Steps
from seecite.agent.replies import Binding, as_box
from seecite.agent.searching import Search
from seecite.agent.trace import Intent, Notice
from seecite.agent.wording import COLOUR, answer_type, premises, referent_in
from seecite.core.references import references_in
from seecite.core.source import WHOLE, Box, area
from seecite.core.terms import terms
from seecite.models.formats import Schema
from seecite.readers.pixels import cropped

_COLUMNS = {"left": (0.0, 0.5), "right": (0.5, 1.0), "middle": (0.3, 0.7), "centre": (0.3, 0.7), "center": (0.3, 0.7)}
_ROWS = {"top": (0.0, 0.5), "upper": (0.0, 0.5), "bottom": (0.5, 1.0), "lower": (0.5, 1.0)}
_PARTS: list[Box] = [
    *((left, 0.0, right, 1.0) for left, right in dict.fromkeys(_COLUMNS.values())),
    *((0.0, top, 1.0, bottom) for top, bottom in dict.fromkeys(_ROWS.values())),
]
_COLOUR = re.compile(rf"\b{COLOUR} \w", re.I)


def bind(inquiry: Inquiry) -> Steps[Search]:
    """Set the intent, if the strategy binds one, and return the first search."""
    question, words = inquiry.question, inquiry.question
    if inquiry.strategy.binds:
        intent = _from_wording(inquiry) if inquiry.guided else (yield from _from_model(inquiry))
        inquiry.trace.intent = intent
        inquiry.on_event(intent)
        if not inquiry.guided:
            words = _joined(intent.need, intent.referent, *intent.constraints, *references_in(question))
    return Search(words, region=(inquiry.intent.region or WHOLE) if inquiry.photo else None)


def _from_model(inquiry: Inquiry) -> Steps[Intent]:
    try:
        bound = yield from inquiry.call("bind", "bind", Schema(Binding), max_tokens=768)
    except NoUsableReplyError as error:
        inquiry.notice(Notice("reply", f"Searching with the question as it stands: {error}."))
        return Intent(inquiry.question)
    region = as_box(bound.region) if inquiry.photo else None
    need = bound.need.strip() or inquiry.question
    return Intent(need, bound.referent.strip(), region, tuple(bound.constraints), bound.answer_type)


def _from_wording(inquiry: Inquiry) -> Intent:
    question = inquiry.question
    intent = Intent(question, constraints=tuple(premises(question)), answer_type=answer_type(question))
    if inquiry.photo is None or not (referent := referent_in(question)):
        return intent
    region = _placed(referent) or _described(inquiry, referent, inquiry.photo)
    return replace(intent, referent=referent, region=region)


def _placed(referent: str) -> Box | None:
    words = [word.removesuffix("most") for word in terms(referent)]
    left, right = next((_COLUMNS[word] for word in words if word in _COLUMNS), (0.0, 1.0))
    top, bottom = next((_ROWS[word] for word in words if word in _ROWS), (0.0, 1.0))
    return box if area(box := (left, top, right, bottom)) < 1 else None


def _described(inquiry: Inquiry, referent: str, photo: Image) -> Box | None:
    """The part of the photo that looks most like "the red carton", unless the whole of it does."""
    if not _COLOUR.search(referent):
        return None
    likeness = inquiry.tools.search.similarities(referent, [cropped(photo, box) for box in [*_PARTS, WHOLE]])
    return [*_PARTS, None][int(likeness.argmax())]


def _joined(*phrases: str) -> str:
    """The phrases in a row, less those that add no word."""
    joined = ""
    for phrase in phrases:
        if not set(terms(phrase)) <= set(terms(joined)):
            joined = f"{joined} {phrase}".strip()
    return joined
