"""Keeping the KnowledgeMap in step with the store. New items join a unit at once; only drift forms units anew."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from seecite.core.items import Floats
from seecite.index.embedding.encoders import unit_length
from seecite.index.knowledge_map.clustering import cluster
from seecite.index.knowledge_map.units import KnowledgeMap, Unit, hashed_words
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.rows import Entry
from seecite.index.storage.store import Store

_DRIFT = 0.25
"""The share of items that may come or go before the units are formed again."""
_LARGEST_SHARE = 0.1
_ALWAYS_ALLOWED = 20
_MOST_REREAD, _EXEMPLAR_SAMPLE = 500, 100
_EXEMPLARS = 5
_ITEMS_A_FETCH = 4000


@dataclass(frozen=True)
class _Point:
    """Where an item lies. Text and pictures have different spaces, and an item is grouped in one of them."""

    text: Floats | None
    picture: Floats | None
    by_picture: bool
    words: NDArray[np.uint32]

    @classmethod
    def of(cls, entry: Entry) -> _Point:
        text = unit_length(np.mean(entry.text_vectors, axis=0)) if entry.text_vectors else None
        by_picture = entry.picture_vector is not None and (text is None or entry.item.is_mostly_picture)
        return cls(text, entry.picture_vector, by_picture, hashed_words(entry.item.text))

    @property
    def vector(self) -> Floats:
        vector = self.picture if self.by_picture else self.text
        assert vector is not None
        return vector


def update_map(store: Store) -> None:
    catalogue, old = store.catalogue, KnowledgeMap.load(store.map_files)
    finished = (record for record in catalogue.files.values() if not record.pending)
    editions = ((item, record.edition) for record in finished for item in catalogue.by_file.get(record.path, []))
    digests = {item: edition for item, edition in editions if item not in catalogue.keywords_only}
    groups = {
        unit.id: [item for item, digest in zip(unit.members, unit.digests, strict=True) if digests.get(item) == digest]
        for unit in old.units
    }
    new = sorted(digests.keys() - {item for members in groups.values() for item in members})
    gone = sum(len(unit.members) - len(groups[unit.id]) for unit in old.units)
    current = old
    if new or gone or not old.units:
        drift = old.drift + len(new) + gone
        current = _joined(store, old, groups, new, digests, drift) or _formed(store, digests)
        current.save(store.map_files)


def _formed(store: Store, digests: Mapping[str, str]) -> KnowledgeMap:
    points = _points(store, sorted(digests))
    catalogue, groups = store.catalogue, []
    for by_picture in (False, True):
        ids = [
            item for item, point in points.items() if point.by_picture == by_picture and item not in catalogue.owners
        ]
        found = cluster(np.array([points[item].vector for item in ids]), _largest(len(points)))
        groups += [[ids[at] for at in np.flatnonzero(found == group)] for group in np.unique(found)]
    numbered = dict(enumerate(sorted(groups, key=lambda members: -len(members)), 1))
    _follow_owners(numbered, [item for item in points if item in catalogue.owners], catalogue)
    return KnowledgeMap([_unit(id_, members, points, digests) for id_, members in numbered.items()], len(points))


def _joined(
    store: Store,
    old: KnowledgeMap,
    groups: dict[int, list[str]],
    new: list[str],
    digests: Mapping[str, str],
    drift: int,
) -> KnowledgeMap | None:
    """The old units with their members brought up to date. None if they no longer fit."""
    if drift > _DRIFT * old.clustered or not old.units:
        return None
    catalogue = store.catalogue
    for item, point in _points(store, [item for item in new if item not in catalogue.owners]).items():
        centres = {unit.id: unit.picture_centre if point.by_picture else unit.text_centre for unit in old.units}
        if not (nearness := {id_: centre @ point.vector for id_, centre in centres.items() if centre is not None}):
            return None
        groups[max(nearness, key=lambda id_: float(nearness[id_]))].append(item)
    _follow_owners(groups, [item for item in new if item in catalogue.owners], catalogue)
    if max(map(len, groups.values())) > 1.5 * _largest(len(digests)):
        return None
    updated, newcomers = [], set(new)
    for unit in filter(lambda unit: groups[unit.id], old.units):
        members = groups[unit.id]
        has_changed = members != list(unit.members) or [digests[item] for item in members] != list(unit.digests)
        if has_changed and len(members) > _MOST_REREAD:
            unit = _amended(store, unit, members, newcomers, digests)
        elif has_changed:
            points = _points(store, members)
            intact = all(item in points and item not in newcomers for item in unit.exemplars)
            unit = _unit(unit.id, members, points, digests, unit.exemplars if intact else ())
        updated.append(unit)
    return KnowledgeMap(updated, old.clustered, drift)


def _amended(store: Store, unit: Unit, members: list[str], newcomers: set[str], digests: Mapping[str, str]) -> Unit:
    """A unit that is too large to read again for each change. Its centres stay where they are.

    The words of those that left are not known, so every word is taken to have been theirs, and none of them stays.
    """
    stayed = set(members) - newcomers
    frequencies = unit.counts.astype(np.int64) - (len(unit.members) - len(stayed))
    added = [point.words for point in _points(store, [item for item in members if item in newcomers]).values()]
    kept = frequencies > 0
    words, at = np.unique(np.concatenate([unit.words[kept], *added]), return_inverse=True)
    counts = np.bincount(at, np.concatenate([frequencies[kept], np.ones(sum(map(len, added)))])).astype(np.uint32)
    exemplars = unit.exemplars
    if not stayed.issuperset(exemplars):
        sample = members[:: max(1, len(members) // _EXEMPLAR_SAMPLE)]
        exemplars = _unit(unit.id, sample, _points(store, sample), digests).exemplars
    own = [digests[item] for item in members]
    return replace(unit, members=members, digests=own, exemplars=exemplars, words=words, counts=counts)


def _points(store: Store, ids: Sequence[str]) -> dict[str, _Point]:
    batches = (store.entries(ids[start : start + _ITEMS_A_FETCH]) for start in range(0, len(ids), _ITEMS_A_FETCH))
    return {item: _Point.of(entry) for batch in batches for item, entry in batch.items()}


def _follow_owners(groups: dict[int, list[str]], pictures: Sequence[str], catalogue: Catalogue) -> None:
    """An embedded picture belongs with its text."""
    group_of = {item: members for members in groups.values() for item in members}
    for picture in pictures:
        group_of.get(catalogue.owners[picture][0], []).append(picture)


def _largest(items: int) -> int:
    return max(_ALWAYS_ALLOWED, int(_LARGEST_SHARE * items))


def _unit(
    id_: int,
    members: list[str],
    points: Mapping[str, _Point],
    digests: Mapping[str, str],
    exemplars: Sequence[str] = (),
) -> Unit:
    def centre(vectors: Sequence[Floats | None]) -> Floats | None:
        present = [vector for vector in vectors if vector is not None]
        return unit_length(np.mean(present, axis=0)) if present else None

    own = [points[item] for item in members]
    text, picture = centre([point.text for point in own]), centre([point.picture for point in own])

    def typicality(item: str) -> tuple[bool, float]:
        point = points[item]
        middle = picture if point.by_picture else text
        return point.by_picture == own[0].by_picture, 0.0 if middle is None else float(point.vector @ middle)

    words, frequencies = np.unique(np.concatenate([point.words for point in own]), return_counts=True)
    exemplars = exemplars or sorted(members, key=typicality, reverse=True)[:_EXEMPLARS]
    return Unit(
        id_,
        members,
        [digests[item] for item in members],
        exemplars,
        text,
        picture,
        words,
        frequencies.astype(np.uint32),
    )
