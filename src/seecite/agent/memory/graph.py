"""The memory graph: what is kept of a search, and what a later call is shown of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from seecite.agent.memory.budget import TOP, allot
from seecite.agent.prompting.caller import ModelCaller, Steps
from seecite.agent.prompting.views import View
from seecite.agent.state import AgentState
from seecite.agent.strategies import Limits, Strategy
from seecite.agent.trace import Node, Visual
from seecite.models.formats import Phrase

_USUAL_PRIORITY = 3


@dataclass(frozen=True)
class Recollection:
    """An earlier node, with the views of it that are shown again."""

    node: Node
    views: Sequence[View]


class Shown(NamedTuple):
    """A view that the model has been shown, with the node that gave it."""

    view: View
    node: Node


@dataclass
class Memory:
    """Applies the strategy's memory policy to one question's graph."""

    state: AgentState
    model: ModelCaller
    strategy: Strategy
    limits: Limits
    observations: dict[int, list[View]] = field(default_factory=dict)
    """Each node's raw results."""
    latest: Sequence[View] = ()
    """The views that were admitted last. A reply names them by their numbers, from 1."""
    shown: list[Shown] = field(default_factory=list)
    """All that were admitted, for a policy that numbers them through the whole question."""

    def admit(self, views: Sequence[View], node: Node | None = None) -> Steps[list[View]]:
        """The views to read: as many as the limit on sources allows, with captions for pixels under `captions`."""
        node, admitted = node or self.state.node, []
        read = set(self.state.trace.retrieved)
        for view in views:
            if len(read := read | {view.item.source}) > self.limits.sources:
                break
            if self.strategy.memory == "captions" and view.shows_pixels:
                line = Phrase(r"[^\n]{1,300}")
                caption = yield from self.model.call("caption", "caption", line, [view], max_tokens=96)
                view = View(view.item, view.spans, caption=caption)
            admitted.append(view)
        self.observations.setdefault(node.id, []).extend(admitted)
        self.shown += (Shown(view, node) for view in admitted)
        self.latest = admitted
        return admitted

    def remember(self, useful: Mapping[View, int], node: Node | None = None) -> None:
        """Keep a node's visuals, or else the latest: the useful ones with their priorities, all, or none."""
        offered, node = (self.observations.get(node.id, []), node) if node else (self.latest, self.state.node)
        kept = {"selected": useful, "all": dict.fromkeys(offered, _USUAL_PRIORITY)}.get(self.strategy.memory, {})
        for view, priority in kept.items():
            if view.shows_pixels:
                self.state.items[view.source] = view.item
                node.visuals.append(Visual(view.source, min(max(priority, 1), 5), view.times))

    def recall(self) -> list[Recollection]:
        """The earlier searches, rebuilt from the graph. Only `history` and `note` bring raw results back."""
        searches, layout = self.state.trace.searches, self.strategy.memory_layout
        if layout in ("history", "note"):
            recalled = searches if layout == "history" else searches[-1:]
            return [Recollection(node, self.observations.get(node.id, [])) for node in recalled]
        self.divide_pixels()
        return [Recollection(node, [self._view(each) for each in node.visuals if each.pixels]) for node in searches]

    def divide_pixels(self) -> None:
        """Divide the pixel budget among the remembered visuals. One whose share buys no unit is hidden."""
        graph = self.state.trace.graph
        allot(graph, self.limits.memory_pixels, None if self.strategy.memory == "all" else TOP)
        for visual in (visual for node in graph for visual in node.visuals if visual.pixels < self.model.grid.unit):
            visual.pixels = 0

    def _view(self, visual: Visual) -> View:
        return View(self.state.items[visual.source], (), visual.pixels, visual.source.box, times=visual.times)


def views_in(recalled: Sequence[Recollection]) -> list[View]:
    return [view for recollection in recalled for view in recollection.views]
