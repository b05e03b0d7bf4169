"""Search hits as a person sees them: a few lines around the matching words, which are marked."""

import re
from collections.abc import Sequence
from typing import Any

from seecite.core.folding import folded
from seecite.core.items import Hit, Span
from seecite.core.terms import TERM, stems
from seecite.index.retrieval.signals import relevance
from seecite.serve.workspace.places import Places

_EXCERPT = 260


def results(hits: Sequence[Hit], query: str, places: Places) -> list[dict[str, Any]]:
    places.load(hit.source for hit in hits)
    wanted = stems(folded(query))
    return [_result(hit, wanted, places) for hit in hits]


def excerpt(text: str, start: int = 0) -> str:
    """Some whole words of a text."""
    words = text[start : start + _EXCERPT]
    return re.sub(r"\s+\S{0,30}$", "", words) if start + _EXCERPT < len(text) else words


def _result(hit: Hit, wanted: set[str], places: Places) -> dict[str, Any]:
    found = {Span(*word.span()): frozenset(stems(folded(word[0])) & wanted) for word in TERM.finditer(hit.text)}
    matches = {span: stem for span, stem in found.items() if stem}

    def variety(first: Span) -> int:
        return len({stem for span, stem in matches.items() if first.start <= span.start < first.start + _EXCERPT // 2})

    start = _lead_in(hit.text, max(matches, key=variety).start) if matches else 0
    text = excerpt(hit.text, start)
    marks = [Span(span.start - start, span.end - start) for span in matches if start <= span.start < start + len(text)]
    place = places.marked(hit.source, text if marks else None)
    return {
        "place": place,
        "picture": places.marked(hit.picture).picture if hit.picture else place.picture,
        "text": re.sub(r"(?<!\S)\|(?!\S)", "·", text),
        "is_weak": hit.relevance < relevance.LEAST,
        "marks": marks,
        "continues": start + len(text) < len(hit.text),
    }


def _lead_in(text: str, offset: int) -> int:
    """Where to start, so that the word at an offset is read with its sentence, its line or a few words before it."""
    earliest = max(offset - _EXCERPT // 3, 0)
    starts = [earliest + gap.end() for gap in re.finditer(r"[.!?。]\s+|\n", text[earliest:offset])]
    return starts[-1] if starts else earliest and (text.find(" ", earliest, offset) + 1 or earliest)
