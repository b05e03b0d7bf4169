"""How a baseline plans: a call of its own that chooses one search."""
# ruff: noqa: RUF012 (Pydantic copies these defaults, but ruff cannot see the base class from here)

from collections.abc import Sequence
from typing import Literal

from seecite.agent.actions.search import SearchAction
from seecite.agent.episode import Action, Episode
from seecite.agent.memory.graph import views_in
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.fields import JsonReply, Numbers, Region, Thought, Words, as_box
from seecite.core.terms import terms
from seecite.models.formats import Schema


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
