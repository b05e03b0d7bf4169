"""DOCX. What the parser would leak, flatten or miss is first written into the XML as Word shows it."""

import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from lxml import etree

from seecite.core.blocks import Margin
from seecite.readers.documents.archive import xml_in
from seecite.readers.documents.flow import Piece
from seecite.readers.documents.runs import TICKED, UNTICKED, commented, raised, tidy
from seecite.readers.office.conversion import Converted, repacked

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BODY = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_STYLES = "word/styles.xml"
_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_WINGDINGS = {
    "FE": TICKED,
    "FD": TICKED,
    "78": TICKED,
    "A8": UNTICKED,
    "6F": UNTICKED,
    "71": UNTICKED,
    "FC": "✓",
    "FB": "✗",
}
_EFFECTS = [_W + name for name in ("vanish", "strike", "dstrike", "vertAlign")]

type _Effects = dict[str, str]


def pieces_in(package: ZipFile, with_pictures: bool) -> Iterator[Piece]:
    """The body with its comments, then the notes, then each line of the headers and footers once."""
    names = package.namelist()
    definitions = xml_in(package, _STYLES) if _STYLES in names else etree.Element("none")
    styles = _styles(definitions)
    _make_title_a_heading(definitions)
    parts = {name: xml_in(package, name) for name in names if _BODY.fullmatch(name) or _MARGIN.fullmatch(name)}
    remarks = xml_in(package, "word/comments.xml") if "word/comments.xml" in names else ()
    comments = {comment.get(f"{_W}id"): comment for comment in remarks}
    for root in parts.values():
        _show(root, styles)
        _place_comments(root, comments)
    margins = [_text(line) for name in parts if _MARGIN.fullmatch(name) for line in parts[name].iter(f"{_W}p")]
    content = repacked(package, parts | {_STYLES: definitions}, with_pictures)
    del parts
    yield from Converted(content, "docx").whole()
    yield from (Margin(line) for line in dict.fromkeys(margins) if any(map(str.isalpha, line)))


def _make_title_a_heading(definitions: Any) -> None:
    for style in definitions.iter(f"{_W}style"):
        if _value(style, "name") == "Title":
            layout = next(style.iterchildren(f"{_W}pPr"), None)
            layout = etree.SubElement(style, f"{_W}pPr") if layout is None else layout
            etree.SubElement(layout, f"{_W}outlineLvl", {f"{_W}val": "0"})


def _styles(definitions: Any) -> dict[str, _Effects]:
    """Each style's effects, with those that it inherits."""
    defined = {style.get(f"{_W}styleId"): style for style in definitions.iter(f"{_W}style")}
    styles: dict[str, _Effects] = {}
    for name in defined:
        seen: list[str] = []
        effects: _Effects = {}
        while name in defined and name not in seen:
            seen.append(name)
            effects = _effects(defined[name].find(f"{_W}rPr")) | effects
            name = _value(defined[name], "basedOn")
        if effects:
            styles[seen[0]] = effects
    return styles


def _effects(properties: Any) -> _Effects:
    if properties is None:
        return {}
    return {each.tag.removeprefix(_W): each.get(f"{_W}val", "on") for each in properties.iterchildren(*_EFFECTS)}


def _value(element: Any, *path: str) -> str:
    found = element.find("/".join(_W + name for name in path))
    return "" if found is None else found.get(f"{_W}val", "on")


def _is_on(value: str | None) -> bool:
    return value in ("on", "1", "true")


def _show(root: Any, styles: dict[str, _Effects]) -> None:
    for symbol in list(root.iter(f"{_W}sym")):
        if symbol.get(f"{_W}font") == "Wingdings" and (
            mark := _WINGDINGS.get(symbol.get(f"{_W}char", "")[-2:].upper())
        ):
            symbol.tag, symbol.text = f"{_W}t", mark
    for box in list(root.iter(f"{_W}checkBox")):
        field = next(box.iterancestors(f"{_W}r"))
        field.addprevious(_run(TICKED if _is_on(_value(box, "checked") or _value(box, "default")) else UNTICKED))
    for paragraph in list(root.iter(f"{_W}p")):
        inherited = styles.get(_value(paragraph, "pPr", "pStyle"), {})
        for run in list(paragraph.iter(f"{_W}r")):
            properties = run.find(f"{_W}rPr")
            if properties is not None or inherited:
                _apply(run, inherited | styles.get(_value(run, "rPr", "rStyle"), {}) | _effects(properties))


def _apply(run: Any, effects: _Effects) -> None:
    if any(_is_on(effects.get(name)) for name in ("vanish", "strike", "dstrike")):
        # A field's start and end stay, or the text after it would be taken as part of it.
        run[:] = run.findall(f"{_W}fldChar") + run.findall(f"{_W}instrText")
    elif effects.get("vertAlign") == "superscript":
        for text in run.iterchildren(f"{_W}t"):
            text.text = raised(text.text or "")


def _place_comments(root: Any, comments: dict[str, Any]) -> None:
    """Each after the paragraph or table that it is about."""
    for reference in reversed(list(root.iter(f"{_W}commentReference"))):
        holders = list(reference.iterancestors(f"{_W}p", f"{_W}tbl"))
        if holders and (comment := comments.get(reference.get(f"{_W}id"))) is not None:
            paragraph = etree.Element(f"{_W}p")
            words = " ".join(map(_text, comment.iter(f"{_W}p")))
            paragraph.append(_run(commented(words, comment.get(f"{_W}author"))))
            holders[-1].addnext(paragraph)


def _run(text: str) -> Any:
    run = etree.Element(f"{_W}r")
    etree.SubElement(run, f"{_W}t").text = text
    return run


def _text(paragraph: Any) -> str:
    parts = paragraph.iter(f"{_W}t", f"{_W}tab", f"{_W}br")
    return tidy("".join(part.text or " " for part in parts))
