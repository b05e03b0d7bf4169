"""Marks for what the user is shown: an answer, a passage or "not found"."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import get_args

from seecite.agent.answer import Answer, Citation, Outcome
from seecite.core.terms import terms
from seecite.evaluation.answers import VERDICTS, elements
from seecite.evaluation.dataset import Dataset, Question
from seecite.evaluation.matching import holds, holds_passage, says_the_same

LONGEST_PASSAGE = 250
"""In words. A longer one is a dump, unless the labelled passage is at least half as long."""


@dataclass(frozen=True)
class Shown:
    """The part of an `Answer` that a person reads."""

    outcome: Outcome = "not_found"
    text: str = ""
    heading: str = ""
    explanation: str = ""
    caveats: list[str] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)

    @classmethod
    def of(cls, answer: Answer) -> Shown:
        return cls(answer.outcome, answer.text, answer.heading, answer.explanation, answer.caveats, answer.citations)


def matches(question: Question, answer: str) -> bool:
    """Whether an answer says what one of the references does."""

    def says(reference: str) -> bool:
        if _is_passage(question, reference):
            return holds_passage(answer, reference) and not _is_dump(question, answer)
        return terms(answer)[:1] == terms(reference) if _is_verdict(reference) else says_the_same(answer, reference)

    return any(map(says, question.answers))


def is_right(dataset: Dataset, question: Question, answer: str, cited: Sequence[Citation]) -> bool:
    """For a question with `must` strings, or with evidence alone."""
    if not question.must:
        return _cites_evidence(dataset, question, cited)
    # The deciding sentence does not make the opposite verdict right.
    is_settled = terms(answer)[:1] in VERDICTS and any(map(_is_verdict, question.answers))
    return matches(question, answer) or (not is_settled and _has_all(question, answer, cited))


def shown_scores(dataset: Dataset, question: Question, shown: Shown, right: bool) -> dict[str, float]:
    """`right` says whether the reply is an answer, and a right one."""
    is_answer, is_passage = shown.outcome == "answer", shown.outcome == "passage"
    scores: dict[str, float] = {f"outcome_{name}": shown.outcome == name for name in get_args(Outcome)}
    scores["wrong"] = is_answer and not right
    if is_passage:
        scores |= {"passage_words": len(shown.text.split()), "passage_dump": _is_dump(question, shown.text)}
    if not question.answerable:
        return scores | {"unanswerable_answer": is_answer, "unanswerable_not_found": shown.outcome == "not_found"}
    helps = is_passage and not scores["passage_dump"] and _passage_helps(dataset, question, shown)
    scores |= {"useful": right or helps, "false_not_found": shown.outcome == "not_found"}
    if is_answer:
        scores["right_among_given"] = right
    if question.evidence:
        scores["right_or_evidence"] = right or (is_passage and _cites_evidence(dataset, question, shown.citations[:1]))
    return scores


def _passage_helps(dataset: Dataset, question: Question, shown: Shown) -> bool:
    text, cited = f"{shown.heading}\n{shown.text}", shown.citations[:1]
    # A look-alike, such as another firm's invoice, may hold the same figure by chance.
    files = {place.file for place in question.evidence}
    if files and not any(dataset.same_file(file, cited[0].source.path) for file in files):
        return False
    if question.must:
        return _has_all(question, text, cited)
    if not question.answers:
        return _cites_evidence(dataset, question, cited)

    def has(reference: str) -> bool:
        if _is_passage(question, reference):
            return holds_passage(text, reference)
        if _is_verdict(reference):
            return _cites_evidence(dataset, question, cited)
        parts = elements(reference) if question.answer_format == "List" else [reference]
        return all(holds(text, part) for part in parts)

    return any(map(has, question.answers))


def _has_all(question: Question, text: str, cited: Sequence[Citation]) -> bool:
    files = [PurePath(citation.source.path).stem for citation in cited]

    def has(wanted: str) -> bool:
        # A word may go on, as "scratch" does in "scratched". A number may not.
        goes_on = len(wanted) > 3 and wanted[-4:].isalpha() and f" {wanted.casefold()}" in f" {text.casefold()}"
        return wanted in files or goes_on or holds(text, wanted)

    return all(map(has, question.must))


def _cites_evidence(dataset: Dataset, question: Question, cited: Sequence[Citation]) -> bool:
    return any(dataset.holds(place, citation.source) for place in question.evidence for citation in cited)


def _is_passage(question: Question, reference: str) -> bool:
    """Whether a reference is a whole passage of the evidence, and not a value in it."""
    return len(reference.split()) >= 10 and any(place.quote == reference for place in question.evidence)


def _is_verdict(reference: str) -> bool:
    return terms(reference) in VERDICTS


def _is_dump(question: Question, text: str) -> bool:
    return len(text.split()) > max([LONGEST_PASSAGE, *(2 * len(wanted.split()) for wanted in question.answers)])
