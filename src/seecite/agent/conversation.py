"""Turning a follow-up into a question that stands on its own."""

import re
from collections.abc import Sequence

from seecite.agent.wording import names_in
from seecite.core.terms import TERM, is_number, is_year, terms

Turn = tuple[str, str]
"""An earlier question and its answer."""

RECENT_TURNS = 6
_ELLIPSIS = re.compile(r"(?:and|what about|how about)(?: in| for| at| the)* (.{1,40}?)\W*", re.I)
_PRONOUN = re.compile(r"\b(it|he|she|they|him|them|that one|(?P<owner>its|his|her|their))\b", re.I)


def restated_by_rule(question: str, history: Sequence[Turn]) -> str:
    """Restate a follow-up without a model: "And in 2024?" changes the last question, and "it" is the last name."""
    if not history:
        return question
    before, answer = restated_by_rule(history[-1][0], history[-RECENT_TURNS:-1]), history[-1][1]
    names = names_in(before)
    if other := _ELLIPSIS.fullmatch(question):
        years = [found[0] for found in TERM.finditer(before) if is_year(found[0])]
        replaced = years if is_year(other[1]) else names
        return before.replace(replaced[-1], other[1], 1) if replaced else f"{before.rstrip('?')} for {other[1]}?"
    is_name = answer[:1].isupper() and len(answer.split()) <= 6 and not any(map(is_number, terms(answer)))
    subject = answer if is_name and answer not in ("Yes", "No") else next(reversed(names), None)
    if subject is None or names_in(question):
        return question
    return _PRONOUN.sub(lambda found: f"{subject}'s" if found["owner"] else subject, question, count=1)
