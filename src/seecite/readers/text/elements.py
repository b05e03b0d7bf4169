"""XML, as fields that are named for their elements."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from seecite.core.blocks import Field, Words
from seecite.core.source import Source
from seecite.readers import text
from seecite.readers.decoding import decode
from seecite.readers.documents.flow import Flow
from seecite.readers.options import Options, Reading
from seecite.readers.text import code

count_pages = text.count_pages


def read(path: Path, options: Options) -> Reading:
    content = code.readable(decode(path.read_bytes()))
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content.encode(), parser)
    except etree.XMLSyntaxError:
        return code.read(path, options)
    return Flow(options).items(Source(str(path)), _fields(root, ""))


def _fields(element: Any, parent: str) -> Iterator[Field]:
    """An element's words and attributes, under a label such as "supplier name". The parser limits the depth."""
    name = _local(element.tag)
    children = list(element.iterchildren(etree.Element))
    is_prose = not children or any((words or "").strip() for words in (element.text, *(c.tail for c in children)))
    written = "".join(element.itertext()) if is_prose else ""
    words = re.sub(r"[^\S\n]+", " ", written.strip())
    attributes = ", ".join(f"{_local(key)}: {value}" for key, value in element.items() if "XMLSchema" not in key)
    if words or attributes:
        first = element.sourceline + (written[: -len(written.lstrip())].count("\n") if words else 0)
        value = f"{words} ({attributes})" if words and attributes else words or attributes
        yield Field(value, Words(f"{parent} {name}".strip()), lines=(first, first + words.count("\n")))
    for child in () if is_prose else children:
        yield from _fields(child, name)


def _local(name: str) -> str:
    return name.rpartition("}")[2]
