"""What the engine can tell from an English question's wording, to narrow a small model's task."""

import re
from dataclasses import dataclass

from rapidfuzz import fuzz, process

from seecite.agent.trace import INSUFFICIENT, NO_RELEVANT_INFORMATION, AnswerType
from seecite.core.errors import UsageError
from seecite.core.references import without_references
from seecite.core.terms import TERM, is_number, terms

LONGEST_QUESTION = 4000
NUMBER = r"[$€£]? ?-?[0-9][0-9,]{0,14}(\.[0-9]{1,4})?( ?%| [a-z]{1,12})?\.?"
_YES_OR_NO = r"(Yes|No)\.?"
ANY_LINE = r"[^\s][^\n]{0,119}"

_WANTS_NUMBER = re.compile(
    r"\bhow (many|much)\b|\bwhat (percent|percentage|amount|proportion)\b"
    r"|\bwhat('s| is| was| are| were) the (total |average )?(number|percentage|amount|sum)\b",
    re.I,
)
_WANTS_VERDICT = re.compile(
    r"(is|are|was|were|do|does|did|has|have|can|will)\b(?! you\b)(?!.*(\bor\b|, (what|which|who|how)\b))[^?]*\??$", re.I
)
_WANTS_OVERVIEW = re.compile(
    r"((please|can you|could you) )*(summari[sz]e|compare|contrast|outline|(give|write)( me)? an? (overview|summary))\b"
    r"|what (is|are) (this|these|the \w+)( \w+)? about\W*$|what are the (main|key) (points|findings|takeaways)\b"
    r"|(how|where) do (these|the) (\w+ )?\w+ (differ|disagree)\b",
    re.I,
)
_NEEDS_MORE_THAN_A_LOOK_UP = re.compile(
    r"\b(list|all|sum|average|difference|ratio|rank|sort|order|calculate|round|rounded|gap|format"
    r"|how many (\w+ ){1,3}(are|is) (there|\w+ed|shown|in)|number of"
    r"|most|least|highest|lowest|largest|smallest|biggest|greatest|maximum|minimum|higher|lower|more|less|fewer)\b",
    re.I,
)
_PLACE = r"(?:far |very )?(?:(?:top|upper|bottom|lower)[ -])?(?:left|right|middle|centre|center|top|upper|bottom|lower)"
COLOUR = "(?:red|orange|yellow|green|blue|purple|pink|brown|black|white|gr[ae]y)"
_NOT_A_NOUN = r"(?!(?:is|are|was|were|has|have|come|comes|cost|costs|contain|contains|made|called|from|in|on|per)\b)"
_REFERENT = re.compile(
    rf"\b(?:the|this|that) (?:\w+ ){{1,2}}(?:on|in|at) the {_PLACE}\b|\bthe {_PLACE}(?:most|-hand)? (?!of\b)\w+"
    rf"|\b(?:is )(?:on|in|at) the {_PLACE}\b|\b(?:the|this|that) {COLOUR} \w+",
    re.I,
)
_POINTER = re.compile(
    rf"\b(?:this|these|that|those)(?: {_NOT_A_NOUN}\w+)?|\bthe \w+ in the (?:photo|picture|image)|\bit\b", re.I
)
_NAME = re.compile(r"\b[A-Z][\w'’-]+(?: (?:of |de |van |the )?[A-Z][\w'’-]+)*")


def checked_question(question: str) -> str:
    if not question or not question.strip():
        raise UsageError('The question is empty. Put one in quotes, such as "What was the rent?".')
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is over the limit of {LONGEST_QUESTION} characters. Shorten it.")
    return question.strip().encode(errors="replace").decode()


def answer_type(question: str) -> AnswerType:
    if _WANTS_OVERVIEW.match(question):
        return "overview"
    if len(_WANTS_NUMBER.findall(question)) == 1:
        return "number"
    return "yes or no" if _WANTS_VERDICT.match(question) else "phrase"


def answer_pattern(question: str) -> str:
    """A bound on the reply that fits what is asked for."""
    return {"number": NUMBER, "yes or no": _YES_OR_NO}.get(answer_type(question), ANY_LINE)


def without_echoed_unit(answer: str, question: str) -> str:
    """Asked how many grams, the answer is "3.4" and not "3.4 gram"."""
    asked, given = re.search(r"\bhow many (\w+)", question, re.I), re.fullmatch(r"([-\d.,]+) (\w+)", answer)
    same = asked and given and asked[1].lower().removesuffix("s") == given[2].lower().removesuffix("s")
    return given[1] if given and same else answer


def is_look_up(question: str) -> bool:
    """False where the answer has to be counted, compared, worked out or collected, which a small model seldom can."""
    return not _NEEDS_MORE_THAN_A_LOOK_UP.search(question)


def declines(answer: str) -> bool:
    return not answer.strip() or answer.lower().lstrip("\"' ").startswith((INSUFFICIENT, NO_RELEVANT_INFORMATION))


def referent_in(question: str) -> str:
    """The words that point into a photo: "the carton on the left", "this plant"."""
    found = _REFERENT.search(question) or _POINTER.search(question)
    return found[0].removeprefix("is ") if found else ""


def names_in(text: str) -> list[str]:
    """Runs of capitalised words, less a lone word that only starts a sentence."""
    found = (name for name in _NAME.finditer(text) if " " in name[0] or re.search(r"[\w,] $", text[: name.start()]))
    return list(dict.fromkeys(name[0] for name in found))


def is_in_kind(answer: str, question: str) -> bool:
    """False for a reply that cannot be the answer: no number where one is wanted, or an echo of the question."""
    said, asked = terms(answer), terms(question)
    if answer_pattern(question) == NUMBER:
        return any(map(is_number, said))
    if answer_pattern(question) == _YES_OR_NO:
        return said in (["yes"], ["no"])
    offers_choices = "or" in asked or "following" in asked
    return bool(said) and (offers_choices or not set(said) <= set(asked))


def premises(question: str) -> list[str]:
    """The names and numbers that the question depends on. Two capitals, as in "FY2020", are seldom a name."""
    asked = without_references(question.split("?")[0])
    return [
        found[0]
        for position, found in enumerate(TERM.finditer(asked))
        if found["number"] or (position and found[0][0].isupper() and len(found[0]) > 2 and not asked.isupper())
    ]


def unmet_premises(question: str, text: str) -> list[str]:
    """Those that the text does not mention. A name may be misspelt."""
    present = set(terms(text))

    def is_met(word: str) -> bool:
        return word in present or bool(
            not is_number(word) and process.extractOne(word, present, scorer=fuzz.ratio, score_cutoff=75)
        )

    return [premise for premise in premises(question) if not is_met(terms(premise)[0])]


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
