"""What the engine can tell from an English question's wording, to narrow a small model's task."""

import re
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from seecite.core.terms import TERM, is_number, term, terms
from seecite.index.references import without_references

NUMBER = r"[$€£]? ?-?[0-9][0-9,]{0,14}(\.[0-9]{1,4})?( ?%| [a-z]{1,12})?\.?"
_YES_OR_NO = r"(Yes|No)\.?"
_ANY_LINE = r"[^\s][^\n]{0,119}"

_WANTS_NUMBER = re.compile(
    r"\bhow (many|much)\b|\bwhat (percent|percentage|amount|proportion)\b"
    r"|\bwhat('s| is| was| are| were) the (total |average )?(number|percentage|amount|sum)\b",
    re.I,
)
_WANTS_VERDICT = re.compile(
    r"(^|, )(is|are|was|were|do|does|did|has|have)\b(?!.*\b(or|what|which|who|how)\b)[^,]*\?", re.I
)


def answer_pattern(question: str) -> str:
    """A bound on the reply that fits what is asked for."""
    if len(_WANTS_NUMBER.findall(question)) == 1:
        return NUMBER
    return _YES_OR_NO if _WANTS_VERDICT.match(question) else _ANY_LINE


def is_in_kind(answer: str, question: str) -> bool:
    """False for a reply that cannot be the answer: no number where one is wanted, or an echo of the question."""
    said, asked = terms(answer), terms(question)
    if answer_pattern(question) == NUMBER:
        return any(map(is_number, said))
    if answer_pattern(question) == _YES_OR_NO:
        return said in (["yes"], ["no"])
    offers_choices = "or" in asked or "following" in asked
    return bool(said) and (offers_choices or not set(said) <= set(asked))


def unmet_premises(question: str, text: str) -> list[str]:
    """The names and numbers that the question depends on and the text does not mention."""
    asked = without_references(question.split("?")[0])
    present = set(terms(text))
    missing = []
    for position, found in enumerate(TERM.finditer(asked)):
        word = term(found)
        is_name = position > 0 and found[0][0].isupper() and len(word) > 1 and not asked.isupper()
        if word in present or not (found["number"] or is_name):
            continue
        if found["number"] or not process.extractOne(word, present, scorer=fuzz.ratio, score_cutoff=75):
            missing.append(found[0])
    return missing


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
