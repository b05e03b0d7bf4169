"""Reading in the free profile: the model records its own evidence, zooms and turns pages as it likes."""

from collections.abc import Iterator, Sequence
from functools import partial

from seecite.agent.answer import Conclusion
from seecite.agent.inquiry import Inquiry, NoUsableReplyError, Steps
from seecite.agent.quoting import occurrences, quoted
from seecite.agent.reasoning import reason
from seecite.agent.replies import Note, Reading, as_box
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.views import View
from seecite.core.passages import passages
from seecite.core.source import WHOLE, Source, nested
from seecite.core.terms import numbers, terms
from seecite.index.search import Found
from seecite.models.formats import Schema

_VIEWS_A_ROUND = 6
_COUNTABLE = 30


class FreeReader:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry

    def read(self, hits: Sequence[Found]) -> Steps[None]:
        inquiry, profile = self._inquiry, self._inquiry.profile
        views = [View(found.item, found.passages[: profile.passages], profile.hit_pixels) for found in hits]
        seen: set[Source] = set()
        for rounds_left in reversed(range(profile.rounds)):
            try:
                reading = yield from inquiry.call(
                    "read",
                    "read",
                    Schema(Reading),
                    views,
                    review=partial(_fault, views),
                    record=inquiry.trace.evidence,
                    may_look=rounds_left > 0,
                )
            except NoUsableReplyError:
                if not inquiry.trace.evidence:
                    raise
                return
            self._record(views, reading)
            seen |= {view.source for view in views}
            wanted = {view.source: view for view in self._requested(views, reading) if view.source not in seen}
            if not (views := list(wanted.values())[:_VIEWS_A_ROUND]):
                return

    def conclude(self) -> Steps[Conclusion]:
        return reason(self._inquiry)

    def _record(self, views: Sequence[View], reading: Reading) -> None:
        for number, view in enumerate(views, 1):
            noted = (
                _grounded(note, view) for note in reading.evidence if note.source == number and _says_something(note)
            )
            for evidence in [entry for entry in noted if entry] or [Evidence(view.source, NO_RELEVANT_INFORMATION)]:
                self._inquiry.record(evidence, view.item)

    def _requested(self, views: Sequence[View], reading: Reading) -> Iterator[View]:
        profile, numbered = self._inquiry.profile, dict(enumerate(views, 1))
        for zoom in reading.zoom:
            view, box = numbered.get(zoom.source), as_box(zoom.region)
            if view and box and view.shows_pixels:
                yield View(view.item, view.spans, profile.zoom_pixels, nested(box, view.box or WHOLE))
        for request in reading.pages:
            view = numbered.get(request.source)
            if view and 0 < request.page < 2**31 and (item := self._inquiry.scope.page(view.source.path, request.page)):
                yield View(item, passages(item.text)[: 2 * profile.passages], profile.hit_pixels)


def _says_something(note: Note) -> bool:
    return bool(terms(note.finding)) and not note.finding.lower().startswith(NO_RELEVANT_INFORMATION)


def _grounded(note: Note, view: View) -> Evidence | None:
    """The note tied to its place, or None if the source does not bear it out."""
    item, box = view.item, as_box(note.region)
    seen = Evidence(item.source.at(nested(box, view.box or WHOLE) if box else view.box), note.finding)
    if not note.quote.strip():
        return seen if view.shows_pixels else None
    if not (spans := occurrences(note.quote, item.text)):
        return None
    shown = [span for span in spans if any(start <= span.start < end for start, end in view.spans)]
    # A chart's title is a real quote, but a value read off its bars is not in the text.
    read_off = [number for number in numbers(note.finding) if number not in numbers(item.text)]
    if view.shows_pixels and any(number > _COUNTABLE or number % 1 for number in read_off):
        return seen
    return quoted(item, (shown or spans)[0], note.finding)


def _fault(views: Sequence[View], reading: Reading) -> str | None:
    for note in filter(_says_something, reading.evidence):
        if not 1 <= note.source <= len(views):
            return f"there is no source {note.source}"
        if _grounded(note, views[note.source - 1]) is None:
            return (
                f"the quote {note.quote!r} is not in the text of source {note.source}. Copy one unbroken run of "
                "its words, or leave the quote empty if you saw this only in its picture"
            )
    return None
