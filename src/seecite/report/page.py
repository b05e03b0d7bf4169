"""The report's page and its drawing of the graph. Text from documents and models is escaped, and nothing is fetched."""

import base64
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL.Image import Image

from seecite.agent.answer import Answer
from seecite.agent.profiles import PROFILES
from seecite.agent.trace import Node, Trace
from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.library import Library
from seecite.readers.picture import jpeg
from seecite.report.heat import heat_pictures
from seecite.report.outcomes import is_shown_already, marked_runs, other_hits, passage_lead

WIDTH, HEIGHT = 200, 56
_ACROSS, _DOWN = 224, 92
FOLDER = Path(__file__).parent
_TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals.update({each.__name__: each for each in (passage_lead, marked_runs, is_shown_already, other_hits)})

PictureAddress = Callable[[Source, int, bool], str | None]
"""From a source, a size and whether to crop, to where its picture is. None if it has none."""


@dataclass(frozen=True)
class Placed:
    node: Node
    x: float
    y: float
    leads_to_answer: bool


class Layout:
    """Where to draw the memory graph: each node in the row below its lowest parent, with the answer at the foot."""

    def __init__(self, trace: Trace) -> None:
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

        self.nodes = list(map(placed, trace.graph))
        self.width, self.height = (widest - 1) * _ACROSS + WIDTH + 96, (len(rows) - 1) * _DOWN + HEIGHT + 4

    def edge(self, parent: int, child: Placed) -> str:
        """An SVG path. One that passes a row goes round its side."""
        above = self.nodes[parent]
        if child.y - above.y > _DOWN:
            x1, y1, x2, y2 = above.x, above.y + HEIGHT / 2, child.x, child.y + HEIGHT / 2
            return f"M{x1},{y1} C{x1 - 56},{y1} {x2 - 56},{y2} {x2},{y2}"
        x1, y1, x2, y2 = above.x + WIDTH / 2, above.y + HEIGHT, child.x + WIDTH / 2, child.y
        return f"M{x1},{y1} C{x1},{y2} {x2},{y1} {x2},{y2}"


def fragment_html(
    trace: Trace, answer: Answer | None, picture: PictureAddress, link: Callable[[Source], str | None]
) -> str:
    """An answer with its evidence and graph. With no answer yet, the graph so far. The web app shows this too."""
    drawing = {"layout": Layout(trace), "width": WIDTH, "height": HEIGHT, "picture": picture, "link": link}
    guesses = PROFILES[trace.profile].findings_are_guesses
    return _TEMPLATES.get_template("answer.html").render(drawing, answer=answer, trace=trace, guesses=guesses)


def report_html(library: Library, answer: Answer) -> str:
    @cache
    def picture(source: Source, edge: int, crop: bool) -> str | None:
        try:
            image = library.render(source, edge, crop)
        except UnreadableError:
            return None
        return _embedded(image) if image else None

    fragment = fragment_html(answer.trace, answer, picture, lambda source: None)
    heat = [(each, _embedded(each.image)) for each in heat_pictures(library, answer.trace)]
    return _TEMPLATES.get_template("report.html").render(title=answer.trace.question, fragment=fragment, heat=heat)


def _embedded(image: Image) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg(image)).decode()}"
