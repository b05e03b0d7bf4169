"""PPTX slides as pieces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lxml import etree
from pptx.package import Package

from seecite.core.blocks import Figure, Heading, ListItem, Paragraph
from seecite.readers.documents.cells import Cell, table_of
from seecite.readers.documents.flow import Grid, Picture, Piece
from seecite.readers.documents.runs import Run, commented, joined, notes_of, numeral, tidy

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_BULLETED = ("BODY", "OBJECT", "VERTICAL_BODY", "VERTICAL_OBJECT")
_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def slides_in(path: Path) -> list[list[Piece]]:
    # Opened as a package, since `Presentation` refuses a slide show.
    deck: Any = Package.open(str(path)).main_document_part
    lists = _related(deck, "commentAuthors", "authors")
    authors = {author.get("id"): author.get("name") for root in lists for author in root}
    return [[*_slide(slide), *_comments(slide, authors)] for slide in deck.presentation.slides]


def _related(part: Any, *kinds: str) -> Iterator[Any]:
    for relation in part.rels.values():
        if relation.reltype.rpartition("/")[2] in kinds and not relation.is_external:
            yield etree.fromstring(relation.target_part.blob, etree.XMLParser(resolve_entities=False))


def _slide(slide: Any) -> Iterator[Piece]:
    # python-pptx passes over a shape that comes in two versions, as one with an equation does.
    for versions in list(slide.element.iter("{*}AlternateContent")):
        for shape in versions.findall("{*}Choice[1]/{*}sp"):
            versions.addprevious(shape)
    title = slide.shapes.title
    if title is not None and title.has_text_frame:
        yield Heading(" ".join(_text(title.element).split()))
    yield from _shapes((shape for shape in slide.shapes if shape != title), slide.slide_layout)
    for diagram in _related(slide.part, "diagramData"):  # SmartArt, whose words are in no shape.
        yield from (Paragraph(joined(_runs(paragraph))) for paragraph in diagram.iter(f"{_A}p"))
    notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
    yield from notes_of("" if notes is None else _text(notes.element))


def _comments(slide: Any, authors: dict[str, str]) -> Iterator[Piece]:
    for root in _related(slide.part, "comments"):
        for comment in root.iter("{*}cm", "{*}reply"):
            words = tidy(comment.findtext("{*}text", "")) or " ".join(map(_text, comment.findall("{*}txBody")))
            yield Paragraph(commented(words, authors.get(comment.get("authorId"))))


def _shapes(shapes: Iterable[Any], layout: Any) -> Iterator[Piece]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        if shape.element.xpath("*[1]/p:cNvPr[@hidden='1' or @hidden='true']"):
            continue
        if shape.has_text_frame:
            yield from _paragraphs(shape, layout)
        elif hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes, layout)
        elif getattr(shape, "has_table", False):
            rows = shape.element.iter(f"{_A}tr")
            yield from table_of([[_cell(cell) for cell in row.tc_lst if not cell.is_spanned] for row in rows])
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        elif hasattr(type(shape), "image"):
            with suppress(ValueError):  # It is only linked to.
                yield Picture(shape.image.blob)
                yield Figure(tidy("".join(shape.element.xpath(".//p:cNvPr/@descr"))))


def _cell(cell: Any) -> Cell:
    return Cell([Paragraph(text)] if (text := _text(cell)) else [], cell.gridSpan, cell.rowSpan)


def _paragraphs(shape: Any, layout: Any) -> Iterator[Piece]:
    styles = shape.element.findall(f".//{_A}lstStyle")
    if shape.is_placeholder and shape.placeholder_format.type.name in _BULLETED:
        if (model := layout.placeholders.get(shape.placeholder_format.idx)) is not None:
            styles += model.element.findall(f".//{_A}lstStyle")
        styles += layout.slide_master.element.findall(".//{*}bodyStyle")
    counts: list[int] = []
    for paragraph in shape.element.iter(f"{_A}p"):
        if text := joined(_runs(paragraph)):
            depth = paragraph.pPr.lvl if paragraph.pPr is not None else 0
            bullet = _bullet([paragraph.pPr, *(style.find(f"{_A}lvl{depth + 1}pPr") for style in styles)])
            counts = [*counts, *[0] * 9][: depth + 1]
            counts[depth] = counts[depth] + 1 if bullet is not None and bullet.tag == f"{_A}buAutoNum" else 0
            yield Paragraph(text) if bullet is None else ListItem(text, _marker(bullet, counts[depth]), depth)


def _bullet(levels: Sequence[Any]) -> Any:
    """The nearest setting of a bullet or number, or None if there is to be neither."""
    kinds = {f"{_A}bu{kind}" for kind in ("None", "Char", "Blip", "AutoNum")}
    setting = next((each for level in levels if level is not None for each in level if each.tag in kinds), None)
    return None if setting is None or setting.tag == f"{_A}buNone" else setting


def _marker(bullet: Any, count: int) -> str:
    if not count:
        return "-"
    scheme = bullet.get("type", "")
    number = numeral(int(bullet.get("startAt", 1)) + count - 1, _NUMERALS.get(scheme[:7], "1"))
    return f"({number})" if scheme.endswith("Both") else f"{number})" if scheme.endswith("ParenR") else f"{number}."


def _text(element: Any) -> str:
    return "\n".join(filter(None, (joined(_runs(paragraph)) for paragraph in element.iter(f"{_A}p"))))


def _runs(paragraph: Any) -> Iterator[Run]:
    for part in paragraph.iter("{*}t", f"{_A}br"):
        look: Any = next(part.getparent().iterchildren(f"{_A}rPr"), {})
        if part.tag == f"{_A}br":
            yield "\n", False
        elif look.get("strike", "noStrike") == "noStrike":
            yield part.text or "", bool(re.match("[1-9]", look.get("baseline", "0")))


def _chart(chart: Any) -> Iterator[Piece]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield Figure(tidy(chart.chart_title.text_frame.text))
    # python-pptx knows only some kinds of chart, but all keep their series in the same way.
    series = chart.element.xpath(".//c:ser")
    labels = next(filter(None, (_points(each, "c:cat") or _points(each, "c:xVal") for each in series)), {})
    values = [_points(each, "c:val") or _points(each, "c:yVal") for each in series]
    names = ["".join(each.xpath("c:tx//c:v/text()")) for each in series]
    rows = ([labels.get(at, ""), *(column.get(at, "") for column in values)] for at in sorted({*labels}.union(*values)))
    yield Grid([["Category", *names], *rows], 1)


def _points(series: Any, name: str) -> dict[int, str]:
    points = series.xpath(f"{name}//c:pt")
    return {int(point.get("idx")): "".join(point.itertext()).strip() for point in reversed(points)}
