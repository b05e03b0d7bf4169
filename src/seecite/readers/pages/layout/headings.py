"""Telling headings from other text, and how deep each one is."""

import re
from typing import NamedTuple

from seecite.readers.pages.layout.paragraphs import Chain, has_marker
from seecite.readers.pages.layout.runs import Run

_DEEPEST_HEADING = 6
_SECTION_NUMBER = re.compile(r"(\d{1,2}(\.\d{1,2})*\.?|[IVX]+\.) (?=\w)")
CAPTION = re.compile(r"(?i:fig(ure|\.)|chart|exhibit) ?\d+(\.\d+)*[a-z]?[.:–—](?!\d)")


class BodyType(NamedTuple):
    """How the running text is set."""

    size: float
    bold: bool
    rough: bool
    """Whether sizes are only OCR's estimates."""


def is_heading(chain: Chain, usual: BodyType) -> bool:
    first, text = chain.lines[0], " ".join(line.text for line in chain.lines)
    words = text.count(" ") + 1
    if len(chain.lines) > 3 or words > 20 or len(text) > 160 or text[0].islower() or text.endswith((",", ";")):
        return False
    if 2 * sum(map(str.isalpha, text)) < max(len(text), 5) or CAPTION.match(text) or first.typed:
        return False
    if not text[0].isalnum() and has_marker(first):
        return False
    if first.size > usual.size * (1.4 if usual.rough else 1.15):
        return not text.endswith(".") or words < 8
    is_bold = not usual.bold and all(line.bold for line in chain.lines)
    is_marked = is_bold or (text.isupper() and bool(_SECTION_NUMBER.match(text)))
    is_sentence = text.endswith(".") and words > 8
    return (
        is_marked
        and chain.is_alone
        and first.size > 0.93 * usual.size
        and words <= 14
        and not is_sentence
        and text[0] != "("
    )


class Levels:
    def __init__(self) -> None:
        self._open: list[tuple[float, int]] = []

    def of(self, line: Run, rough: bool) -> int:
        """A heading ends the sections of all that are no more prominent than it."""
        number = _SECTION_NUMBER.match(line.text)
        depth = number[1].rstrip(".").count(".") if number else int(not line.text.isupper())
        slack = line.size * (0.2 if rough else 0.04)
        while self._open:
            size, open_depth = self._open[-1]
            if size > line.size + slack or (size > line.size - slack and open_depth < depth):
                break
            self._open.pop()
        self._open.append((line.size, depth))
        return min(len(self._open), _DEEPEST_HEADING)
