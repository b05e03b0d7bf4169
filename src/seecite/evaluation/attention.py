"""EVisRAG's attention ratio: of the attention that replies pay to pictures, the share inside the evidence's boxes."""

from collections.abc import Sequence

import numpy as np

from seecite.agent.trace import Trace
from seecite.core.source import WHOLE, Box
from seecite.evaluation.dataset import Dataset, Question
from seecite.models.protocol import HeatMap


def attention_ratio(dataset: Dataset, question: Question, trace: Trace) -> dict[str, float]:
    """The mean over the replies that saw pictures. It applies only where a box is labelled."""
    boxed = [(place, place.box) for place in question.evidence if place.box]

    def inside(heat: HeatMap) -> float:
        boxes = [box for place, box in boxed if heat.source and place.touches(heat.source, dataset.same_file)]
        return share_inside(heat, boxes)

    shares = [sum(map(inside, step.reply.attention)) for step in trace.steps if step.reply.attention]
    return {"attention_ratio": sum(shares) / len(shares)} if boxed and shares else {}


def share_inside(heat: HeatMap, boxes: Sequence[Box]) -> float:
    """A cell counts by how much of it a box covers. The boxes are on the page, of which the picture may be a crop."""
    cells, (left, top, right, bottom) = np.array(heat.cells), (heat.source and heat.source.box) or WHOLE
    across, down = np.linspace(left, right, cells.shape[1] + 1), np.linspace(top, bottom, cells.shape[0] + 1)
    covered = np.zeros_like(cells)
    for x0, y0, x1, y1 in boxes:
        covered += np.outer(np.diff(down.clip(y0, y1)) / np.diff(down), np.diff(across.clip(x0, x1)) / np.diff(across))
    return float((cells * covered.clip(max=1)).sum())
