"""Finding a model's words in a source. What is cited is always the source's own text."""

import re

from rapidfuzz import fuzz

from seecite.agent.grounding.numbers import Number, numbers, overlap, printed_in
from seecite.agent.trace import Evidence
from seecite.core.blocks import Table
from seecite.core.items import Item, Span
from seecite.core.passages import sentences, word_spans
from seecite.core.terms import TERM, is_number, stems, term, terms
from seecite.core.values import value_of

_NEAR_ENOUGH = 90
_CONTEXT_WORDS = 25
_NEGATIONS = {"no", "not", "never", "without", "cannot", "t"}
_SIGNS_BEFORE = re.compile(r"[^\w\s]{1,3}\Z")
_SIGNS_STARTING_A_ROW = re.compile(rf"^[^\w\s|]\W*\Z|{_SIGNS_BEFORE.pattern}")
_SIGNS_AFTER = re.compile(r"[^\w\n]{0,80}[^\w\s|](?=[ |]*$)|[^\w\s]{0,3}(?: %)?", re.M)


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


def _facts(words: list[str]) -> list[str]:
    return [word for word in words if is_number(word) or word in _NEGATIONS]


def sentence_around(span: Span, text: str) -> Span:
    """The sentence or row that holds a span, cut down if it is very long."""
    touched = [sentence for sentence in sentences(text) if overlap(sentence, span)]
    start, end = (touched[0].start, touched[-1].end) if touched else span
    before, after = word_spans(text[start : span.start]), word_spans(text[span.end : end])
    return Span(
        start + before[-_CONTEXT_WORDS].start if len(before) > _CONTEXT_WORDS else start,
        span.end + after[_CONTEXT_WORDS].end if len(after) > _CONTEXT_WORDS else end,
    )


def quoted(item: Item, span: Span, finding: str, support: float | None = None) -> Evidence:
    # Terms leave out the signs that belong to them, such as "$" and "%", and the nils at the ends of a row.
    line_start = item.text.rfind("\n", 0, span.start) + 1
    is_row = any(row.start == line_start for block in item.blocks if isinstance(block, Table) for row in block.rows)
    before = (_SIGNS_STARTING_A_ROW if is_row else _SIGNS_BEFORE).search(item.text[line_start : span.start])
    after = _SIGNS_AFTER.match(item.text, span.end)
    whole = Span(span.start - len(before[0] if before else ""), after.end() if after else span.end)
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


def number_meant(answer: str, context: str, item: Item) -> Number | None:
    """The item's number that a numeric answer stands for, though the answer may lack its sign or be a piece of it.

    Of several, it is the one whose label or sentence is most like some context.
    """
    if len(said := numbers(answer)) != 1 or not value_of(answer):
        return None
    asked, places = set(terms(context)), occurrences(answer, item.text)

    def is_equal(number: Number) -> bool:
        return abs(said[0]) in map(abs, (number.value, *number.also))

    def fit(number: Number) -> tuple[bool, int]:
        words = number.label or item[sentence_around(number.span, item.text)]
        return is_equal(number), len(asked & set(terms(words)))

    is_bare = all(map(is_number, terms(answer)))
    meant = [n for n in printed_in(item) if (is_bare and is_equal(n)) or any(overlap(n.span, at) for at in places)]
    return max(meant, key=fit, default=None)
