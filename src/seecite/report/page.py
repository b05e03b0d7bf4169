"""Filling the report's templates. Everything from a document or a model is escaped, and nothing is fetched."""

import base64
from collections.abc import Callable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from seecite.agent.answer import Answer
from seecite.agent.profiles import PROFILES
from seecite.agent.trace import Trace
from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.library import Library
from seecite.readers.picture import jpeg
from seecite.report.graph import HEIGHT, WIDTH, Layout

FOLDER = Path(__file__).parent
_TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)

PictureAddress = Callable[[Source, int, bool], str | None]
"""From a source, a size and whether to crop, to where its picture is. None if it has none."""


def fragment_html(
    trace: Trace, answer: Answer | None, picture: PictureAddress, link: Callable[[Source], str | None]
) -> str:
    """An answer with its evidence and graph. With no answer yet, the graph so far. The web app shows this too."""
    drawing = {"layout": Layout.of(trace), "width": WIDTH, "height": HEIGHT}
    return _TEMPLATES.get_template("answer.html").render(
        answer=answer,
        trace=trace,
        guesses=PROFILES[trace.profile].findings_are_guesses,
        picture=picture,
        link=link,
        **drawing,
    )


def report_html(library: Library, answer: Answer) -> str:
    @cache
    def picture(source: Source, edge: int, crop: bool) -> str | None:
        try:
            image = library.render(source, edge, crop)
        except UnreadableError:
            return None
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg(image)).decode()}" if image else None

    fragment = fragment_html(answer.trace, answer, picture, lambda source: None)
    return _TEMPLATES.get_template("report.html").render(title=answer.trace.question, fragment=fragment)
