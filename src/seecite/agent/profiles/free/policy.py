"""The free policy: the model records its own evidence, and chooses the next actions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from seecite.agent.answer import NOTHING_RELEVANT, Conclusion
from seecite.agent.episode import Action, Episode, Observation, Policy
from seecite.agent.grounding.numbers import numbers
from seecite.agent.grounding.quotes import occurrences, quoted
from seecite.agent.grounding.verification import is_stated_or_counted
from seecite.agent.profiles.free.actions import plan_search
from seecite.agent.profiles.free.answering import write_answer, write_overview
from seecite.agent.profiles.free.replies import EvidenceReply, Note
from seecite.agent.prompting.caller import NoUsableReplyError, Steps
from seecite.agent.prompting.fields import as_box
from seecite.agent.prompting.views import View, around, moments, views_of
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.wording import declines
from seecite.core.source import WHOLE, Source, nested, union
from seecite.core.terms import terms
from seecite.models.formats import Schema

_VIEWS_A_ROUND = 6
_PATIENCE = 4
"""Searches in a row that may find nothing before the files are taken not to hold the answer."""


class FreePolicy(Policy):
    def __init__(self, episode: Episode) -> None:
        super().__init__(episode)
        self._start_node()

    def _start_node(self) -> None:
        self._rounds_left, self._enough = self.episode.limits.rounds, False
        self._seen: set[Source] = set()
        self._requested: list[Action] = []

    def observe(self, observation: Observation) -> Steps[None]:
        state, limits = self.state, self.episode.limits
        self._requested, self._rounds_left = [], self._rounds_left - 1
        unseen = {view.source: view for view in observation.views if view.source not in self._seen}
        offered = [*views_of(observation.hits, limits), *list(unseen.values())[:_VIEWS_A_ROUND]]
        if not (views := (yield from self.memory.admit(offered))):
            return
        try:
            reply = yield from self.model.call(
                "read",
                "read",
                Schema(EvidenceReply),
                views,
                review=partial(_fault, views),
                query=state.node.query,
                record=state.trace.evidence,
                extent=self.episode.tools.read.extent,
                may_look=self._rounds_left > 0,
            )
        except NoUsableReplyError as error:
            if not state.trace.evidence:
                raise
            state.notice("reply", f"Going on without these sources: {error}.")
            return
        self._record(views, reply)
        self._seen |= {view.source for view in views}
        self._requested, self._enough = reply.actions, reply.enough

    def follow_ups(self) -> Sequence[Action]:
        return self._requested if self._rounds_left else ()

    def plan(self) -> Steps[Sequence[Action]]:
        searches = self.state.trace.searches
        fruitless = [node for node in searches[-_PATIENCE:] if not any(entry.relevant for entry in node.evidence)]
        if len(fruitless) == _PATIENCE:
            self.state.notice("limit", f"Stopped after {_PATIENCE} searches in a row that found nothing.")
            return ()
        if self._enough:
            return ()
        self._start_node()
        return (yield from plan_search(self.episode))

    def conclude(self) -> Steps[Conclusion]:
        if not self.state.trace.evidence:
            return NOTHING_RELEVANT
        write = write_overview if self.state.intent.answer_type == "overview" else write_answer
        return (yield from write(self.episode))

    def _record(self, views: Sequence[View], reply: EvidenceReply) -> None:
        state, useful = self.state, {}
        for number, view in enumerate(views, 1):
            notes = [note for note in reply.evidence if note.source == number and _says_something(note)]
            noted = [(note, entry) for note in notes if (entry := _grounded(note, view))]
            for entry in [entry for _, entry in noted] or [Evidence(view.source, NO_RELEVANT_INFORMATION)]:
                state.record(entry, view.item)
            if noted:
                useful[_visual(view, noted)] = max(note.priority for note, _ in noted)
        self.memory.remember(useful)
        findings = (entry.finding for entry in state.node.evidence if entry.relevant)
        state.node.summary = reply.summary.strip() or " ".join(findings) or NO_RELEVANT_INFORMATION


def _says_something(note: Note) -> bool:
    return bool(terms(note.finding)) and not declines(note.finding)


def _visual(view: View, noted: Sequence[tuple[Note, Evidence]]) -> View:
    """The view to remember of a source: the region or the keyframes that its evidence came from."""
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
    if was_seen and not all(is_stated_or_counted(number, item) for number in numbers(note.finding)):
        return seen
    return quoted(item, (shown or spans)[0], note.finding)


def _fault(views: Sequence[View], reply: EvidenceReply) -> str | None:
    for note in filter(_says_something, reply.evidence):
        if not 1 <= note.source <= len(views):
            return f"there is no source {note.source}"
        if _grounded(note, views[note.source - 1]) is None:
            return (
                f"the quote {note.quote!r} is not in the text of source {note.source}. Copy one unbroken run of "
                "its words, or leave the quote empty if you saw this only in its picture"
            )
    return None
