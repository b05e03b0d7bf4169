"""The part of the library that one search or question may see."""

import logging
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from seecite.core.items import Item
from seecite.core.paths import is_under_any
from seecite.core.source import Source
from seecite.index.knowledge_map.units import KnowledgeMap, current_map
from seecite.index.retrieval.search import Searcher
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.offline import offline_folders

log = logging.getLogger(__name__)


@dataclass
class Scope:
    """Some of a library's files, less those that have changed or gone since they were indexed."""

    searcher: Searcher
    catalogue: Catalogue
    """What the library held when the scope was made. Files that are added later stay outside it."""
    paths: Collection[str] | None = None
    hides: Callable[[Source], bool] = lambda source: False
    allow_offline: bool = False
    """Whether to trust the library about files whose whole folder is offline, as on an unmounted drive."""
    _current: dict[str, bool] = field(default_factory=dict)
    _stale: list[str] = field(default_factory=list)
    _loaded: dict[str, Item] = field(default_factory=dict)

    def narrowed(self, paths: Iterable[str]) -> Scope:
        return replace(self, paths=set(filter(self.includes, paths)))

    def of_topic(self, topic: int) -> Scope:
        inside = set(self.catalogue.sources_of(self.map[topic].members))
        narrowed = self.narrowed({source.path for source in inside})
        return replace(narrowed, hides=lambda source: source not in inside or self.hides(source))

    def items(self, ids: Collection[str]) -> list[Item]:
        self._loaded |= self.searcher.store.items([item_id for item_id in ids if item_id not in self._loaded])
        return [item for item_id in ids if (item := self._loaded.get(item_id)) and self.admits(item.source)]

    @cached_property
    def map(self) -> KnowledgeMap:
        return current_map(self.searcher.store.location)

    @property
    def ordered_paths(self) -> list[str]:
        return list(self.catalogue.files) if self.paths is None else sorted(self.paths)

    @property
    def stale(self) -> list[str]:
        """The files that were left out because they have changed or gone."""
        return list(self._stale)

    def includes(self, path: str) -> bool:
        return self.paths is None or path in self.paths

    def admits(self, source: Source) -> bool:
        return self.includes(source.path) and self.is_current(source.path) and not self.hides(source)

    def is_current(self, path: str) -> bool:
        if path not in self.catalogue.files:
            return False
        if path not in self._current:
            self._current[path] = self.catalogue.files[path].is_current() or self._is_trusted_offline(path)
            if not self._current[path] and not self._stale:
                log.warning("Leaving out files that have changed or gone, such as %s. Index again.", path)
            self._stale += [path] * (not self._current[path])
        return self._current[path]

    def _is_trusted_offline(self, path: str) -> bool:
        return self.allow_offline and is_under_any(path, self._offline)

    @cached_property
    def _offline(self) -> list[str]:
        folders = offline_folders(self.searcher.store)
        if folders:
            log.warning("%s is missing or not mounted. Its hits are as it was last indexed.", ", ".join(folders))
        return folders
