"""Filling the report's template. Everything from a document or a model is escaped, and nothing is fetched."""

import base64
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from seecite.agent.answer import Answer
from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.library import Library
from seecite.readers.picture import jpeg
from seecite.report.graph import HEIGHT, WIDTH, Layout

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def report_html(library: Library, answer: Answer) -> str:
    @cache
    def picture(source: Source, edge: int, crop: bool = False) -> str | None:
        try:
            image = library.render(source, edge, crop)
        except UnreadableError:
            return None
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg(image)).decode()}" if image else None

    layout = Layout.of(answer.trace)
    values = {"answer": answer, "trace": answer.trace, "layout": layout, "width": WIDTH, "height": HEIGHT}
    return _TEMPLATES.get_template("report.html").render(picture=picture, **values)
