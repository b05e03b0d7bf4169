"""Which elements of a web page a browser does not show, or shows struck through."""

import re
from collections.abc import Mapping

_UNSEEN = {"script", "style", "template", "noscript", "title", "svg", "iframe", "datalist", "annotation", "rp"}
_STRUCK = {"del", "s", "strike"}
_HIDING = re.compile(
    r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?![.\d])"
    r"|text-decoration(-line)?\s*:[^;]{0,40}line-through)",
    re.I,
)
_STYLE_SHEET = re.compile(r"<style\b([^<>]*)>([^<]*(?:<!--[^<]*)?)", re.I)
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*[.#][\w-]+")


class Styles:
    """The page's own rules that hide a class or an id, where no other rule could show it again."""

    def __init__(self, html: str) -> None:
        self._hidden: set[str] = set()
        shown: set[str] = set()
        for attributes, sheet in _STYLE_SHEET.findall(html):
            depth = int("print" in attributes)
            rules = re.sub(r"/\*.*?(\*/|\Z)|<!--|-->", "", sheet, flags=re.S)
            for rule in rules.split("}"):
                *selectors, declarations = rule.split("{")
                depth += len(selectors) - 1
                if not selectors:
                    continue
                if not _HIDING.search(declarations):
                    if re.search("display|visibility|opacity|animation", declarations):
                        shown.update(re.findall(r"[.#][\w-]+", selectors[-1]))
                elif depth == 0:
                    self._hidden.update(filter(_SIMPLE_SELECTOR.fullmatch, map(str.strip, selectors[-1].split(","))))
        self._hidden = {name for name in self._hidden if re.sub("^[a-z0-9]+", "", name) not in shown}

    def hide(self, tag: str, attributes: Mapping[str, str]) -> bool:
        if tag in _UNSEEN or tag in _STRUCK or (tag == "dialog" and "open" not in attributes):
            return True
        style = attributes.get("style", "")
        if attributes.get("hidden", "until-found") != "until-found" or _HIDING.search(style):
            return True
        if not self._hidden or "display" in style:
            return False
        names = [f"#{attributes.get('id')}", *(f".{name}" for name in attributes.get("class", "").split())]
        return any(name in self._hidden or tag + name in self._hidden for name in names)
