"""Checking a question, and rules over the English wording of questions and answers."""

import re

from seecite.agent.trace import INSUFFICIENT, NO_RELEVANT_INFORMATION, AnswerType
from seecite.core.errors import UsageError
from seecite.core.references import without_references
from seecite.core.terms import TERM

LONGEST_QUESTION = 4000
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


def declines(answer: str) -> bool:
    return not answer.strip() or answer.lower().lstrip("\"' ").startswith((INSUFFICIENT, NO_RELEVANT_INFORMATION))


def names_in(text: str) -> list[str]:
    """Runs of capitalised words, less a lone word that only starts a sentence."""
    found = (name for name in _NAME.finditer(text) if " " in name[0] or re.search(r"[\w,] $", text[: name.start()]))
    return list(dict.fromkeys(name[0] for name in found))


def premises(question: str) -> list[str]:
    """The names and numbers that the question depends on. Two capitals, as in "FY2020", are seldom a name."""
    asked = without_references(question.split("?")[0])
    return [
        found[0]
        for position, found in enumerate(TERM.finditer(asked))
        if found["number"] or (position and found[0][0].isupper() and len(found[0]) > 2 and not asked.isupper())
    ]
