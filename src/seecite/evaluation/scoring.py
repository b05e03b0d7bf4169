"""One question's result and its metrics, and the metrics' means over a set, with bootstrap intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from seecite.agent.answer import Usage
from seecite.agent.trace import Trace
from seecite.core.source import Source
from seecite.evaluation import answers
from seecite.evaluation.attention import attention_ratio
from seecite.evaluation.dataset import Dataset, Question
from seecite.evaluation.shown import Shown, is_right, matches, shown_scores
from seecite.tools.toolbox import Toolbox

RECALL_DEPTHS = (1, 3, 5)
ANSWER_METRICS: dict[str, Callable[[str, str], float]] = {
    "exact_match": answers.exact_match,
    "f1": answers.f1,
    "word_accuracy": answers.word_accuracy,
    "anls": answers.anls,
    "relaxed_accuracy": answers.relaxed_accuracy,
}
Scores = Mapping[str, float]
"""One question's metrics. A metric that does not apply to the question is absent."""

_RESAMPLES = 2000
# Metrics of a whole set: each is the harmonic mean of two other metrics' means.
_HARMONIC_MEANS = {
    "mmlongbench_f1": ("mmlongbench_precision", "mmlongbench"),
    "official_f1": ("official_precision", "official_recall"),
    "official_score": ("official_unseen_question", "official_unseen_entity"),
}


@dataclass(frozen=True)
class Result:
    """What happened for one question under one condition. A search alone has no usage."""

    id: str
    condition: str
    hits: list[Source] = field(default_factory=list)
    shown: Shown = field(default_factory=Shown)
    guess: str = ""
    usage: Usage | None = None
    steps: list[tuple[str, str]] = field(default_factory=list)
    """Each search's query and summary."""
    process: dict[str, float] = field(default_factory=dict)

    @property
    def answered(self) -> bool:
        return self.shown.outcome == "answer"


def search_scores(dataset: Dataset, question: Question, result: Result) -> Scores:
    """A search's metrics. Recall is the share of the evidence in the first k hits; for a phrase, any one place."""
    if not question.evidence:
        return {}
    scores = {}
    for depth in RECALL_DEPTHS:
        found = _found(dataset, question, result.hits[:depth])
        scores[f"recall@{depth}"] = float(any(found)) if "phrase" in question.tags else sum(found) / len(found)
    return scores | _timing(dataset, question, result.hits[:1], "span_iou")


def process_scores(dataset: Dataset, question: Question, trace: Trace, tools: Toolbox) -> dict[str, float]:
    """Metrics of the agent's steps. Route Recall@1 is whether the first topic that it chose holds any evidence."""
    scores: dict[str, float] = {
        "searches": len(trace.searches),
        "repeats": sum(notice.kind == "repeat" for notice in trace.notices),
        "sources_read": len(trace.retrieved),
    }
    if not question.evidence:
        return scores
    read = _found(dataset, question, trace.retrieved)
    scores |= {"evidence_coverage": sum(read) / len(read), "evidence_complete": all(read)}
    scores |= attention_ratio(dataset, question, trace)
    if routes := next((node.units for node in trace.searches if node.tool == "search"), None):
        sizes = tools.topics.sizes()
        scores["route_recall@1"] = any(_found(dataset, question, tools.topics.sources(routes[0].id)))
        scores |= {"units": len(sizes), "largest_unit": max(sizes.values()) / sum(sizes.values())}
    return scores


def _found(dataset: Dataset, question: Question, sources: Sequence[Source]) -> list[bool]:
    """For each piece of the evidence, whether it is among the sources."""
    return [any(dataset.holds(place, source) for source in sources) for place in question.evidence]


def _timing(dataset: Dataset, question: Question, sources: Sequence[Source], name: str) -> dict[str, float]:
    timed = [place for place in question.evidence if place.start is not None]
    overlaps = (p.span_iou(source) for p in timed for source in sources if dataset.same_file(p.file, source.path))
    return {name: max(overlaps, default=0.0)} if timed and sources else {}


def answer_scores(dataset: Dataset, question: Question, result: Result, judged: bool | None = None) -> dict[str, float]:
    """An answer's metrics. A name ending in `_before` scores the best guess, as if the agent never abstained."""
    assert result.usage
    cited = result.shown.citations if result.answered else []
    quality = quality_of(question, result.guess, judged) if question.answers else {}
    if question.answerable and judged is None and (question.must or not question.answers):
        quality["right"] = is_right(dataset, question, result.guess, cited)
    scores = {f"{name}_before": value for name, value in quality.items()}
    scores |= {name: value * result.answered for name, value in quality.items()}
    right = quality.get("right", 0.0)
    scores |= shown_scores(dataset, question, result.shown, result.answered and bool(right))
    scores["answered"] = result.answered
    if result.answered:
        scores["precision"] = right
    if right:
        scores["kept"] = result.answered
    if not question.answerable:
        scores["declined"] = not result.answered
    if question.answer_format:
        scores["mmlongbench_accuracy"] = scores.get("mmlongbench", scores.get("declined", 0.0))
        if result.answered:
            scores["mmlongbench_precision"] = quality.get("mmlongbench", 0.0)
    if cited and question.evidence:
        on_evidence = [any(dataset.holds(place, c.source) for place in question.evidence) for c in cited]
        scores["citation_accuracy"] = sum(on_evidence) / len(on_evidence)
    scores |= _timing(dataset, question, [citation.source for citation in cited], "citation_iou")
    scores |= dataset.official_scores(question, result.guess if result.answered else "", cited)
    return scores | result.process | vars(result.usage)


def quality_of(question: Question, guess: str, judged: bool | None = None) -> dict[str, float]:
    """Each metric against the best reference. What is `right` is up to the judge, the set's rules or `matches`."""
    quality = {
        name: max(metric(guess, wanted) for wanted in question.answers) for name, metric in ANSWER_METRICS.items()
    }
    right = quality["exact_match"] > 0 or matches(question, guess)
    if question.answer_format:
        rule = question.answer_format
        quality["mmlongbench"] = max(answers.mmlongbench(guess, wanted, rule) for wanted in question.answers)
        right = quality["mmlongbench"] > 0
    return {"right": float(right if judged is None else judged), **quality}


@dataclass(frozen=True)
class Estimate:
    """A mean over `count` questions, with its 95% interval."""

    mean: float
    low: float
    high: float
    count: int


def summarise(questions: Sequence[Scores]) -> dict[str, Estimate]:
    # How often each question is drawn in each resample. Row 0 is the sample itself.
    size = len(questions)
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), _RESAMPLES)
    draws = np.vstack([np.ones(size), draws])
    means, counts = {}, {}
    with np.errstate(invalid="ignore"):
        for name in dict.fromkeys(name for scores in questions for name in scores):
            applies = np.array([name in scores for scores in questions])
            values = np.array([scores.get(name, 0.0) for scores in questions])
            means[name], counts[name] = draws @ values / (draws @ applies), int(applies.sum())
        for name, parts in _HARMONIC_MEANS.items():
            if all(part in means for part in parts):
                one, other = (means[part] for part in parts)
                means[name], counts[name] = np.nan_to_num(2 * one * other / (one + other)), size
    intervals = {name: np.nanpercentile(values[1:], [2.5, 97.5]).tolist() for name, values in means.items()}
    return {name: Estimate(float(means[name][0]), low, high, counts[name]) for name, (low, high) in intervals.items()}
