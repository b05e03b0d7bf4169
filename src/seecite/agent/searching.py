"""Opening a node of the graph: routing a search, running it, and never running it twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.routing import route
from seecite.agent.trace import Node
from seecite.core.retrieval import Query, RetrievedItem
from seecite.core.source import Box
from seecite.core.terms import content_words, terms
from seecite.readers.pixels import cropped

_SURVEYED = 60


@dataclass(frozen=True)
class Search:
    words: str
    parents: Sequence[int] = (0,)
    region: Box | None = None
    """The part of the question's photo to search with, if any."""
    paths: tuple[str, ...] | None = None
    """Files to keep to, when it follows a lead to them."""
    thought: str = ""

    @property
    def identity(self) -> tuple[object, ...]:
        """The same for searches that differ only in word order, case or filler."""
        region = self.region and tuple(round(edge, 1) for edge in self.region)
        return frozenset(content_words(self.words) or terms(self.words)), region, self.paths


def retrieve(inquiry: Inquiry, search: Search) -> Steps[list[RetrievedItem]]:
    graph = inquiry.trace.graph
    graph.append(Node(len(graph), list(search.parents), search.words, thought=search.thought))
    inquiry.searched.add(search.identity)
    tools = inquiry.tools.within(search.paths) if search.paths else inquiry.tools
    query = Query(search.words, inquiry.photo and search.region and cropped(inquiry.photo, search.region))
    if inquiry.strategy.routing and not search.paths:
        query = yield from route(inquiry, query)
    count = inquiry.strategy.hits or inquiry.profile.hits
    if inquiry.intent.answer_type == "overview" and len(graph) == 2:
        hits = _spread(inquiry, tools.search(query, _SURVEYED), 2 * count)
    else:
        hits = tools.search(query, count)
    inquiry.node.hits = [found.hit for found in hits]
    inquiry.on_event(inquiry.node)
    return hits


def with_related(hits: Sequence[RetrievedItem]) -> list[RetrievedItem]:
    """Each hit, followed by the text that its picture belongs to or the pictures in its text."""
    return list({each.item.source: each for found in hits for each in (found, *found.related)}.values())


def _spread(inquiry: Inquiry, hits: Sequence[RetrievedItem], count: int) -> list[RetrievedItem]:
    """A broad question needs something of every file, and a file's opening says what it is."""
    by_file: dict[str, list[RetrievedItem]] = {}
    for found in hits:
        by_file.setdefault(found.item.source.path, []).append(found)
    for path, own in islice(by_file.items(), count):
        if (opening := inquiry.tools.read.first_item(path)) and opening.source != own[0].item.source:
            own[1:] = [
                RetrievedItem.whole(opening),
                *(found for found in own[1:] if found.item.source != opening.source),
            ]
    return [found for row in zip_longest(*by_file.values()) for found in row if found][:count]
