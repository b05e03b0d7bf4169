"""Search hits as a person sees them: a few lines around the matching words, which are marked."""

import re
from collections.abc import Sequence
from typing import Any

from seecite.core.folding import folded
from seecite.core.items import Hit, Span
from seecite.core.passages import sentences
from seecite.core.terms import TERM, stems
from seecite.index.retrieval.signals import relevance
from seecite.serve.workspace.places import Places

_EXCERPT = 260
_BREAK = re.compile(r"(?: +\|(?=\s)|\n- |(?<![.,;:!?])\n(?![a-z]))+ *")
"""Between cells, before an entry of a list, or after a line that is no part of a sentence."""
_FAR_BEHIND = 0.25
"""A hit that has none of the words matches poorly if it has less than this share of the best one's relevance."""


def results(hits: Sequence[Hit], query: str, places: Places) -> list[dict[str, Any]]:
    places.load(hit.source for hit in hits)
    wanted, best = stems(folded(query)), max((hit.relevance for hit in hits), default=0)
    return [_result(hit, wanted, best, places) for hit in hits]


def excerpt(text: str, start: int = 0) -> str:
    """Some whole words of a text on one line, with a dot at each break."""
    words = _BREAK.sub(" · ", text[start : start + _EXCERPT]).replace("\n", " ")
    return re.sub(r"[\s·]+\S{0,30}$", "…", words) if start + _EXCERPT < len(text) else words


def _result(hit: Hit, wanted: set[str], best: float, places: Places) -> dict[str, Any]:
    matches = _matches(hit.text, wanted)

    def near(first: Span) -> list[Span]:
        return [span for span in matches if first.start <= span.start < first.start + _EXCERPT // 2]

    densest = max(map(near, matches), key=lambda spans: len(set(map(matches.get, spans))), default=[])
    text = excerpt(hit.text, _lead_in(hit.text, densest[0].start) if densest else 0)
    place = places.marked(hit.source, _sentences_holding(densest, hit.text))
    return {
        "place": place,
        "picture": places.marked(hit.picture).picture if hit.picture else place.picture,
        "text": text,
        "is_weak": hit.relevance < max(relevance.LEAST, 0 if matches else _FAR_BEHIND * best),
        "marks": list(_matches(text, wanted)),
    }


def _matches(text: str, wanted: set[str]) -> dict[Span, frozenset[str]]:
    """The words that have a wanted stem, each with it."""
    found = {Span(*word.span()): frozenset(stems(folded(word[0])) & wanted) for word in TERM.finditer(text)}
    return {span: stem for span, stem in found.items() if stem}


def _sentences_holding(words: Sequence[Span], text: str) -> str | None:
    holding = [each for each in sentences(text) if any(each.start <= word.start < each.end for word in words)]
    return text[holding[0].start : holding[-1].end] if holding else None


def _lead_in(text: str, offset: int) -> int:
    """Where to start, so that the word at an offset is read with its sentence, its line or a few words before it."""
    earliest = max(offset - _EXCERPT // 3, 0)
    starts = [earliest + gap.end() for gap in re.finditer(r"[.!?。]\s+|\n", text[earliest:offset])]
    return starts[-1] if starts else earliest and (text.find(" ", earliest, offset) + 1 or earliest)
