"""Questions about a thing in a photo, in the guided profile: find its page by its looks, then read that page."""

import re
from collections.abc import Sequence
from dataclasses import replace

from seecite.agent.answer import UNSUPPORTED, Conclusion
from seecite.agent.guided.reader import GuidedReader
from seecite.agent.guided.support import RECOGNISED, recognition
from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.quoting import occurrences, quoted
from seecite.agent.searching import Search
from seecite.agent.trace import Evidence
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import Source
from seecite.core.terms import content_words

_NAMING = {"name", "named", "called", "kind", "type", "sort", "shown", "photo", "picture", "image", "exactly"}


class PhotoReader:
    """Where the best hit is not a text with a picture like the photo, the photo is simply shown with each look."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._reader = GuidedReader(inquiry, inquiry.question, inquiry.photo)
        self._subject: RetrievedItem | None = None
        self._sighting: Evidence | None = None
        self.signals: tuple[float, float | None] | None = None

    def read(self, hits: Sequence[RetrievedItem]) -> Steps[None]:
        if self._subject:
            heading = self._subject.item.source.heading
            same = [found for found in hits if found.item.source.heading == heading]
            yield from self._reader.read([replace(found, related=()) for found in same or hits])
        elif hits and hits[0].by_photo:
            self._recognise(hits)
        else:
            yield from self._reader.read(hits)

    def plan(self) -> Steps[Search | None]:
        inquiry = self._inquiry
        yield from ()
        if self._subject is None or self._asks_for_name() or len(inquiry.trace.searches) > 1:
            return None
        question = inquiry.question.replace(inquiry.intent.referent, self._subject.item.title, 1)
        self._reader = GuidedReader(inquiry, question, None)
        return Search(question, [inquiry.node.id], paths=(self._subject.item.source.path,))

    def conclude(self) -> Steps[Conclusion]:
        if self._subject is None or self._sighting is None:
            return (yield from self._reader.conclude())
        title = self._subject.item.title
        read = Conclusion(title) if self._asks_for_name() else (yield from self._reader.conclude())
        doubt = None if (self._sighting.support or 0) >= RECOGNISED else UNSUPPORTED
        explanation = "" if self._asks_for_name() else f"The photo looks like {title}."
        return Conclusion(read.guess, explanation, [*read.evidence, self._sighting], read.objection or doubt)

    def _recognise(self, hits: Sequence[RetrievedItem]) -> None:
        self._subject = best = hits[0]
        item = best.item
        rival = next((found for found in hits if _subject_of(found) != _subject_of(best)), None)
        self.signals = best.similarity, best.score - rival.score if rival else None
        chance = round(recognition(*self.signals), 4)
        spans = occurrences(item.title, item.text)
        self._sighting = (
            quoted(item, spans[0], item.title, chance) if spans else Evidence(item.source, item.title, None, chance)
        )
        self._inquiry.record(self._sighting, item)
        self._inquiry.node.summary = f"The photo shows {item.title}."

    def _asks_for_name(self) -> bool:
        """ "Which product is this?" has no more to it than a word for the kind of thing."""
        question, referent = self._inquiry.question, self._inquiry.intent.referent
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
    source: Source = found.item.source
    return source.path, source.heading
