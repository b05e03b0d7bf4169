"""MM-R2's routing: choosing units of the KnowledgeMap before any item is searched."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from seecite.agent.inquiry import Inquiry, NoUsableReplyError, Steps
from seecite.agent.replies import Labels, Routing
from seecite.agent.trace import Notice, Route
from seecite.agent.views import View, moments
from seecite.core.items import Item, Span
from seecite.core.retrieval import Query
from seecite.models.formats import Phrase, Schema
from seecite.tools.labels import Label

_SHORTLIST = 6
_GUIDED_SHORTLIST = 3
_SAMPLE_CHARACTERS = 120
_THUMBNAIL = 192 * 192
_WORTH_ROUTING = 40
"""Items in scope. With fewer, one search sees nearly all of them anyway."""


def route(inquiry: Inquiry, query: Query) -> Steps[Query]:
    topics = inquiry.tools.topics
    shortlist, sizes = topics.shortlist(query), topics.sizes()
    if len(shortlist) < 2 or sum(sizes[unit] for unit in shortlist) < _WORTH_ROUTING:
        return query
    wall = inquiry.strategy.routing == "wall"
    try:
        if not inquiry.guided:
            chosen = yield from _chosen(inquiry, query, shortlist[:_SHORTLIST])
        elif wall:
            chosen = yield from _picked(inquiry, query, shortlist[:_GUIDED_SHORTLIST])
        else:
            # The shortlist is nearly always right, and asking a small model would first cost it the titles.
            chosen = shortlist[:2]
    except NoUsableReplyError as error:
        inquiry.notice(Notice("reply", f"Searching without a route: {error}."))
        return query
    labels = topics.labels(chosen)
    inquiry.node.units = [Route(unit, labels[unit].title if unit in labels else None) for unit in chosen]
    return replace(query, topics=chosen, hard_filter=wall)


def label(inquiry: Inquiry, units: Sequence[int]) -> Steps[dict[int, Label]]:
    """The units' titles and descriptions. Those that are missing are written now, and kept."""
    topics = inquiry.tools.topics
    labels = topics.labels(units)
    # A strong model writes again what a small one wrote.
    wanted = [unit for unit in units if unit not in labels or labels[unit].rough > inquiry.guided]
    size = 1 if inquiry.guided else _SHORTLIST
    for batch in (wanted[start : start + size] for start in range(0, len(wanted), size)):
        samples = [[_sample(inquiry, item) for item in topics.examples(unit)] for unit in batch]
        if inquiry.guided:
            title = yield from inquiry.call("label", "title", Phrase(r"[^\n.]{3,50}\.?"), samples=samples[0])
            description = yield from inquiry.call(
                "label", "title", Phrase(r"[^\n.]{10,140}\.?"), samples=samples[0], describe=True, max_tokens=40
            )
            written = [Label(title.rstrip("."), description, rough=True)]
        else:
            reply = yield from inquiry.call(
                "label", "label", Schema(Labels), samples=samples, review=partial(Labels.fault, wanted=len(batch))
            )
            written = [Label(entry.title, entry.description) for entry in reply.units]
        for unit, text in zip(batch, written, strict=False):
            labels[unit] = text
            topics.save_label(unit, text)
    return labels


def _sample(inquiry: Inquiry, item: Item) -> View:
    """An item's first words, or a thumbnail if it has hardly any."""
    pixels = max(inquiry.grid.unit, _THUMBNAIL) if item.is_mostly_picture else 0
    title = "" if item.title in item.text else item.title
    return View(item, [Span(0, _SAMPLE_CHARACTERS)], pixels, times=moments(item.source, 1), caption=title)


def _chosen(inquiry: Inquiry, query: Query, shortlist: Sequence[int]) -> Steps[list[int]]:
    labels = yield from label(inquiry, shortlist)
    offered = dict(enumerate((unit for unit in shortlist if unit in labels), 1))

    def fault(routing: Routing) -> str | None:
        return None if offered.keys() >= set(routing.units) else f"choose among units 1 to {len(offered)}"

    shown = [labels[unit] for unit in offered.values()]
    routing = yield from inquiry.call(
        "route", "route", Schema(Routing), review=fault, max_tokens=512, query=query.words, labels=shown
    )
    return [offered[number] for number in dict.fromkeys(routing.units) if number in offered]


def _picked(inquiry: Inquiry, query: Query, shortlist: Sequence[int]) -> Steps[list[int]]:
    labels = yield from label(inquiry, shortlist)
    shown = [labels[unit] for unit in shortlist]
    choice = yield from inquiry.call("route", "route", Phrase(f"[1-{len(shown)}]"), query=query.words, labels=shown)
    return [unit for number, unit in enumerate(shortlist, 1) if choice.startswith(str(number))]
