"""EVisRAG's evidence record: the model's notes, each tied to its place in a source that bears it out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from seecite.agent.episode import Episode
from seecite.agent.grounding.arithmetic import UnsoundError, restates
from seecite.agent.grounding.claims import is_count, is_stated_or_counted
from seecite.agent.grounding.numbers import numbers, overlap
from seecite.agent.grounding.quotes import occurrences, quoted
from seecite.agent.memory.graph import Shown
from seecite.agent.profiles.free.replies import Note
from seecite.agent.prompting.fields import as_box
from seecite.agent.prompting.views import View, around, moments
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.wording import declines
from seecite.core.items import Item, Span
from seecite.core.source import WHOLE, nested, union
from seecite.core.terms import is_number, terms

_GAPS = re.compile(r"\[?(?:…|\.{3})\]?|\n")
_MOST_PLACES = 5


@dataclass(frozen=True)
class Entry:
    """Evidence, with the note that gave it and the source that it is from."""

    evidence: Evidence
    note: Note
    view: View

    @property
    def item(self) -> Item:
        return Item(self.evidence.source, "") if self.view.places else self.view.item


class Record:
    def __init__(self, episode: Episode) -> None:
        self._state, self._memory = episode.state, episode.memory
        self.entries: list[Entry] = []

    def grounded(self, notes: Sequence[Note]) -> tuple[list[Entry], str | None]:
        """The entries that the notes' sources bear out, and what is wrong with the first note that has none."""
        shown, entries, faults = self._memory.shown, [], []
        for note in notes:
            note = note.model_copy(update={"finding": note.finding.strip() or note.quote.strip()})
            if not terms(note.finding) or declines(note.finding):
                continue
            try:
                if not 1 <= note.source <= len(shown):
                    raise UnsoundError(f"there is no source {note.source}")
                view, node = shown[note.source - 1]
                asked = f"{self._state.question} {node.query}"
                found = _from_report(note, view, asked) if view.places else _from_item(note, view)
                entries += [Entry(evidence, note, view) for evidence in found]
            except UnsoundError as error:
                faults.append(str(error))
        return entries, next(iter(faults), None)

    def add(self, entries: Sequence[Entry], fresh: Sequence[Shown]) -> None:
        """Close the nodes that gave the fresh sources. One that the model passed over has no relevant information."""
        state, shown = self._state, self._memory.shown
        known = {entry.evidence for entry in self.entries}
        self.entries += (entries := list({e.evidence: e for e in entries if e.evidence not in known}.values()))
        for entry in entries:
            item = state.items.get(entry.evidence.source, entry.item) if entry.view.places else entry.item
            state.record(entry.evidence, item, shown[entry.note.source - 1].node)
        for node in {each.node.id: each.node for each in fresh}.values():
            useful = {}
            for view in (each.view for each in fresh if each.node is node):
                if not (own := [entry for entry in self.entries if entry.view is view]) and not view.places:
                    state.record(Evidence(view.source, NO_RELEVANT_INFORMATION), view.item, node)
                if kept := [entry for entry in own if entry.note.priority > 0]:
                    useful[_visual(view, kept)] = max(entry.note.priority for entry in kept)
            self._memory.remember(useful, node)
            findings = dict.fromkeys(entry.finding for entry in node.evidence if entry.relevant)
            node.summary = " ".join(findings) or NO_RELEVANT_INFORMATION


def _from_item(note: Note, view: View) -> list[Evidence]:
    item, box = view.item, as_box(note.region)
    seen = Evidence(view.at(note.times).seen.at(nested(box, view.box or WHOLE) if box else view.box), note.finding)
    was_seen = view.shows_pixels or bool(view.caption)
    if was_seen and not note.quote.strip():
        return [seen]
    if spans := _places_of(note.quote or note.finding, view):
        # A chart's title is a real quote, but a value read off its bars is not in the text.
        is_read_off = was_seen and not all(is_stated_or_counted(number, item) for number in numbers(note.finding))
        return [seen] if is_read_off else [quoted(item, span, note.finding) for span in spans]
    if was_seen and (box or item.is_mostly_picture or _is_scattered(note.quote, f"{view.caption} {item.text}")):
        return [seen]
    hint = ", or give no quote if only its picture shows this" * was_seen
    raise UnsoundError(
        f"the quote {note.quote!r} is not in the text of source {note.source}. Copy its words exactly{hint}"
    )


def _is_scattered(quote: str, text: str) -> bool:
    """Whether the text has all the quote's numbers and most of its words, as it has a chart's labels in any order."""
    words, printed = terms(quote), set(terms(text))
    missing = [word for word in words if word not in printed]
    return 4 * len(missing) <= len(words) and not any(map(is_number, missing))


def _places_of(quote: str, view: View) -> list[Span]:
    """Where a quote stands: as one run or, if it skips words or rows, as its pieces. Empty unless all are there."""

    def place(words: str) -> Span | None:
        spans = occurrences(words, view.item.text)
        return next((span for span in spans if any(overlap(span, own) for own in view.spans)), next(iter(spans), None))

    if whole := place(quote):
        return [whole]
    pieces = [place(piece) for piece in _GAPS.split(quote) if terms(piece)]
    return list(filter(None, pieces)) if all(pieces) else []


def _from_report(note: Note, view: View, asked: str) -> list[Evidence]:
    """A tool's report is not a file's own text, so its evidence cites the places that it was drawn from."""
    reported = [abs(number) for number in numbers(f"{asked}\n{view.caption}")]
    for number in numbers(note.finding):
        if not is_count(number) and not any(restates(abs(number), each) for each in reported):
            raise UnsoundError(f"{number} is not in source {note.source}")
    named = [place for place in view.places if str(place) in f"{note.finding} {note.quote}"]
    return [Evidence(place, note.finding) for place in named or view.places[:_MOST_PLACES]]


def _visual(view: View, entries: Sequence[Entry]) -> View:
    """The view to remember of a source: the region or the keyframes that its evidence came from."""
    box = union(entry.evidence.source.box or view.box or WHOLE for entry in entries)
    times = [time for entry in entries for time in entry.note.times or moments(entry.evidence.source, 1)]
    return replace(view.at(times), box=None if box == WHOLE else around(box))
