"""Which of two things came first. Code reads the years and compares them, since a small model only guesses."""

import re
from collections.abc import Sequence

from seecite.agent.answer import UNSUPPORTED, Conclusion
from seecite.agent.quoting import quoted, sentence_around
from seecite.agent.trace import Evidence
from seecite.core.items import Item, Span, short_title

_EARLIER = re.compile(r"\b(first|earlier|earliest|older|oldest)\b", re.I)
_LATER = re.compile(r"\b(later|latest|younger|youngest|newer|newest|more recent(ly)?|most recent(ly)?)\b", re.I)
_EVENT = re.compile(
    r"\b(born|died|formed|founded|established|released|published|opened|built|launched|started)\b", re.I
)
_YEAR = r"(?<![\d,.])(1\d|20)\d\d\b"


def in_order(question: str, items: Sequence[Item]) -> Conclusion | None:
    """None unless the question asks for the earlier or the later, and each passage has a year."""
    earlier, later = bool(_EARLIER.search(question)), bool(_LATER.search(question))
    named = _EVENT.search(question)
    event = re.escape(named[0]) if named else _EVENT.pattern
    stated = [re.search(rf"{event}[^.]{{0,60}}?(?P<year>{_YEAR})", item.text, re.I) for item in items]
    # A passage's first year is most often when its subject began, but that is too loose to answer on.
    dated = [found or re.search(f"(?P<year>{_YEAR})", item.text) for found, item in zip(stated, items, strict=True)]
    evidence = [_dating(item, Span(*found.span("year"))) for item, found in zip(items, dated, strict=True) if found]
    if earlier == later or len({entry.finding for entry in evidence}) < len(items):
        return None
    years = {item.title: entry.finding for item, entry in zip(items, evidence, strict=True)}
    chosen = (min if earlier else max)(years, key=years.__getitem__)
    explanation = "; ".join(f"{title}: {year}" for title, year in years.items())
    return Conclusion(short_title(chosen), explanation, evidence, None if all(stated) else UNSUPPORTED)


def _dating(item: Item, year: Span) -> Evidence:
    return quoted(item, sentence_around(year, item.text), item[year])
