"""Grouping vectors by density, so that every one has a group and no group swallows the rest."""

import numpy as np
from numpy.typing import NDArray

from seecite.core.items import Floats
from seecite.index.embedding.encoders import unit_length

Labels = NDArray[np.intp]

_SAMPLE = 6000
"""HDBSCAN finds the groups in this many vectors; the others join the nearest."""
_DIMENSIONS = 24
_SMALLEST = 5


def cluster(vectors: Floats, largest: int) -> Labels:
    """A group number for each vector. Groups above `largest` are split."""
    if len(vectors) < 3 * _SMALLEST:
        return np.zeros(len(vectors), np.intp)
    centred = unit_length(vectors - vectors.mean(axis=0))
    sample = centred[np.random.default_rng(0).permutation(len(centred))[:_SAMPLE]]
    dense = _dense_groups(sample)
    centres = [sample[dense == group].mean(axis=0) for group in range(dense.max() + 1)] or [sample.mean(axis=0)]
    labels: Labels = (centred @ unit_length(np.array(centres)).T).argmax(axis=1)
    while (sizes := np.bincount(labels)).max() > largest:
        members = np.flatnonzero(labels == sizes.argmax())
        labels[members[_one_half(centred[members])]] = len(sizes)
    return np.unique(labels, return_inverse=True)[1]


def _dense_groups(vectors: Floats) -> Labels:
    """-1 marks noise. Density means little in hundreds of dimensions, so the main few are kept."""
    from sklearn.cluster import HDBSCAN

    reduced = unit_length(vectors @ _main_axes(vectors, _DIMENSIONS))
    smallest = max(_SMALLEST, len(vectors) // 400)
    labels: Labels = HDBSCAN(smallest, min_samples=3, cluster_selection_method="leaf", copy=True).fit_predict(reduced)
    return labels


def _one_half(vectors: Floats) -> Labels:
    centred = vectors - vectors.mean(axis=0)
    return np.argsort(centred @ _main_axes(centred, 1)[:, 0], kind="stable")[: len(vectors) // 2]


def _main_axes(vectors: Floats, count: int) -> Floats:
    return np.asarray(np.linalg.eigh(vectors.T @ vectors)[1][:, -count:])
