"""The parts of a zipped workbook, and the relations between them."""

import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple
from zipfile import ZipFile

from lxml import etree

type Element = Any
"""One of lxml's."""


class Relation(NamedTuple):
    kind: str
    """The last word of its type, such as "worksheet"."""
    part: str


def elements(archive: ZipFile, part: str, *names: str) -> Iterator[Element]:
    """The elements of a part that have these names, in any namespace. Each is let go when the next is taken."""
    with archive.open(part) as stream:
        for _, element in etree.iterparse(stream, tag=[f"{{*}}{name}" for name in names], resolve_entities=False):
            yield element
            release(element)


def release(element: Element) -> None:
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def relations(archive: ZipFile, part: str) -> dict[str, Relation]:
    """The parts of the same file that a part refers to, by id."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    found = {}
    for each in elements(archive, listing, "Relationship") if listing in archive.NameToInfo else ():
        target = posixpath.normpath(posixpath.join("/", folder, each.get("Target"))).lstrip("/")
        if target in archive.NameToInfo:
            found[each.get("Id")] = Relation(each.get("Type").rpartition("/")[2], target)
    return found


def related(archive: ZipFile, part: str, kind: str) -> list[str]:
    return [relation.part for relation in relations(archive, part).values() if relation.kind == kind]


def drawings(archive: ZipFile, sheet: str) -> Iterator[bytes | str]:
    """The words in a sheet's text boxes, and its pictures."""
    for part in related(archive, sheet, "drawing"):
        for box in elements(archive, part, "txBody"):
            yield "\n".join("".join(line.itertext("{*}t")) for line in box.iter("{*}p"))
        yield from map(archive.read, related(archive, part, "image"))
