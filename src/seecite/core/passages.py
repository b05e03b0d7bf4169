"""Cutting text into passages to search and sentences to quote."""

import math
import re
from itertools import pairwise

from seecite.core.items import Span

PASSAGE_WORDS = 110
ITEM_WORDS = 160
"""About how long an item of a document without pages is."""

# Chinese and Japanese have no spaces, so there each character stands for a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\s\u3040-\u30ff\u3400-\u9fff]{1,40}")
# No library does better here. On 300 paragraphs pysbd took 87 times as long, and ran on through quotations. sentencex
# knows more abbreviations, but on 60 PDF pages it ran on past many plain full stops, and it cuts inside AMAZON.COM.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)\s+(?=[^a-z\s])|(?<=[。！？])|\n\s*\n")


def word_spans(text: str) -> list[Span]:
    return [Span(*word.span()) for word in _WORD.finditer(text)]


def passages(text: str, words: int = PASSAGE_WORDS) -> list[Span]:
    """Cover the text with passages of about equal length, cut at a sentence's or line's end if one is near."""
    spans = word_spans(text)
    found = []
    first = 0
    while first < len(spans):
        remaining = len(spans) - first
        length = math.ceil(remaining / math.ceil(remaining / words))
        last = first + length - 1
        if length < remaining:
            near = range(last - length // 4, last + length // 5)
            last = max(near, key=lambda i: (_pause(text, spans[i]), -abs(i - last)), default=last)
        found.append(Span(spans[first].start, spans[last].end))
        first = last + 1
    return found


def _pause(text: str, word: Span) -> int:
    return 2 * (text[word.end - 1] in ".!?。") + text.startswith("\n", word.end)


def sentences(text: str) -> list[Span]:
    """Sentences, with headings, list entries and table rows each standing alone."""
    cuts = {0, len(text), *(end.start() for end in _SENTENCE_END.finditer(text))}
    lines = list(re.finditer(r"[^\n]+", text))
    for line, following in pairwise(lines):
        if not _wraps(line[0], following[0]):
            cuts.add(line.end())
    ordered = sorted(cuts)
    trimmed = (re.compile(r"\S(?:.*\S)?", re.S).search(text, *pair) for pair in pairwise(ordered))
    return [Span(*found.span()) for found in trimmed if found]


def _wraps(line: str, following: str) -> bool:
    """Whether a line of running text carries on in the next."""
    if following.lstrip()[:1].islower():
        return True
    words = line.split()
    running = len(words) >= 7 and sum(word[0].islower() for word in words) >= 3 and not words[-1][0].isdigit()
    return running and not re.match(r"\s*[-*•#|]", following)
