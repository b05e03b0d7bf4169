"""Slide decks: each slide's text, tables, chart data, pictures, notes and comments."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from seecite.core.source import Source
from seecite.readers import picture
from seecite.readers.documents import archive
from seecite.readers.documents.flow import Flow, Piece
from seecite.readers.documents.properties import file_info
from seecite.readers.office import binary, opendocument, powerpoint
from seecite.readers.office.libreoffice import slide_pictures
from seecite.readers.options import Options, Reading


def count_pages(path: Path, options: Options) -> float:
    return path.stat().st_size / 100_000 if binary.is_binary(path) else archive.count_pages(path, options)


def read(path: Path, options: Options) -> Reading:
    (slides, properties), flow = _parsed(path, options), Flow(options)
    drawn = iter(()) if options.words_only else slide_pictures(path, len(slides))
    for number, pieces in enumerate(slides, 1):
        (item, _), *pictures = flow.slide(Source(str(path), number), pieces)
        if image := next(drawn, None):
            item = replace(item, word_boxes=np.empty((0, 4), np.float32), snapshot=picture.jpeg(image))
        if item.text or image:
            yield item, image
        yield from pictures
    yield replace(file_info(properties, flow.title), omissions=flow.omissions)


def _parsed(path: Path, options: Options) -> tuple[list[list[Piece]], Mapping[str, str | None]]:
    if binary.is_binary(path):
        return binary.slides_in(path.read_bytes())
    with archive.opened(path) as package:
        if "mimetype" in package.NameToInfo:
            return opendocument.slides_in(package, not options.words_only), archive.properties_in(package, "meta.xml")
        return powerpoint.slides_in(path), archive.properties_in(package, "docProps/core.xml")
