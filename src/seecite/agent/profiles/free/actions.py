"""The actions that the model can ask for. Those that show more of a source are parts of its reply to that source."""
# ruff: noqa: RUF012 (Pydantic copies these defaults, but ruff cannot see the base class from here)

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from seecite.agent.actions.search import SearchAction
from seecite.agent.episode import Action, Episode, Observation
from seecite.agent.memory.graph import views_in
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.fields import JsonReply, Numbers, Region, Thought, Words, as_box
from seecite.agent.prompting.views import View
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import WHOLE, nested
from seecite.core.terms import terms
from seecite.models.formats import Schema


class _OnSource(JsonReply):
    """An action that shows more of one of the sources just read, named by its number."""

    source: int

    @abstractmethod
    def show(self, view: View, episode: Episode) -> View | None:
        """What is asked for, or None if the source has no such place."""

    def run(self, episode: Episode) -> Steps[Observation]:
        yield from ()
        latest = episode.memory.latest
        view = self.show(latest[self.source - 1], episode) if 1 <= self.source <= len(latest) else None
        return Observation(views=[view] if view else [])


class Zoom(_OnSource):
    """Enlarge a region of the source's picture."""

    region: Region

    def show(self, view: View, episode: Episode) -> View | None:
        if not (view.shows_pixels and (box := as_box(self.region))):
            return None
        return replace(view, pixels=episode.limits.zoom_pixels, box=nested(box, view.box or WHOLE))


class PageRequest(_OnSource):
    """Read another page of the source's file."""

    page: int

    def show(self, view: View, episode: Episode) -> View | None:
        source = view.source
        item = episode.tools.read.page(source.path, self.page, source.member) if 0 < self.page < 2**31 else None
        limits = replace(episode.limits, passages=2 * episode.limits.passages)
        return View.of(RetrievedItem.whole(item), limits) if item else None


class SpanRequest(_OnSource):
    """Go more closely through a stretch of the source's recording."""

    start: float
    end: float

    def show(self, view: View, episode: Episode) -> View | None:
        if not (item := episode.tools.read.clip(view.source.path, self.start, self.end)):
            return None
        return replace(View.of(RetrievedItem.whole(item), episode.limits), pixels=episode.limits.zoom_pixels)


class Plan(JsonReply):
    thought: Thought = ""
    action: Literal["search", "answer"]
    query: Words = ""
    parents: Numbers = []
    region: Region = []


def plan_search(episode: Episode) -> Steps[Sequence[Action]]:
    """Have the model choose the next search, with the nodes that it follows from, or choose to answer."""
    state = episode.state
    newest, has_graph = state.node.id, episode.strategy.memory_layout == "graph"

    def search_in(planned: Plan) -> SearchAction:
        known = [parent for parent in dict.fromkeys(planned.parents) if 0 <= parent <= newest]
        parents = known if known and has_graph else [newest]
        region = as_box(planned.region) if state.photo else None
        return SearchAction(planned.query.strip(), parents, region, thought=planned.thought)

    def has_unknown_parents(planned: Plan) -> bool:
        return has_graph and not all(0 <= parent <= newest for parent in planned.parents)

    def fault(planned: Plan) -> str | None:
        if planned.action == "answer":
            return None
        search = search_in(planned)
        if not (terms(search.words) or search.region):
            return "a search needs a query"
        if search.is_repeat(state):
            return "that search has been run. Search for something else, or answer"
        return f"parents must be among the nodes 0 to {newest}" if has_unknown_parents(planned) else None

    memory = episode.memory.recall()
    left = episode.limits.searches - len(state.trace.searches)
    planned = yield from episode.model.call(
        "plan", "plan", Schema(Plan), views_in(memory), review=fault, memory=memory, searches_left=left
    )
    search = search_in(planned)
    if planned.action == "answer" or not (terms(search.words) or search.region):
        return ()
    if has_unknown_parents(planned):
        state.notice("parents", f"Put a search under {list(search.parents)}, not {planned.parents}.")
    return [search]
