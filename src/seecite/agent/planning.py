"""Letting the model decide on the next search: its words, and the nodes that it follows from."""

from seecite.agent.inquiry import Inquiry, NoUsableReplyError, Steps
from seecite.agent.memory import recall, views_in
from seecite.agent.replies import Plan, as_box
from seecite.agent.searching import Search
from seecite.agent.trace import Notice
from seecite.core.terms import terms
from seecite.models.formats import Phrase, Schema

_SHORT_PLAN = Phrase(r"Search: [^\n]{3,80}|Answer")


def plan(inquiry: Inquiry) -> Steps[Search | None]:
    try:
        return (yield from (_short_plan(inquiry) if inquiry.guided else _reasoned_plan(inquiry)))
    except NoUsableReplyError as error:
        inquiry.notice(Notice("reply", f"Answering from what there is: {error}."))
        return None


def is_fresh(inquiry: Inquiry, search: Search) -> bool:
    if search.identity in inquiry.searched:
        inquiry.notice(Notice("repeat", f'Did not search again for "{search.words}".'))
    return search.identity not in inquiry.searched


def _reasoned_plan(inquiry: Inquiry) -> Steps[Search | None]:
    newest = inquiry.node.id

    def search_in(planned: Plan) -> Search:
        known = [parent for parent in dict.fromkeys(planned.parents) if 0 <= parent <= newest]
        parents = known if known and inquiry.strategy.context == "graph" else [newest]
        region = as_box(planned.region) if inquiry.photo else None
        return Search(planned.query.strip(), parents, region, thought=planned.thought)

    def strays(planned: Plan) -> bool:
        return inquiry.strategy.context == "graph" and not all(0 <= parent <= newest for parent in planned.parents)

    def fault(planned: Plan) -> str | None:
        if planned.action == "answer":
            return None
        search = search_in(planned)
        if not (terms(search.words) or search.region):
            return "a search needs a query"
        if not is_fresh(inquiry, search):
            return "that search has been run. Search for something else, or answer"
        return f"parents must be among the nodes 0 to {newest}" if strays(planned) else None

    memory = recall(inquiry)
    left = inquiry.profile.searches - len(inquiry.trace.searches)
    planned = yield from inquiry.call(
        "plan", "plan", Schema(Plan), views_in(memory), review=fault, memory=memory, searches_left=left
    )
    search = search_in(planned)
    if planned.action == "answer" or not (terms(search.words) or search.region):
        return None
    if strays(planned):
        inquiry.notice(Notice("parents", f"Put a search under {list(search.parents)}, not {planned.parents}."))
    return search


def _short_plan(inquiry: Inquiry) -> Steps[Search | None]:
    memory = recall(inquiry)
    planned = yield from inquiry.call("plan", "plan", _SHORT_PLAN, views_in(memory), memory=memory)
    action, _, words = planned.partition(":")
    return Search(words.strip(), [inquiry.node.id]) if action == "Search" and terms(words) else None
