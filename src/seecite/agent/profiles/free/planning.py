"""Letting the model decide on the next search: its words, and the nodes that it follows from."""

from collections.abc import Sequence

from seecite.agent.actions.search import SearchAction
from seecite.agent.episode import Action, Episode
from seecite.agent.memory.graph import views_in
from seecite.agent.profiles.free.replies import Plan
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.fields import as_box
from seecite.agent.trace import Notice
from seecite.core.terms import terms
from seecite.models.formats import Schema


def plan_search(episode: Episode) -> Steps[Sequence[Action]]:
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
        state.notice(Notice("parents", f"Put a search under {list(search.parents)}, not {planned.parents}."))
    return [search]
