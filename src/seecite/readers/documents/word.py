"""Word documents. They have no fixed pages, so a place is cited by its heading."""

import re
from pathlib import Path

import mammoth
from lxml import etree

from seecite.core.source import Source
from seecite.readers.documents import archive
from seecite.readers.documents.blocks import Flow
from seecite.readers.documents.markup import blocks_in
from seecite.readers.options import Options, Reading

count_pages = archive.count_pages

_STYLES = "p[style-name='Title'] => h1:fresh\ncomment-reference => sup"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def read(path: Path, options: Options) -> Reading:
    with archive.opened(path) as parts, path.open("rb") as file:
        html = mammoth.convert_to_html(file, style_map=_STYLES, include_embedded_style_map=False).value
        margins = [parts.read(name) for name in parts.namelist() if re.fullmatch(r"word/(header|footer)\d*\.xml", name)]
    flow, place = Flow(options), Source(str(path))
    yield from flow.items(place, blocks_in(html, lambda linked: None))
    paragraphs = (paragraph for margin in margins for paragraph in etree.fromstring(margin).iter(f"{_WORD}p"))
    lines = dict.fromkeys("".join(paragraph.itertext(f"{_WORD}t")) for paragraph in paragraphs)
    worded = [line for line in lines if any(map(str.isalpha, line))]
    yield from flow.items(Source(str(path), heading="Header and footer"), worded)
