"""ODT and ODP. What the parser would leak or flatten is first written into the XML as a viewer shows it."""

from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from lxml import etree

from seecite.core.blocks import Margin, Paragraph
from seecite.core.errors import UnreadableError
from seecite.readers.documents.archive import xml_in
from seecite.readers.documents.cells import text_of
from seecite.readers.documents.flow import Piece
from seecite.readers.documents.runs import commented, notes_of, raised, tidy
from seecite.readers.office.conversion import LOCKED, Converted, repacked

_TEXT, _STYLE, _DRAW = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("text", "style", "drawing")
)
_NEXT_SLIDE = "\ue000slide\ue000"


def pieces_in(package: ZipFile, with_pictures: bool) -> Iterator[Piece]:
    content, styles = _shown(package)
    yield from Converted(repacked(package, {"content.xml": content}, with_pictures), "odt").whole()
    margins = styles.iter(*(f"{_STYLE}{side}{page}" for side in ("header", "footer") for page in ("", "-first")))
    lines = (tidy(" ".join(line.itertext())) for margin in margins for line in margin.iter(f"{_TEXT}p"))
    yield from (Margin(line) for line in dict.fromkeys(lines) if any(map(str.isalpha, line)))


def slides_in(package: ZipFile, with_pictures: bool) -> list[list[Piece]]:
    content, _ = _shown(package)
    etree.strip_elements(content, f"{_TEXT}page-number", with_tail=False)
    # The parser runs the slides together, so a page with a mark on it goes before each.
    for page in list(content.iter(f"{_DRAW}page")):
        page.addprevious(mark := etree.Element(f"{_DRAW}page"))
        mark.append(_frame(_NEXT_SLIDE))
    deck = Converted(repacked(package, {"content.xml": content}, with_pictures), "odp")
    slides: list[list[Piece]] = []
    for block in deck.blocks:
        pieces = list(deck.pieces([block]))
        if pieces == [Paragraph(_NEXT_SLIDE)]:
            slides.append([])
        elif block.kind == "block_quote":
            slides[-1] += notes_of("\n".join(map(text_of, pieces)))
        else:
            slides[-1] += pieces
    return slides


def _shown(package: ZipFile) -> tuple[Any, Any]:
    """The content as it is shown, and the styles."""
    manifest = "META-INF/manifest.xml"
    if manifest in package.NameToInfo and b"encryption-data" in package.read(manifest):
        raise UnreadableError(LOCKED)
    content = xml_in(package, "content.xml")
    styles = xml_in(package, "styles.xml") if "styles.xml" in package.NameToInfo else etree.Element("none")
    hidden, superscripts = _styles([*styles.iter(f"{_STYLE}style"), *content.iter(f"{_STYLE}style")])
    derived = content.iterfind(f".//{_STYLE}style[@{_STYLE}parent-style-name='Title']")
    titles = {"Title", *(style.get(f"{_STYLE}name") for style in derived)}
    etree.strip_elements(content, f"{_TEXT}tracked-changes", f"{_TEXT}hidden-text", with_tail=False)
    for comment in reversed(list(content.iter("{*}annotation"))):
        _place_comment(comment)
    for element in list(content.iter(f"{_TEXT}span", f"{_TEXT}p", f"{_TEXT}h", f"{_TEXT}section")):
        style = element.get(f"{_TEXT}style-name")
        if style in hidden or element.get(f"{_TEXT}display") == "none":
            element.clear(keep_tail=True)
        elif style in superscripts and element.text:
            element.text = raised(element.text)
        elif style in titles and element.tag == f"{_TEXT}p":
            element.tag = f"{_TEXT}h"
    return content, styles


def _styles(styles: list[Any]) -> tuple[set[str], set[str]]:
    """The names of the styles that hide text, and of those that raise it."""
    hidden, superscripts = set(), set()
    for style in styles:
        name, parent = style.get(f"{_STYLE}name"), style.get(f"{_STYLE}parent-style-name")
        own: Any = next((each.attrib for each in style.iterchildren(f"{_STYLE}text-properties")), {})
        if own.get(f"{_TEXT}display", "none" if parent in hidden else "") == "none":
            hidden.add(name)
        position = own.get(f"{_STYLE}text-position", "super" if parent in superscripts else "0")
        if not position.startswith(("sub", "-", "0")):
            superscripts.add(name)
    return hidden, superscripts


def _place_comment(comment: Any) -> None:
    """After the paragraph or table that it is about, or last on its slide."""
    words = " ".join("".join(line.itertext()) for line in comment.iter(f"{_TEXT}p"))
    text = commented(words, comment.findtext("{*}creator"))
    if holders := list(comment.iterancestors(f"{_TEXT}p", f"{_TEXT}h", f"{_TEXT}list", "{*}table")):
        holders[-1].addnext(paragraph := etree.Element(f"{_TEXT}p"))
        paragraph.text = text
    else:
        comment.addnext(_frame(text))
    comment.clear(keep_tail=True)


def _frame(text: str) -> Any:
    frame = etree.Element(f"{_DRAW}frame")
    etree.SubElement(etree.SubElement(frame, f"{_DRAW}text-box"), f"{_TEXT}p").text = text
    return frame
