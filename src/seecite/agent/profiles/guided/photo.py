"""The guided policy for a question about a thing in a photo: find its page by its picture, then read that page."""

import re
from collections.abc import Sequence
from dataclasses import replace

from seecite.agent.actions.search import SearchAction
from seecite.agent.answer import UNSUPPORTED, Conclusion
from seecite.agent.episode import Action, Episode, Observation, Policy
from seecite.agent.grounding.quotes import occurrences, quoted
from seecite.agent.profiles.guided.policy import GuidedPolicy
from seecite.agent.profiles.guided.support import RECOGNISED, recognition
from seecite.agent.prompting.caller import Steps
from seecite.agent.trace import Evidence
from seecite.core.retrieval import RetrievedItem
from seecite.core.terms import content_words

_NAMING = {"name", "named", "called", "kind", "type", "sort", "shown", "photo", "picture", "image", "exactly"}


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
            heading = self._subject.item.source.heading
            same = [found for found in hits if found.item.source.heading == heading]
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
        if self._subject is None or self._match is None:
            return (yield from self._text_policy.conclude())
        title = self._subject.item.title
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
        self._match = (
            quoted(item, spans[0], item.title, probability)
            if spans
            else Evidence(item.source, item.title, None, probability)
        )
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
    return question.rstrip("?. ").endswith(referent) and (
        " " not in referent or referent.startswith(("on ", "in ", "at "))
    )


def _subject_of(found: RetrievedItem) -> tuple[str, str | None]:
    return found.item.source.path, found.item.source.heading
