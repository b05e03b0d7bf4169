"""Finding a model's words in a source. What is cited is always the source's own text."""

import re

from rapidfuzz import fuzz

from seecite.agent.trace import Evidence
from seecite.core.items import Item, Span
from seecite.core.passages import sentences, word_spans
from seecite.core.terms import TERM, numbers, stems, term, terms

_NEAR_ENOUGH = 90
_CONTEXT_WORDS = 25
_NEGATIONS = {"no", "not", "never", "without", "cannot", "t"}


def occurrences(phrase: str, text: str) -> list[Span]:
    """Where the phrase stands in the text, case, spacing and punctuation aside.

    Failing that, a place that differs by a slip of spelling, but never by a number or a negation.
    """
    wanted = terms(phrase)
    found = list(TERM.finditer(text))
    words = [term(match) for match in found]
    if not wanted or not words:
        return []
    size = len(wanted)
    places = [(at, size) for at in range(len(words) - size + 1) if words[at : at + size] == wanted]
    if not places and len("".join(wanted)) >= 8:
        # A word more or fewer allows for one that a line's end has split.
        windows = [
            (at, length) for length in (size, size + 1, size - 1) if length for at in range(len(words) - length + 1)
        ]
        similarity = {(at, n): fuzz.ratio("".join(wanted), "".join(words[at : at + n])) for at, n in windows}
        near = sorted((place for place in windows if similarity[place] >= _NEAR_ENOUGH), key=lambda p: -similarity[p])
        places = [(at, n) for at, n in near[:1] if _facts(words[at : at + n]) == _facts(wanted)]
    return [Span(found[at].start(), found[at + length - 1].end()) for at, length in places]


def _facts(words: list[str]) -> list[object]:
    return [*numbers(" ".join(words)), *(word for word in words if word in _NEGATIONS)]


def sentence_around(span: Span, text: str) -> Span:
    """The sentence or row that holds a span, cut down if it is very long."""
    touched = [sentence for sentence in sentences(text) if sentence.start < span.end and span.start < sentence.end]
    start, end = (touched[0].start, touched[-1].end) if touched else span
    before, after = word_spans(text[start : span.start]), word_spans(text[span.end : end])
    return Span(
        start + before[-_CONTEXT_WORDS].start if len(before) > _CONTEXT_WORDS else start,
        span.end + after[_CONTEXT_WORDS].end if len(after) > _CONTEXT_WORDS else end,
    )


def quoted(item: Item, span: Span, finding: str, support: float | None = None) -> Evidence:
    # Terms leave out the signs that belong to them, such as "$" and "%".
    before = re.search(r"[^\w\s]*\Z", item.text[max(0, span.start - 3) : span.start])
    after = re.match(r"[^\w\s]*", item.text[span.end : span.end + 3])
    whole = Span(span.start - len(before[0] if before else ""), span.end + len(after[0] if after else ""))
    return Evidence(item.locate(whole), finding, item[whole], support)


def closest_sentence(words: str, item: Item) -> Span | None:
    """The sentence that has most in common with some words. A title loses a tie."""
    wanted = stems(words)
    similarity = {
        span: (len(wanted & stems(item[span])), not item[span].startswith("#")) for span in sentences(item.text)
    }
    best = max(similarity, key=similarity.__getitem__, default=None)
    return best and sentence_around(best, item.text)


def best_quote(answer: str, context: str, item: Item) -> Span | None:
    """Of the sentences that hold the answer, the one most like some context, such as the question."""
    asked = set(terms(context))
    holding = [sentence_around(span, item.text) for span in occurrences(answer, item.text)]
    return max(holding, key=lambda sentence: len(asked & set(terms(item[sentence]))), default=None)
