"""Reading in the free profile: the model records its own evidence, zooms and turns pages as it likes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from seecite.agent.answer import NOTHING_RELEVANT, Conclusion
from seecite.agent.free.overview import survey
from seecite.agent.free.reasoning import COUNTABLE, reason
from seecite.agent.inquiry import Inquiry, NoUsableReplyError, Steps
from seecite.agent.memory import observe, remember
from seecite.agent.planning import plan
from seecite.agent.quoting import occurrences, quoted
from seecite.agent.replies import Note, Reading, as_box
from seecite.agent.searching import Search, with_related
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence, Notice
from seecite.agent.views import View, around, moments
from seecite.agent.wording import declines
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import WHOLE, Source, nested, union
from seecite.core.terms import numbers, terms
from seecite.models.formats import Schema

_VIEWS_A_ROUND = 6
_PATIENCE = 4
"""Searches in a row that may find nothing before the files are taken not to hold the answer."""


class FreeReader:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._enough = False

    def read(self, hits: Sequence[RetrievedItem]) -> Steps[None]:
        inquiry, profile = self._inquiry, self._inquiry.profile
        views = [View.of(found, profile) for found in with_related(hits)]
        seen: set[Source] = set()
        self._enough = False
        for rounds_left in reversed(range(profile.rounds)):
            if not (views := (yield from observe(inquiry, inquiry.affordable(views)))):
                return
            try:
                reading = yield from inquiry.call(
                    "read",
                    "read",
                    Schema(Reading),
                    views,
                    review=partial(_fault, views),
                    query=inquiry.node.query,
                    record=inquiry.trace.evidence,
                    extent=inquiry.tools.read.extent,
                    may_look=rounds_left > 0,
                )
            except NoUsableReplyError as error:
                if not inquiry.trace.evidence:
                    raise
                inquiry.notice(Notice("reply", f"Going on without these sources: {error}."))
                return
            self._record(views, reading)
            seen |= {view.source for view in views}
            wanted = {view.source: view for view in self._requested(views, reading) if view.source not in seen}
            views = list(wanted.values())[:_VIEWS_A_ROUND]

    def plan(self) -> Steps[Search | None]:
        searches = self._inquiry.trace.searches
        fruitless = [node for node in searches[-_PATIENCE:] if not any(entry.relevant for entry in node.evidence)]
        if len(fruitless) == _PATIENCE:
            self._inquiry.notice(Notice("limit", f"Stopped after {_PATIENCE} searches in a row that found nothing."))
            return None
        return None if self._enough else (yield from plan(self._inquiry))

    def conclude(self) -> Steps[Conclusion]:
        if not self._inquiry.trace.evidence:
            return NOTHING_RELEVANT
        return (yield from (survey if self._inquiry.intent.answer_type == "overview" else reason)(self._inquiry))

    def _record(self, views: Sequence[View], reading: Reading) -> None:
        inquiry, useful = self._inquiry, {}
        for number, view in enumerate(views, 1):
            notes = [note for note in reading.evidence if note.source == number and _says_something(note)]
            noted = [(note, entry) for note in notes if (entry := _grounded(note, view))]
            for entry in [entry for _, entry in noted] or [Evidence(view.source, NO_RELEVANT_INFORMATION)]:
                inquiry.record(entry, view.item)
            if noted:
                useful[_keepsake(view, noted)] = max(note.priority for note, _ in noted)
        remember(inquiry, views, useful)
        findings = (entry.finding for entry in inquiry.node.evidence if entry.relevant)
        inquiry.node.summary = reading.summary.strip() or " ".join(findings) or NO_RELEVANT_INFORMATION
        self._enough = reading.enough

    def _requested(self, views: Sequence[View], reading: Reading) -> Iterator[View]:
        profile, read, numbered = self._inquiry.profile, self._inquiry.tools.read, dict(enumerate(views, 1))
        for zoom in reading.zoom:
            view, box = numbered.get(zoom.source), as_box(zoom.region)
            if view and box and view.shows_pixels:
                yield replace(view, pixels=profile.zoom_pixels, box=nested(box, view.box or WHOLE))
        for request in reading.pages:
            view = numbered.get(request.source)
            if view and 0 < request.page < 2**31 and (item := read.page(view.source.path, request.page)):
                yield View.of(RetrievedItem.whole(item), replace(profile, passages=2 * profile.passages))
        for span in reading.spans:
            if (view := numbered.get(span.source)) and (item := read.clip(view.source.path, span.start, span.end)):
                closer = View.of(RetrievedItem.whole(item), profile)
                yield replace(closer, pixels=profile.zoom_pixels)


def _says_something(note: Note) -> bool:
    return bool(terms(note.finding)) and not declines(note.finding)


def _keepsake(view: View, noted: Sequence[tuple[Note, Evidence]]) -> View:
    """What is worth remembering of a source: the region or the keyframes that its evidence came from."""
    box = union(entry.source.box or view.box or WHOLE for _, entry in noted)
    times = [time for note, entry in noted for time in note.times or moments(entry.source, 1)]
    return replace(view.at(times), box=None if box == WHOLE else around(box))


def _grounded(note: Note, view: View) -> Evidence | None:
    """The note tied to its place, or None if the source does not bear it out."""
    item, box = view.item, as_box(note.region)
    seen = Evidence(view.at(note.times).seen.at(nested(box, view.box or WHOLE) if box else view.box), note.finding)
    was_seen = view.shows_pixels or bool(view.caption)
    if not note.quote.strip():
        return seen if was_seen else None
    if not (spans := occurrences(note.quote, item.text)):
        return seen if occurrences(note.quote, view.caption) else None
    shown = [span for span in spans if any(start <= span.start < end for start, end in view.spans)]
    # A chart's title is a real quote, but a value read off its bars is not in the text.
    read_off = [number for number in numbers(note.finding) if number not in numbers(item.text)]
    if was_seen and any(number > COUNTABLE or number % 1 for number in read_off):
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
