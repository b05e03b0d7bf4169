"""Questions that compare two values. Code calculates with them or orders them, since a small model only guesses."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from seecite.agent.answer import NOTHING_RELEVANT, UNSUPPORTED, Conclusion
from seecite.agent.grounding.arithmetic import UnsoundError, calculate, spelled
from seecite.agent.grounding.numbers import numbers
from seecite.agent.grounding.quotes import quoted, sentence_around
from seecite.agent.profiles.guided.candidates import Candidate
from seecite.agent.profiles.guided.support import THRESHOLD
from seecite.agent.trace import Evidence
from seecite.core.items import Item, Span, short_title

_EARLIER = re.compile(r"\b(first|earlier|earliest|older|oldest)\b", re.I)
_LATER = re.compile(r"\b(later|latest|younger|youngest|newer|newest|more recent(ly)?|most recent(ly)?)\b", re.I)
_EVENT = re.compile(
    r"\b(born|died|formed|founded|established|released|published|opened|built|launched|started)\b", re.I
)
_YEAR = r"(?<![\d,.])(1\d|20)\d\d\b"


@dataclass(frozen=True)
class Comparison:
    """A question about two numbers: what to ask for each, and what to do with them."""

    questions: tuple[str, str]
    formula: str
    unit: str = ""


_SIDE = r"(?:the )?(?:(?:in|for|at|on) )?(?:the )?([^,?]{1,40}?)"
_END = r"\s*[?.]?$"
_MORE_THAN = re.compile(
    rf"how (many|much) (more|fewer|less) (.*?)\b(in|for|at|on|does|did|do) {_SIDE}(?: have| has)? "
    rf"(?:than|compared (?:to|with)) {_SIDE}{_END}",
    re.I,
)
_DIFFERENCE = re.compile(rf"what (?:is|was) the difference (?:in|of) (.+?) between {_SIDE} and {_SIDE}{_END}", re.I)
_CHANGE = re.compile(
    rf"(?:by )?(how much|how many|what percent(?:age)?) did (.+?) (grow|rise|increase|fall|drop|decrease|change) "
    rf"(?:from|between) {_SIDE} (?:to|and) {_SIDE}{_END}",
    re.I,
)
_TOTAL = re.compile(
    rf"what (?:is|was) the (?:combined|total) (.+) (?:of|in|for) {_SIDE} and {_SIDE}(?: together)?{_END}", re.I
)


def comparison_in(question: str) -> Comparison | None:
    """Split the common ways of asking for a difference, a change or a total."""

    def each(wording: str, first: str, second: str) -> tuple[str, str]:
        return f"{wording} {first}?", f"{wording} {second}?"

    if found := _MORE_THAN.search(question):
        many, direction, subject, link, first, second = found.groups()
        link = link if link.lower() in ("in", "for", "at", "on") else "in"
        formula = "{0} - {1}" if direction.lower() == "more" else "{1} - {0}"
        return Comparison(each(f"How {many} {subject}{link}", first, second), formula)
    if found := _DIFFERENCE.search(question):
        return Comparison(each(f"What is the {found[1]} for", found[2], found[3]), "abs({0} - {1})")
    if found := _CHANGE.search(question):
        measure, subject, verb, first, second = found.groups()
        change = "{0} - {1}" if verb.lower() in ("fall", "drop", "decrease") else "{1} - {0}"
        questions = each(f"What is the figure for {subject} in", first, second)
        if "percent" in measure.lower():
            return Comparison(questions, f"round(({change}) / {{0}} * 100, 1)", "%")
        return Comparison(questions, change)
    if found := _TOTAL.search(question):
        return Comparison(each(f"What is the {found[1]} for", found[2], found[3]), "{0} + {1}")
    return None


def compared(comparison: Comparison, best: Iterable[Candidate | None]) -> Conclusion:
    """The comparison worked out from the best candidate for each side."""
    if len(sides := [side for side in best if side and numbers(side.answer)]) < 2:
        return NOTHING_RELEVANT
    if unclear := next((side.answer for side in sides if side.number and side.number.is_unclear), None):
        return Conclusion(objection=f"{unclear} stands among decimal commas, so it could be read in two ways")
    if split := next((side.answer for side in sides if len(numbers(side.answer)) > 1), None):
        return Conclusion(objection=f"{split} is not plainly one number, so it cannot be calculated with")
    operands = [side.number.value if side.number else numbers(side.answer)[0] for side in sides]
    expression = comparison.formula.format(*(f"({n})" if n < 0 else n for n in operands))
    try:
        result = spelled(calculate(expression, operands))
    except UnsoundError:
        return NOTHING_RELEVANT
    # The same number twice means that the model did not tell the two sides apart.
    sound = operands[0] != operands[1] and all(side.support >= THRESHOLD for side in sides)
    evidence = [entry for side in sides for entry in side.evidence.values()]
    return Conclusion(result + comparison.unit, f"{expression} = {result}", evidence, None if sound else UNSUPPORTED)


def in_order(question: str, items: Sequence[Item]) -> Conclusion | None:
    """The earlier or the later of two things. None unless that is asked, and each passage has a year."""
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
