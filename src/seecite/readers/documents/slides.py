"""PowerPoint files: each slide's text, tables, chart data, pictures and notes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree
from pptx import Presentation

from seecite.core.items import Item
from seecite.core.source import Source
from seecite.readers import picture
from seecite.readers.documents import archive
from seecite.readers.documents.blocks import Block, Figure, Flow, Heading, Table
from seecite.readers.documents.libreoffice import slide_pictures
from seecite.readers.documents.tables import numbered
from seecite.readers.options import Options, Reading

count_pages = archive.count_pages

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def read(path: Path, options: Options) -> Reading:
    archive.opened(path).close()
    slides, flow = list(Presentation(str(path)).slides), Flow(options)
    drawn = iter(()) if options.words_only else slide_pictures(path, len(slides))
    for number, slide in enumerate(slides, 1):
        place, image = Source(str(path), number), next(drawn, None)
        read = list(flow.items(place, _blocks(slide)))
        texts = [item for item, figure in read if figure is None]
        if texts or image:
            # A slide is one hit, however much is on it.
            embeds = tuple(reference for item in texts for reference in item.embeds)
            source = replace(place, heading=texts[0].source.heading if texts else None)
            whole = Item(source, "\n".join(item.text for item in texts), embeds=embeds)
            if image:
                whole = replace(whole, word_boxes=np.empty((0, 4), np.float32), snapshot=picture.jpeg(image))
            yield whole, image
        yield from (pair for pair in read if pair[1] is not None)


def _blocks(slide: Any) -> Iterator[Block]:
    title = slide.shapes.title
    if title is not None and title.has_text_frame:
        yield Heading(" ".join(title.text_frame.text.split()))
    yield from _shapes(shape for shape in slide.shapes if shape != title)
    for relation in slide.part.rels.values():
        if relation.reltype.endswith("/diagramData"):  # SmartArt, whose words are in no shape.
            paragraphs = etree.fromstring(relation.target_part.blob).iter(f"{_DRAWING}p")
            yield from ("".join(paragraph.itertext(f"{_DRAWING}t")) for paragraph in paragraphs)
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and notes.text.strip():
        yield f"Notes: {notes.text}"


def _shapes(shapes: Iterable[Any]) -> Iterator[Block]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield Table(numbered([cell.text for cell in row.cells] for row in shape.table.rows))
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        elif hasattr(type(shape), "image"):
            with suppress(ValueError):  # It is only linked to.
                yield Figure(shape.image.blob, "".join(shape.element.xpath(".//p:cNvPr/@descr")))


def _chart(chart: Any) -> Iterator[Block]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield chart.chart_title.text_frame.text
    # python-pptx knows only some kinds of chart, but all keep their series in the same way.
    series = chart.element.xpath(".//c:ser")
    labels = next(filter(None, (_points(each, "c:cat") or _points(each, "c:xVal") for each in series)), {})
    values = [_points(each, "c:val") or _points(each, "c:yVal") for each in series]
    names = ["".join(each.xpath("c:tx//c:v/text()")) for each in series]
    rows = ([labels.get(at, ""), *(column.get(at, "") for column in values)] for at in sorted({*labels}.union(*values)))
    yield Table(numbered([["Category", *names], *rows]))


def _points(series: Any, name: str) -> dict[int, str]:
    points = series.xpath(f"{name}//c:pt")
    return {int(point.get("idx")): "".join(point.itertext()).strip() for point in reversed(points)}
