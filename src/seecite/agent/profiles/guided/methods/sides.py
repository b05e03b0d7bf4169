"""Questions about two things or two periods. The model reads each value, and code compares or subtracts them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from seecite.agent.answer import UNSUPPORTED, Conclusion, overview
from seecite.agent.grounding.quotes import quoted, sentence_around
from seecite.agent.outcomes.premises import mentions
from seecite.agent.profiles.guided.methods.arithmetic import combined
from seecite.agent.profiles.guided.methods.values import Found, value_for
from seecite.agent.profiles.guided.reading import Reader
from seecite.agent.prompting.caller import Steps
from seecite.agent.understanding.question import Phrase, Question
from seecite.core.items import Item, Span, short_title
from seecite.core.retrieval import Query, RetrievedItem
from seecite.core.terms import TERM, stems

_NEAR = 70
"""Characters between the word for an event and its year."""


def answer(reader: Reader, question: Question, hits: Sequence[RetrievedItem]) -> Steps[Conclusion | None]:
    sides, operation = question.sides, question.operation
    if len(sides) < 2 or operation in (None, "count"):
        return None
    if operation in ("earlier", "later") and (dated := _by_year(reader, question, sides)):
        return dated
    values: dict[str, Found] = {}
    for side in sides:
        part = question.for_side(side)
        own = reader.episode.tools.search(Query(part.text), len(hits))
        if not (found := (yield from value_for(reader, part, own))):
            return None
        values[side.text] = found
    if worked_out := combined(question, values):
        return worked_out
    lines = [Conclusion(f"{name}: {found.text}", evidence=found.evidence) for name, found in values.items()]
    is_distinct = len({found.evidence[0] for found in values.values()}) == len(values)
    return overview(lines, []) if is_distinct and operation == "difference" else None


def _by_year(reader: Reader, question: Question, sides: Sequence[Phrase]) -> Conclusion | None:
    """Where each side has a passage under its own name, and that has a year."""
    tools, event = reader.episode.tools, stems(question.without(*sides))
    named = tools.read.items(tools.search.titled(question.text))
    values, all_stated = {}, True
    for side in sides:
        own = [
            item for item in named if mentions(item.title, side.text) or mentions(side.text, short_title(item.title))
        ]
        stated = next(((item, year) for item in own if (year := _year(item, event))), None)
        # A passage's first year is most often when its subject began, but that is too loose to answer on.
        if not (dated := stated or next(((item, year) for item in own if (year := _year(item, None))), None)):
            return None
        (item, year), all_stated = dated, all_stated and bool(stated)
        evidence = quoted(item, sentence_around(year, item.text), item[year])
        values[short_title(item.title)] = Found(item[year], [evidence], Decimal(item[year]))
    conclusion = combined(question, values)
    return conclusion if conclusion is None or all_stated else replace(conclusion, objection=UNSUPPORTED)


def _year(item: Item, event: set[str] | None) -> Span | None:
    """The first year, or the first that closely follows one of an event's words."""
    mentioned = None
    for word in TERM.finditer(item.text):
        if event and word[0].isalpha() and stems(word[0]) & event:
            mentioned = word.end()
        elif re.fullmatch(r"(1\d|20)\d\d", word[0]) and (
            event is None or (mentioned and word.start() - mentioned < _NEAR)
        ):
            return Span(*word.span())
    return None
