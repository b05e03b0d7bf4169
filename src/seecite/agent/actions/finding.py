"""The tools that look through files: `search` by meaning, and `find` for an exact text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Literal

from seecite.agent.actions.search import SearchAction
from seecite.agent.actions.tool import ToolAction, ToolCall, first_of, in_file, report
from seecite.agent.episode import Episode, Observation
from seecite.agent.prompting.fields import Region, Words, as_box
from seecite.agent.prompting.views import View
from seecite.core.errors import MissingPathError, UsageError
from seecite.core.items import Hit, Item, Span
from seecite.core.source import Source
from seecite.core.terms import terms

_MOST_COUNTED, _MOST_PLACES, _MOST_QUOTED = 2000, 60, 10
_NEAR = 120


class Search(ToolCall):
    tool: Literal["search"]
    query: Words = ""
    file: Words = ""
    region: Region = []  # noqa: RUF012 (Pydantic copies it)
    """The part of the question's photo to search with."""

    def __str__(self) -> str:
        return self.query + in_file(self.file)

    def action(self, episode: Episode, parents: Sequence[int], thought: str) -> ToolAction | SearchAction:
        try:
            return replace(self._search(episode), parents=parents, thought=thought)
        except UsageError, MissingPathError:
            return ToolAction(self, parents, thought)  # Its node tells the model of the mistake.

    def use(self, episode: Episode) -> Observation:
        self._search(episode)
        return Observation()

    def _search(self, episode: Episode) -> SearchAction:
        region = as_box(self.region) if episode.state.photo else None
        if not (terms(self.query) or region):
            raise UsageError("A search needs a query.")
        paths = episode.names.paths(self.file) if episode.tools.files.count > 1 else None
        return SearchAction(self.query.strip(), region=region, paths=paths)


class Find(ToolCall):
    tool: Literal["find"]
    text: Words
    file: Words = ""

    def __str__(self) -> str:
        return f'"{self.text}"{in_file(self.file)}'

    def use(self, episode: Episode) -> Observation:
        paths = episode.names.paths(self.file)
        tools = episode.tools.within(paths) if paths else episode.tools
        hits = list(islice(tools.find(self.text), _MOST_COUNTED))
        if not hits:
            searched = [Source(file.path) for file in tools.files()] if tools.files.count == 1 else []
            return report(["Matches: 0. Words in pictures may have been missed."], searched)
        counts = Counter(replace(hit.source, box=None, heading=None) for hit in hits)
        lines = [f"Matches: {'at least ' * (len(hits) == _MOST_COUNTED)}{len(hits)}"]
        for path, places in groupby(list(counts)[:_MOST_PLACES], lambda place: place.path):
            listed = (f"{place.position} ({counts[place]})".strip() for place in places)
            lines.append(f"{episode.names.name(path)}: {'; '.join(listed)}")
        lines += first_of([""] * len(counts), _MOST_PLACES, "Narrow it.")[_MOST_PLACES:]
        counted = report(lines, list(counts)[:_MOST_PLACES])
        return Observation(views=[*counted.views, *_views(episode, hits)])


def _views(episode: Episode, hits: Sequence[Hit]) -> list[View]:
    """The first places, with the words around their matches."""
    spans: dict[Item, list[Span]] = {}
    for hit in hits:
        if item := episode.tools.read.containing(hit.source):
            if item not in spans and len(spans) == _MOST_QUOTED:
                break
            start = max(item.text.find(hit.text[:80]), 0)
            end = min(start + len(hit.text), len(item.text))  # A match may run on into the next item.
            spans.setdefault(item, []).append(_whole_lines(Span(start, end), item.text))
    return [View(item, own[:3]) for item, own in spans.items()]


def _whole_lines(span: Span, text: str) -> Span:
    """The span up to the ends of its lines, where those are near: half a row would mislead."""
    start, end = text.rfind("\n", 0, span.start) + 1, f"{text}\n".find("\n", span.end)
    return Span(start if span.start - start < _NEAR else span.start, end if end - span.end < _NEAR else span.end)
