"""A conversation as one page that needs nothing else: its questions, photos, answers and marked evidence."""

import base64
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.library import Library
from seecite.readers.picture import jpeg
from seecite.serve.documents import record_of

_EDGE = 1100


def conversation_html(library: Library, thread: dict[str, Any], photos: dict[str, bytes | None]) -> str:
    """`photos` are by turn."""

    def evidence(query: dict[str, Any] | None) -> str | None:
        if query:
            place = {name: value for name, value in query.items() if name != "document"}
            with suppress(UnreadableError):
                image = library.render(Source(record_of(library, query["document"]).path, **place), _EDGE, crop=True)
                return _data_url(jpeg(image) if image else None)
        return None

    source = Path(__file__).with_name("export.html").read_text("utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        .from_string(source)
        .render(
            thread,
            evidence=evidence,
            photo=lambda turn: _data_url(photos[turn]),
            day=lambda seconds: f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}",
        )
    )


def _data_url(picture: bytes | None) -> str | None:
    return f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}" if picture else None
