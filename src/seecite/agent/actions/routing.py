"""MM-R2's routing: choosing topics of the KnowledgeMap before any item is searched, and the labels to choose by."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import batched

from seecite.agent.episode import Episode
from seecite.agent.prompting.caller import ModelCaller, NoUsableReplyError, Steps
from seecite.agent.prompting.views import View, moments
from seecite.agent.trace import Route
from seecite.core.items import Item, Span
from seecite.core.retrieval import Query
from seecite.core.source import Source
from seecite.models.grids import Grid
from seecite.tools.labels import Label

_SAMPLE_CHARACTERS = 120
_THUMBNAIL = 192 * 192
_WORTH_ROUTING = 40
"""Items in scope. With fewer, one search sees nearly all of them anyway."""
_being_labelled: dict[tuple[Source, ...], object] = {}

type LabelWriter = Callable[[ModelCaller, Sequence[Sequence[View]]], Steps[list[Label]]]
"""Writes a label for each of some topics, from samples of their items."""


def route(episode: Episode, query: Query) -> Steps[list[Query]]:
    """The query, favouring the topics that the profile chooses for it; or, as in MM-R2, a query inside each."""
    state, topics = episode.state, episode.tools.topics
    shortlist, sizes = topics.shortlist(query), topics.sizes()
    if len(shortlist) < 2 or sum(sizes[topic] for topic in shortlist) < _WORTH_ROUTING:
        return [query]
    try:
        chosen = yield from episode.profile.choose_topics(episode, query, shortlist)
    except NoUsableReplyError as error:
        state.notice("reply", f"Searching without a route: {error}.")
        return [query]
    labels, words = topics.labels(chosen), chosen if isinstance(chosen, Mapping) else {}
    state.node.units = routes = [
        Route(topic, labels[topic].title if topic in labels else None, words.get(topic, "").strip()) for topic in chosen
    ]
    if episode.strategy.routing == "boost" or not routes:
        return [replace(query, topics=list(chosen))]
    return [Query(each.query or query.words, query.photo, [each.id], hard_filter=True) for each in routes]


def labels_for(
    episode: Episode, wanted: Sequence[int], write: LabelWriter, *, batch_size: int, keep_rough: bool
) -> Steps[dict[int, Label]]:
    """Topics' labels from the cache. The missing ones are written and saved, as are rough ones unless `keep_rough`."""
    topics = episode.tools.topics
    labels = topics.labels(wanted)
    missing = [topic for topic in wanted if topic not in labels or (labels[topic].rough and not keep_rough)]
    examples = {topic: topics.examples(topic) for topic in missing}
    with _claimed(examples) as own:
        for batch in batched(own, batch_size, strict=False):
            samples = [[_sample(item, episode.model.grid) for item in examples[topic]] for topic in batch]
            for topic, label in zip(batch, (yield from write(episode.model, samples)), strict=False):
                labels[topic] = label
                topics.save_label(topic, label)
    others = [topic for topic in missing if topic not in own]
    return {topic: _stand_in(examples[topic]) for topic in others} | labels | topics.labels(others)


@contextmanager
def _claimed(examples: Mapping[int, Sequence[Item]]) -> Iterator[list[int]]:
    """The topics that no other question is labelling. None waits for another: they may share a thread."""
    keys = {topic: tuple(item.source for item in items) for topic, items in examples.items()}
    claim = object()
    own = [topic for topic, key in keys.items() if _being_labelled.setdefault(key, claim) is claim]
    try:
        yield own
    finally:
        for topic in own:
            _being_labelled.pop(keys[topic], None)


def _stand_in(examples: Sequence[Item]) -> Label:
    openings = (" ".join(item.text[: _SAMPLE_CHARACTERS // 2].split()) or item.title for item in examples)
    return Label("Not yet titled", "Such as: " + "; ".join(openings), rough=True)


def _sample(item: Item, grid: Grid) -> View:
    """An item's first words, or a thumbnail if it has hardly any."""
    pixels = max(grid.unit, _THUMBNAIL) if item.is_mostly_picture else 0
    title = "" if item.title in item.text else item.title
    return View(item, [Span(0, _SAMPLE_CHARACTERS)], pixels, times=moments(item.source, 1), caption=title)
