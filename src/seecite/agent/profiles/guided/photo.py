"""Questions about a thing in a photo: find its region, then the page that shows the same thing, and read that."""

from collections.abc import Sequence
from dataclasses import replace

from PIL.Image import Image

from seecite.agent.actions.search import SearchAction
from seecite.agent.answer import UNSUPPORTED, Conclusion, Passage
from seecite.agent.episode import Action, Episode, Observation, Policy
from seecite.agent.grounding.quotes import occurrences, quoted
from seecite.agent.outcomes.cutting import passages_of
from seecite.agent.profiles.guided.policy import GuidedPolicy
from seecite.agent.profiles.guided.support import RECOGNISED, recognition
from seecite.agent.prompting.caller import Steps
from seecite.agent.trace import Evidence
from seecite.agent.understanding.question import Question, understand
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import WHOLE, Box, area
from seecite.core.terms import content_words, terms
from seecite.readers.pixels import cropped
from seecite.tools.toolbox import Toolbox

_WORTH_SHOWING = 0.15
_COLUMNS = {"left": (0.0, 0.5), "right": (0.5, 1.0), "middle": (0.3, 0.7), "centre": (0.3, 0.7), "center": (0.3, 0.7)}
_ROWS = {"top": (0.0, 0.5), "upper": (0.0, 0.5), "bottom": (0.5, 1.0), "lower": (0.5, 1.0)}
_PARTS: list[Box] = [
    *((left, 0.0, right, 1.0) for left, right in dict.fromkeys(_COLUMNS.values())),
    *((0.0, top, 1.0, bottom) for top, bottom in dict.fromkeys(_ROWS.values())),
]


def region_of(referent: str, photo: Image, tools: Toolbox) -> Box | None:
    """The part of the photo that a referent picks out, by its place or by its looks."""
    words = [word.removesuffix("most") for word in terms(referent)]
    left, right = next((_COLUMNS[word] for word in words if word in _COLUMNS), (0.0, 1.0))
    top, bottom = next((_ROWS[word] for word in words if word in _ROWS), (0.0, 1.0))
    if area(placed := (left, top, right, bottom)) < 1:
        return placed
    if len(content_words(referent)) < 2:
        return None
    # The part that looks most like "the red carton", unless the whole photo does.
    similarity = tools.search.similarities(referent, [cropped(photo, box) for box in [*_PARTS, WHOLE]])
    return [*_PARTS, None][int(similarity.argmax())]


class PhotoPolicy(Policy):
    """Recognises the photo's subject. If no picture in the library is like it, it is shown with each context."""

    answers_while_reading = True

    def __init__(self, episode: Episode, question: Question) -> None:
        super().__init__(episode)
        self._text_policy = GuidedPolicy(episode, question, self.state.photo)
        self._asks_for_name = question.kind == "identity"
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
        if self._subject is None or self._asks_for_name or len(state.trace.searches) > 1:
            return ()
        title, referent = self._subject.item.title, state.intent.referent
        text = state.question.replace(referent, title, 1) if referent else f"{title}: {state.question}"
        self._text_policy = GuidedPolicy(self.episode, understand(state.question).reworded(text), None)
        return [SearchAction(text, [state.node.id], paths=(self._subject.item.source.path,))]

    def conclude(self) -> Steps[Conclusion]:
        if self._match is None:
            return (yield from self._text_policy.conclude())
        title = self._match.finding
        read = Conclusion(title) if self._asks_for_name else (yield from self._text_policy.conclude())
        explanation = "" if self._asks_for_name else f"The photo looks like {title}."
        if (support := self._match.support or 0) < _WORTH_SHOWING:
            return Conclusion(read.guess, objection="nothing here looks enough like the photo", absent=True)
        if support < RECOGNISED:
            doubt = f"The photo is most like {title}, but may show something else."
            return Conclusion(read.guess, objection=UNSUPPORTED, caveats=[doubt], passage=self._opening())
        caveats = [explanation] if read.objection else []
        return replace(read, explanation=explanation, evidence=[*read.evidence, self._match], caveats=caveats)

    def _opening(self) -> Passage | None:
        return passages_of(self._subject.item)[0] if self._subject else None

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


def _subject_of(found: RetrievedItem) -> tuple[str | None, ...]:
    return found.item.source.path, found.item.source.member, found.item.source.heading
