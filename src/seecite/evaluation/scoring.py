"""One question's outcome, and its metrics."""

from collections.abc import Callable
from dataclasses import dataclass, field

from seecite.agent.answer import Citation, Usage
from seecite.core.source import Source
from seecite.evaluation import answers
from seecite.evaluation.dataset import Dataset, Question
from seecite.evaluation.summary import Scores

RECALL_DEPTHS = (1, 3, 5)
ANSWER_METRICS: dict[str, Callable[[str, str], float]] = {
    "exact_match": answers.exact_match,
    "f1": answers.f1,
    "anls": answers.anls,
    "relaxed_accuracy": answers.relaxed_accuracy,
}


@dataclass(frozen=True)
class Outcome:
    """What happened for one question under one condition. A search alone has no usage."""

    id: str
    condition: str
    hits: list[Source] = field(default_factory=list)
    answered: bool = False
    guess: str = ""
    citations: list[Citation] = field(default_factory=list)
    usage: Usage | None = None


def search_scores(dataset: Dataset, question: Question, outcome: Outcome) -> Scores:
    """Recall is the share of the evidence among the first k hits. For a phrase, any one place is enough."""
    if not question.evidence:
        return {}
    scores = {}
    for depth in RECALL_DEPTHS:
        found = [any(dataset.holds(place, hit) for hit in outcome.hits[:depth]) for place in question.evidence]
        scores[f"recall@{depth}"] = float(any(found)) if "phrase" in question.tags else sum(found) / len(found)
    return scores


def answer_scores(dataset: Dataset, question: Question, outcome: Outcome, judged: bool | None = None) -> Scores:
    """A name ending in `_before` scores the best guess, as if the agent never abstained."""
    assert outcome.usage
    quality = _quality(question, outcome.guess, judged) if question.answers else {}
    scores = {f"{name}_before": value for name, value in quality.items()}
    scores |= {name: value * outcome.answered for name, value in quality.items()}
    right = quality.get("right", 0.0)
    scores["answered"] = outcome.answered
    if outcome.answered:
        scores["precision"] = right
    if right:
        scores["kept"] = outcome.answered
    if not question.answers:
        scores["declined"] = not outcome.answered
    if question.answer_format:
        scores["mmlongbench_accuracy"] = scores.get("mmlongbench", scores.get("declined", 0.0))
        if outcome.answered:
            scores["mmlongbench_precision"] = quality.get("mmlongbench", 0.0)
    if outcome.citations and question.evidence:
        on_evidence = [any(dataset.holds(place, c.source) for place in question.evidence) for c in outcome.citations]
        scores["citation_accuracy"] = sum(on_evidence) / len(on_evidence)
    return scores | vars(outcome.usage)


def _quality(question: Question, guess: str, judged: bool | None) -> dict[str, float]:
    """Each metric against the best reference. What is `right` is up to the judge, the set's rules or exact match."""
    quality = {
        name: max(metric(guess, wanted) for wanted in question.answers) for name, metric in ANSWER_METRICS.items()
    }
    right = quality["exact_match"] > 0
    if question.answer_format:
        rule = question.answer_format
        quality["mmlongbench"] = max(answers.mmlongbench(guess, wanted, rule) for wanted in question.answers)
        right = quality["mmlongbench"] > 0
    return {"right": float(right if judged is None else judged), **quality}
