"""Where to draw the memory graph's nodes and edges."""

from collections import defaultdict
from dataclasses import dataclass

from seecite.agent.trace import Node, Trace

WIDTH, HEIGHT = 200, 56
_ACROSS, _DOWN = 224, 92


@dataclass(frozen=True)
class Placed:
    node: Node
    x: float
    y: float
    leads_to_answer: bool


@dataclass(frozen=True)
class Layout:
    nodes: list[Placed]
    width: int
    height: int

    @classmethod
    def of(cls, trace: Trace) -> Layout:
        """Each node in the row below its lowest parent, with the answer at the foot."""
        depth: dict[int, int] = {}
        rows = defaultdict(list)
        for node in trace.graph:
            above = depth if node.kind == "answer" else node.parents
            depth[node.id] = max((depth[parent] + 1 for parent in above), default=0)
            rows[depth[node.id]].append(node.id)
        widest = max(map(len, rows.values()))
        lineage = trace.lineage([trace.graph[-1].id])

        def placed(node: Node) -> Placed:
            row = rows[depth[node.id]]
            column = row.index(node.id) + (widest - len(row)) / 2
            return Placed(node, 48 + column * _ACROSS, 2 + depth[node.id] * _DOWN, node.id in lineage)

        return cls(
            list(map(placed, trace.graph)), (widest - 1) * _ACROSS + WIDTH + 96, (len(rows) - 1) * _DOWN + HEIGHT + 4
        )

    def edge(self, parent: int, child: Placed) -> str:
        """An SVG path. One that passes a row goes round its side."""
        above = self.nodes[parent]
        if child.y - above.y > _DOWN:
            x1, y1, x2, y2 = above.x, above.y + HEIGHT / 2, child.x, child.y + HEIGHT / 2
            return f"M{x1},{y1} C{x1 - 56},{y1} {x2 - 56},{y2} {x2},{y2}"
        x1, y1, x2, y2 = above.x + WIDTH / 2, above.y + HEIGHT, child.x + WIDTH / 2, child.y
        return f"M{x1},{y1} C{x1},{y2} {x2},{y1} {x2},{y2}"
