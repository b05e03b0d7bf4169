"""Questions about a thing in a photo: find its region from the wording and its page from its picture, then read."""

import re
from collections.abc import Sequence
from dataclasses import replace

from PIL.Image import Image

from seecite.agent.actions.search import SearchAction
from seecite.agent.answer import UNSUPPORTED, Conclusion
from seecite.agent.episode import Action, Episode, Observation, Policy
from seecite.agent.grounding.quotes import occurrences, quoted
from seecite.agent.profiles.guided.policy import GuidedPolicy
from seecite.agent.profiles.guided.support import RECOGNISED, recognition
from seecite.agent.prompting.caller import Steps
from seecite.agent.trace import Evidence
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import WHOLE, Box, area
from seecite.core.terms import content_words, terms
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
_NAMING = {"name", "named", "called", "kind", "type", "sort", "shown", "photo", "picture", "image", "exactly"}


def referent_in(question: str) -> str:
    """The words that point into a photo: "the carton on the left", "this plant"."""
    found = _REFERENT.search(question) or _POINTER.search(question)
    return found[0].removeprefix("is ") if found else ""


def region_of(referent: str, photo: Image, tools: Toolbox) -> Box | None:
    """The part of the photo that a referent picks out, by its place or by its colour."""
    words = [word.removesuffix("most") for word in terms(referent)]
    left, right = next((_COLUMNS[word] for word in words if word in _COLUMNS), (0.0, 1.0))
    top, bottom = next((_ROWS[word] for word in words if word in _ROWS), (0.0, 1.0))
    if area(placed := (left, top, right, bottom)) < 1:
        return placed
    if not _COLOUR.search(referent):
        return None
    # The part that looks most like "the red carton", unless the whole photo does.
    similarity = tools.search.similarities(referent, [cropped(photo, box) for box in [*_PARTS, WHOLE]])
    return [*_PARTS, None][int(similarity.argmax())]


class PhotoPolicy(Policy):
    """Recognises the photo's subject. If no picture in the library is like it, it is shown with each context."""

    answers_while_reading = True

    def __init__(self, episode: Episode) -> None:
        super().__init__(episode)
        self._text_policy = GuidedPolicy(episode, self.state.question, self.state.photo)
        self._subject: RetrievedItem | None = None
        self._match: Evidence | None = None
        self.signals: tuple[float, float | None] | None = None

    def observe(self, observation: Observation) -> Steps[None]:
        hits = observation.hits
        if self._subject:
            same = [found for found in hits if _subject_of(found) == _subject_of(self._subject)]
            yield from self._text_policy.observe(Observation([replace(found, related=()) for found in same or hits]))
        elif hits and hits[0].by_photo:
            self._recognise(hits)
        else:
            yield from self._text_policy.observe(observation)

    def plan(self) -> Steps[Sequence[Action]]:
        state = self.state
        yield from ()
        if self._subject is None or self._asks_for_name() or len(state.trace.searches) > 1:
            return ()
        question = state.question.replace(state.intent.referent, self._subject.item.title, 1)
        self._text_policy = GuidedPolicy(self.episode, question, None)
        return [SearchAction(question, [state.node.id], paths=(self._subject.item.source.path,))]

    def conclude(self) -> Steps[Conclusion]:
        if self._match is None:
            return (yield from self._text_policy.conclude())
        title = self._match.finding
        read = Conclusion(title) if self._asks_for_name() else (yield from self._text_policy.conclude())
        objection = None if (self._match.support or 0) >= RECOGNISED else UNSUPPORTED
        explanation = "" if self._asks_for_name() else f"The photo looks like {title}."
        return Conclusion(read.guess, explanation, [*read.evidence, self._match], read.objection or objection)

    def _recognise(self, hits: Sequence[RetrievedItem]) -> None:
        self._subject = best = hits[0]
        item = best.item
        rival = next((found for found in hits if _subject_of(found) != _subject_of(best)), None)
        self.signals = best.similarity, best.score - rival.score if rival else None
        probability = round(recognition(*self.signals), 4)
        spans = occurrences(item.title, item.text)
        seen = Evidence(item.source, item.title, None, probability)
        self._match = quoted(item, spans[0], item.title, probability) if spans else seen
        self.state.record(self._match, item)
        self.state.node.summary = f"The photo shows {item.title}."

    def _asks_for_name(self) -> bool:
        """Whether only the thing's name is wanted, as in "Which product is this?"."""
        question, referent = self.state.question, self.state.intent.referent
        rest = [word for word in content_words(question.replace(referent, "", 1)) if word not in _NAMING]
        of_a_kind = re.match(r"(which|what) (\w+ ){1,3}(is|are|do)\b", question, re.I) and len(rest) == 1
        asks_what = re.match(r"(which|what|who|name|identify)\b", question, re.I)
        return bool(asks_what and (not rest or (of_a_kind and _ends_with(question, referent))))


def _ends_with(question: str, referent: str) -> bool:
    """True of "Which product is this?", but not of "What colour is this product?", whose referent has its noun."""
    has_no_noun = " " not in referent or referent.startswith(("on ", "in ", "at "))
    return has_no_noun and question.rstrip("?. ").endswith(referent)


def _subject_of(found: RetrievedItem) -> tuple[str | None, ...]:
    return found.item.source.path, found.item.source.member, found.item.source.heading
