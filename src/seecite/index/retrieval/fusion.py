"""Channels, each of which ranks rows in its own way, and their fusion into one score."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seecite.index.storage.search_index.matches import Match


@dataclass(frozen=True)
class Channel:
    """One way of ranking rows."""

    matches: Sequence[Match]
    weight: float = 1.0
    absent: float | None = None
    """The score of a row that the channel did not return. By default, the lowest that it did."""


def keyword_channels(matches: Sequence[Match], weight: float = 1.0) -> list[Channel]:
    """One for whole items and one for passages, which share the weight."""
    items, passages = [m for m in matches if m.span is None], [m for m in matches if m.span]
    return [Channel(items, weight / 2, absent=0), Channel(passages, weight / 2, absent=0)]


def fuse[Key: Hashable](rankings: Sequence[tuple[Mapping[Key, float], Channel]]) -> dict[Key, float]:
    """The weighted sum of each candidate's z-scores."""
    keys = list({key: None for scores, _ in rankings for key in scores})
    total = np.zeros(len(keys))
    for scores, channel in rankings:
        if scores:
            absent = min(scores.values()) if channel.absent is None else channel.absent
            values = np.array([scores.get(key, absent) for key in keys])
            total += channel.weight * (values - values.mean()) / (values.std() + 1e-9)
    return dict(zip(keys, total.tolist(), strict=True))


def best_per_item(matches: Sequence[Match], owners: Mapping[str, Sequence[str]] | None = None) -> dict[str, float]:
    """Each item's best score. A picture's goes to the texts that own it."""
    best: dict[str, float] = {}
    for match in matches:
        for item_id in (owners and owners.get(match.item_id)) or (match.item_id,):
            if item_id not in best or match.score > best[item_id]:
                best[item_id] = match.score
    return best
