"""Saved web pages."""

from dataclasses import replace
from pathlib import Path

from seecite.core.blocks import Heading
from seecite.core.source import Source
from seecite.readers import text
from seecite.readers.documents import markup
from seecite.readers.documents.flow import Flow
from seecite.readers.documents.properties import file_info
from seecite.readers.documents.runs import tidy
from seecite.readers.options import Options, Reading

count_pages = text.count_pages


def read(path: Path, options: Options) -> Reading:
    page, flow = markup.parse(markup.html_in(path.read_bytes())), Flow(options)
    if not any(isinstance(piece, Heading) for piece in page.pieces):
        page.pieces.insert(0, Heading(tidy(page.properties.get("title", ""))))
    yield from flow.items(Source(str(path)), page.pieces)
    yield replace(file_info(page.properties, flow.title), omissions=flow.omissions)
