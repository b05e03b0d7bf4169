"""MM-R2's routing: choosing topics of the KnowledgeMap before any item is searched, and the labels to choose by."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import batched

from seecite.agent.episode import Episode
from seecite.agent.prompting.caller import ModelCaller, NoUsableReplyError, Steps
from seecite.agent.prompting.views import View, moments
from seecite.agent.trace import Route
from seecite.core.items import Item, Span
from seecite.core.retrieval import Query
from seecite.models.grids import Grid
from seecite.tools.labels import Label

_SAMPLE_CHARACTERS = 120
_THUMBNAIL = 192 * 192
_WORTH_ROUTING = 40
"""Items in scope. With fewer, one search sees nearly all of them anyway."""

type LabelWriter = Callable[[ModelCaller, Sequence[Sequence[View]]], Steps[list[Label]]]
"""Writes a label for each of some topics, from samples of their items."""


def route(episode: Episode, query: Query) -> Steps[Query]:
    """The query with the topics that the profile chooses for it."""
    state, topics = episode.state, episode.tools.topics
    shortlist, sizes = topics.shortlist(query), topics.sizes()
    if len(shortlist) < 2 or sum(sizes[topic] for topic in shortlist) < _WORTH_ROUTING:
        return query
    try:
        chosen = yield from episode.profile.choose_topics(episode, query, shortlist)
    except NoUsableReplyError as error:
        state.notice("reply", f"Searching without a route: {error}.")
        return query
    labels = topics.labels(chosen)
    state.node.units = [Route(topic, labels[topic].title if topic in labels else None) for topic in chosen]
    return replace(query, topics=chosen, hard_filter=episode.strategy.routing == "hard filter")


def labels_for(
    episode: Episode, wanted: Sequence[int], write: LabelWriter, *, batch_size: int, keep_rough: bool
) -> Steps[dict[int, Label]]:
    """Topics' labels from the cache. The missing ones are written and saved, as are rough ones unless `keep_rough`."""
    topics = episode.tools.topics
    labels = topics.labels(wanted)
    missing = [topic for topic in wanted if topic not in labels or (labels[topic].rough and not keep_rough)]
    for batch in batched(missing, batch_size, strict=False):
        samples = [[_sample(item, episode.model.grid) for item in topics.examples(topic)] for topic in batch]
        for topic, label in zip(batch, (yield from write(episode.model, samples)), strict=False):
            labels[topic] = label
            topics.save_label(topic, label)
    return labels


def _sample(item: Item, grid: Grid) -> View:
    """An item's first words, or a thumbnail if it has hardly any."""
    pixels = max(grid.unit, _THUMBNAIL) if item.is_mostly_picture else 0
    title = "" if item.title in item.text else item.title
    return View(item, [Span(0, _SAMPLE_CHARACTERS)], pixels, times=moments(item.source, 1), caption=title)
