"""What goes into the memory graph after a search, and what a later call is shown of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from seecite.agent.budget import TOP, allot
from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.trace import Node, Visual
from seecite.agent.views import View
from seecite.models.formats import Phrase

USUAL_PRIORITY = 3


@dataclass(frozen=True)
class Recollection:
    node: Node
    views: Sequence[View]


def observe(inquiry: Inquiry, views: Sequence[View]) -> Steps[list[View]]:
    """The views as they are to be read. Under the `captions` policy, words written blind replace the pixels."""
    observed = []
    for view in views:
        if inquiry.strategy.memory == "captions" and view.shows_pixels:
            caption = yield from inquiry.call("caption", "caption", Phrase(r"[^\n]{1,300}"), [view], max_tokens=96)
            view = View(view.item, view.spans, caption=caption)
        observed.append(view)
    inquiry.observations.setdefault(inquiry.node.id, []).extend(observed)
    return observed


def remember(inquiry: Inquiry, shown: Sequence[View], useful: Mapping[View, int]) -> None:
    """Keep visuals in the open node as the policy says: the useful ones with their priorities, all, or none."""
    policy = inquiry.strategy.memory
    kept = useful if policy == "selected" else dict.fromkeys(shown, USUAL_PRIORITY) if policy == "all" else {}
    for view, priority in kept.items():
        if view.shows_pixels:
            inquiry.items[view.source] = view.item
            inquiry.node.visuals.append(Visual(view.source, min(max(priority, 1), 5), view.times))


def recall(inquiry: Inquiry) -> list[Recollection]:
    """The earlier searches, rebuilt from the graph. Only `history` and `note` bring raw results back."""
    searches, context = inquiry.trace.searches, inquiry.strategy.context
    if context in ("history", "note"):
        recalled = searches if context == "history" else searches[-1:]
        return [Recollection(node, inquiry.observations.get(node.id, [])) for node in recalled]
    share_out(inquiry)
    return [Recollection(node, [_shown(inquiry, each) for each in node.visuals if each.pixels]) for node in searches]


def share_out(inquiry: Inquiry) -> None:
    """Divide the pixel budget among the remembered visuals. One whose share buys no unit is hidden."""
    graph = inquiry.trace.graph
    allot(graph, inquiry.profile.memory_pixels, None if inquiry.strategy.memory == "all" else TOP)
    for visual in (visual for node in graph for visual in node.visuals if visual.pixels < inquiry.grid.unit):
        visual.pixels = 0


def views_in(memory: Sequence[Recollection]) -> list[View]:
    return [view for recollection in memory for view in recollection.views]


def _shown(inquiry: Inquiry, visual: Visual) -> View:
    return View(inquiry.items[visual.source], (), visual.pixels, visual.source.box, times=visual.times)
