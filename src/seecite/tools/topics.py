"""The tool for the KnowledgeMap's topics, which it names by their ids."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from seecite.core.items import Item
from seecite.core.retrieval import Query
from seecite.core.source import Source
from seecite.index.retrieval.scope import Scope
from seecite.tools.labels import Label, LabelCache


@dataclass(frozen=True)
class Topic:
    """A group of items in the KnowledgeMap, which MM-R2 calls a unit. It has no title until a model writes one."""

    id: int
    title: str | None
    description: str | None
    items: int
    files: int
    examples: list[Source]
    position: tuple[float, float]
    """Where to draw it, from 0 to 1 each way."""


class Topics:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.offers_partial = False
        """Whether the shortlist may have topics that reach outside the scope."""

    def __call__(self, just_written: Mapping[int, Label] | None = None) -> list[Topic]:
        """Every topic, largest first. A library that is read-only cannot keep the labels that were just written."""
        labels, topics = {**self.labels(self.sizes()), **(just_written or {})}, []
        for (topic, size), position in zip(self.sizes().items(), self._scope.map.positions(), strict=True):
            title, description = (label.title, label.description) if (label := labels.get(topic)) else (None, None)
            files = len({source.path for source in self.sources(topic)})
            topics.append(Topic(topic, title, description, size, files, self._example_sources(topic), position))
        return sorted(topics, key=lambda topic: -topic.items)

    def sizes(self) -> dict[int, int]:
        """Each topic of the whole library, with its number of items."""
        return {unit.id: len(unit.members) for unit in self._scope.map.units}

    def shortlist(self, query: Query) -> list[int]:
        """The topics in scope, best first. None if one reaches outside it, since its label would tell of that."""
        scope, inside = self._scope, self._shares_inside
        if not inside or (not self.offers_partial and any(0 < share < 1 for share in inside.values())):
            return []
        ranked = scope.map.ranked(query.words, *(scope.searcher.vector(query, space) for space in ("text", "photo")))
        return [unit.id for unit in ranked if inside[unit.id]]

    def sources(self, topic: int) -> list[Source]:
        return self._scope.catalogue.sources_of(self._scope.map[topic].members)

    def topic_of(self, path: str) -> dict[Source, int]:
        """The topic of each of a file's items."""
        catalogue, unit_of = self._scope.catalogue, self._scope.map.unit_of
        return {catalogue.sources[item]: unit_of[item] for item in catalogue.by_file.get(path, []) if item in unit_of}

    def examples(self, topic: int) -> list[Item]:
        """The typical items that a topic's label is written from."""
        return self._scope.items(self._scope.map[topic].exemplars)

    def labels(self, topics: Iterable[int]) -> dict[int, Label]:
        """The labels that have been written. One that drew on a file that has changed or gone is held back."""
        scope = self._scope
        written = {topic: self._labels.get(scope.map[topic]) for topic in topics}
        return {
            topic: label
            for topic, label in written.items()
            if label and all(scope.is_current(each.path) for each in self._example_sources(topic))
        }

    def save_label(self, topic: int, label: Label) -> None:
        self._labels.put(self._scope.map[topic], label)

    def _example_sources(self, topic: int) -> list[Source]:
        return self._scope.catalogue.sources_of(self._scope.map[topic].exemplars)

    @cached_property
    def _labels(self) -> LabelCache:
        return LabelCache(self._scope.searcher.store.location)

    @cached_property
    def _shares_inside(self) -> dict[int, float]:
        scope = self._scope
        items = (item_id for path in scope.paths or () for item_id in scope.catalogue.by_file.get(path, []))
        counts = Counter(map(scope.map.unit_of.get, items))
        return {topic: 1.0 if scope.paths is None else counts[topic] / size for topic, size in self.sizes().items()}
