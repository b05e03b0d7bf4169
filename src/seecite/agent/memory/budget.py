"""VimRAG's graph energy, which divides one budget of pixels among the remembered visuals."""

import math
from collections.abc import Sequence
from statistics import fmean

from seecite.agent.trace import Node

DECAY = 0.1
FEEDBACK = 0.3
TOP = 5

VisualKey = tuple[int, int]
"""A node's id, and a visual's position in it."""


def energies(graph: Sequence[Node]) -> dict[VisualKey, float]:
    """Ω: a visual's priority, raised by its node's children and lowered by age, plus a part of its children's Ω."""
    energy: dict[VisualKey, float] = {}
    mean: dict[int, float] = {}
    for node in reversed(graph):
        children = [child.id for child in graph if node.id in child.parents]
        weight = (1 + len(children)) * math.exp(-DECAY * (graph[-1].id - node.id))
        inherited = FEEDBACK * sum(mean[child] for child in children)
        own = {(node.id, at): visual.priority / 5 * weight + inherited for at, visual in enumerate(node.visuals)}
        mean[node.id] = fmean(own.values()) if own else 0.0
        energy |= own
    return energy


def allot(graph: Sequence[Node], pixels: int, top: int | None = TOP) -> None:
    """Set each visual's share. Those outside the top get none, but stay and may come back."""
    energy = energies(graph)
    kept = sorted(energy, key=lambda key: (-energy[key], key))[:top]
    total = sum(energy[key] for key in kept)
    for node in graph:
        for at, visual in enumerate(node.visuals):
            visual.pixels = math.floor(pixels * energy[node.id, at] / total) if (node.id, at) in kept else 0
