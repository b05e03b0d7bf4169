"""Rules over an English question's wording that narrow a small model's task and test its answers."""

import re

from rapidfuzz import fuzz, process

from seecite.agent.wording import ANY_LINE, answer_type, premises
from seecite.core.terms import is_number, terms

NUMBER = r"[$€£]? ?[-(]?[0-9][0-9,]{0,14}([ '’.][0-9]{3}){0,4}([.,][0-9]{1,4})?\)?( ?%| [a-z]{1,12})?\.?"
_YES_OR_NO = r"(Yes|No)\.?"
_NEEDS_MORE_THAN_A_LOOK_UP = re.compile(
    r"\b(list|all|sum|average|difference|ratio|rank|sort|order|calculate|round|rounded|gap|format"
    r"|how many (\w+ ){1,3}(are|is) (there|\w+ed|shown|in)|number of"
    r"|most|least|highest|lowest|largest|smallest|biggest|greatest|maximum|minimum|higher|lower|more|less|fewer)\b",
    re.I,
)


def answer_pattern(question: str) -> str:
    """A regular expression for a reply of the kind that is asked for."""
    return {"number": NUMBER, "yes or no": _YES_OR_NO}.get(answer_type(question), ANY_LINE)


def without_echoed_unit(answer: str, question: str) -> str:
    """The answer less a unit that the question names. Asked how many grams, it is "3.4" and not "3.4 gram"."""
    asked, given = re.search(r"\bhow many (\w+)", question, re.I), re.fullmatch(r"([-\d.,]+) (\w+)", answer)
    same = asked and given and asked[1].lower().removesuffix("s") == given[2].lower().removesuffix("s")
    return given[1] if given and same else answer


def is_look_up(question: str) -> bool:
    """Whether the answer only has to be found. A small model can seldom count, compare, calculate or collect."""
    return not _NEEDS_MORE_THAN_A_LOOK_UP.search(question)


def is_in_kind(answer: str, question: str) -> bool:
    """Whether a reply could be the answer: it has a number where one is wanted, and is no echo of the question."""
    said, asked = terms(answer), terms(question)
    if answer_pattern(question) == NUMBER:
        return any(map(is_number, said))
    if answer_pattern(question) == _YES_OR_NO:
        return said in (["yes"], ["no"])
    offers_choices = "or" in asked or "following" in asked
    return bool(said) and (offers_choices or not set(said) <= set(asked))


def unmet_premises(question: str, text: str) -> list[str]:
    """The question's names and numbers that the text does not mention. A name may be misspelt."""
    present = set(terms(text))

    def is_met(word: str) -> bool:
        return word in present or bool(
            not is_number(word) and process.extractOne(word, present, scorer=fuzz.ratio, score_cutoff=75)
        )

    return [premise for premise in premises(question) if not is_met(terms(premise)[0])]
