"""The map's topics as the web app shows them: named by the phrases that set them apart, with no need of a model."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from seecite.core.errors import MissingPathError
from seecite.core.paths import folder_of
from seecite.index.knowledge_map.units import Unit
from seecite.index.retrieval.scope import Scope
from seecite.index.storage.catalogue import Catalogue
from seecite.readers.kinds import kind_of
from seecite.serve.workspace.folders import Tree
from seecite.serve.workspace.key_phrases import key_phrases
from seecite.serve.workspace.pages import picture_query
from seecite.serve.workspace.places import Places
from seecite.serve.workspace.results import excerpt
from seecite.tools.topics import Topics

_SAMPLE, _IN_TITLE = 40, 3
_PLURALS = {"picture": "Pictures", "video": "Videos", "audio": "Recordings"}

_phrases_by_unit: WeakKeyDictionary[Unit, list[str]] = WeakKeyDictionary()


def topic_holding(scope: Scope, anchor: str) -> int:
    """Topics are numbered anew as a library grows, so an address names one by its most typical item."""
    if (topic := scope.map.unit_of.get(anchor)) is None:
        raise MissingPathError("That topic has gone with its files. Choose another on the map.")
    return topic


@dataclass(frozen=True)
class TopicCards:
    places: Places

    def every(self) -> list[dict[str, Any]]:
        known = self.places.scope.map
        cards = (self._card(unit) | {"position": at} for unit, at in zip(known.units, known.positions(), strict=True))
        return [card for card in cards if card["files"]]

    def one(self, topic: int) -> dict[str, Any]:
        """With its typical members."""
        scope = self.places.scope
        examples = Topics(scope).examples(topic)
        self.places.load(item.source for item in examples)
        shown = [
            {"place": self.places.unmarked(item.source), "text": excerpt(item.text)}
            | {"picture": picture_query(item.source) if item.visual else None}
            for item in examples
        ]
        return self._card(scope.map[topic]) | {"examples": shown}

    def _card(self, unit: Unit) -> dict[str, Any]:
        scope = self.places.scope
        paths = Counter(source.path for source in scope.catalogue.sources_of(unit.members))
        label, phrases = Topics(scope).labels([unit.id]).get(unit.id), self._phrases(unit, paths)
        # A small model's title is used only for pictures, which have no words to go by.
        label = None if label and label.rough and phrases else label
        title = label.title if label else ", ".join(phrases[:_IN_TITLE]) or _kind_of_files(paths)
        description = ", ".join(phrases[_IN_TITLE:])
        if label:  # A small model's descriptions are often invented.
            description = _kind_of_files(paths) if label.rough else label.description
        return {
            "id": unit.id,
            "anchor": unit.exemplars[0],
            "title": title[:1].upper() + title[1:],
            "description": description,
            "named_by": "model" if label else "words" if phrases else "kind",
            "origin": _origin(paths, self.places.tree),
            "items": len(unit.members),
            "files": len(paths),
        }

    def _phrases(self, unit: Unit, paths: Counter[str]) -> list[str]:
        scope = self.places.scope
        sample = unit.members[:: math.ceil(len(unit.members) / _SAMPLE)]
        current = [own for own in sample if (file := scope.catalogue.file_of(own)) and scope.is_current(file.path)]
        if len(current) == len(sample) and unit in _phrases_by_unit:
            return _phrases_by_unit[unit]
        items = list(scope.searcher.store.items(current, with_snapshots=False).values())
        phrases = key_phrases(items, _titles(paths, scope.catalogue), scope.map)
        if len(current) == len(sample):
            _phrases_by_unit[unit] = phrases
        return phrases


def _titles(paths: Counter[str], catalogue: Catalogue) -> dict[str, str]:
    """Of the documents that a topic has a good part of. Pictures and recordings are mostly named by their camera."""
    files = (catalogue.files[path] for path in paths if kind_of(Path(path)) not in _PLURALS)
    return {file.path: file.title or Path(file.path).stem for file in files if paths[file.path] > file.items / 3}


def _kind_of_files(paths: Counter[str]) -> str:
    kinds = Counter(kind_of(Path(path)) for path in paths)
    return _PLURALS.get(max(kinds, key=kinds.__getitem__, default=None) or "", "Miscellaneous")


def _origin(paths: Counter[str], tree: Tree) -> str:
    """The file or folder that most of a topic comes from."""
    folders = Counter[str]()
    for path, count in paths.items():
        folders[folder_of(path)] += count
    for counts in (paths, folders):
        for path, count in counts.most_common(1):
            if 2 * count > counts.total():
                return tree.name_of(path)
    return ""
