"""What a rollout earns, each reward from 0 to 1."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from seecite.agent.answer import Conclusion
from seecite.agent.inquiry import Inquiry
from seecite.agent.one_shot import evidence_entries
from seecite.agent.quoting import best_quote
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Step
from seecite.agent.wording import answer_type, declines
from seecite.core.items import Item
from seecite.core.terms import terms
from seecite.evaluation.answers import f1
from seecite.evaluation.judge import is_correct
from seecite.evaluation.scoring import quality_of
from seecite.models.protocol import Model
from seecite.tools.toolbox import Toolbox
from seecite.training.tasks import Task

_RELEVANT_WEIGHT = 3
_WORDS_FOR_F1 = 5
_BLOCKS = ("observe", "evidence", "think", "answer")
_ANY_TAG = rf"</?(?:{'|'.join(_BLOCKS)})>"
_WELL_TAGGED = re.compile("".join(rf"\s*<{tag}>(?:(?!{_ANY_TAG}).)*</{tag}>" for tag in _BLOCKS) + r"\s*", re.S)


@dataclass(frozen=True)
class Rewards:
    answer: float = 0.0
    """1 for a right answer, or for abstaining when there is none."""
    route: float = 0.0
    """MM-R2: the share of the chosen units that hold evidence."""
    format: float = 0.0
    perception: float = 0.0
    """EVisRAG: how well the evidence record matches the gold evidence."""
    derivation: float = 0.0
    """EVisRAG: the answer's F1."""


def rewards_of(task: Task, inquiry: Inquiry, conclusion: Conclusion, judge: Model | None = None) -> Rewards:
    right, overlap = answer_marks(task, inquiry, conclusion, judge)
    chosen = {unit.id for node in inquiry.trace.searches for unit in node.units}
    return Rewards(
        answer=right,
        route=len(chosen & gold_units(task, inquiry.tools)) / len(chosen) if chosen else 0.0,
        format=float(all(is_well_formed(step, inquiry.strategy.tagged) for step in inquiry.trace.steps)),
        perception=evidence_score(_perceived(task, inquiry)),
        derivation=overlap,
    )


def answer_marks(task: Task, inquiry: Inquiry, conclusion: Conclusion, judge: Model | None) -> tuple[float, float]:
    """Whether the outcome is right, and its F1."""
    if not task.answerable:
        return (1.0, 1.0) if conclusion.objection else (0.0, 0.0)
    if not (guess := own_answer(inquiry, conclusion)):
        return 0.0, 0.0
    quality = quality_of(task, guess, is_correct(judge, inquiry.prompts, task, guess) if judge else None)
    return quality["right"], max(quality["right"], quality["f1"])


def own_answer(inquiry: Inquiry, conclusion: Conclusion) -> str:
    """What the model is credited with. In the guided profile it is the engine that withholds, not the model."""
    return conclusion.guess if inquiry.guided or conclusion.objection is None else ""


def is_well_formed(step: Step, tagged: bool) -> bool:
    return step.error is None and (not tagged or bool(_WELL_TAGGED.fullmatch(step.reply.text)))


def evidence_score(entries: Sequence[tuple[str | None, str | None]]) -> float:
    """From each source's recorded words (None if missing) and gold words (None if only known to be relevant)."""

    def score(recorded: str | None, gold: str | None) -> float:
        if recorded is None or gold is None or gold == NO_RELEVANT_INFORMATION:
            return float(recorded is not None and declines(recorded) == (gold is not None))
        if len(wanted := terms(gold)) >= _WORDS_FOR_F1:
            return f1(recorded, gold)
        return float(f" {' '.join(wanted)} " in f" {' '.join(terms(recorded))} ")

    weights = [1 if gold == NO_RELEVANT_INFORMATION else _RELEVANT_WEIGHT for _, gold in entries]
    return sum(weight * score(*entry) for weight, entry in zip(weights, entries, strict=True)) / max(sum(weights), 1)


def gold_words(task: Task, item: Item) -> str | None:
    """The supporting words in an item of the evidence: as labelled, or the sentence that holds the answer."""
    if (place := task.place_of(item.source)) and place.quote:
        return place.quote
    is_literal = task.answers and answer_type(task.question) != "yes or no"
    span = best_quote(task.answers[0], task.question, item) if is_literal else None
    return span and " ".join(item[span].split())


def gold_units(task: Task, tools: Toolbox) -> set[int]:
    topics = (pair for place in task.evidence for pair in tools.topics.topic_of(place.file).items())
    return {topic for source, topic in topics if task.place_of(source)}


def _perceived(task: Task, inquiry: Inquiry) -> list[tuple[str | None, str | None]]:
    trace = inquiry.trace
    items = [item for source in trace.retrieved if (item := inquiry.tools.read.containing(source))]
    if inquiry.strategy.tagged and trace.steps:
        # As written: the engine has dropped any entry that its source does not bear out.
        last = trace.steps[-1]
        written = evidence_entries(last.reply.text[slice(*last.offsets.get("evidence", (0, 0)))])
        recorded = [written.get(number) for number in range(1, len(items) + 1)]
    else:
        noted = [
            (inquiry.tools.read.containing(entry.source), entry.quote or entry.finding) for entry in trace.evidence
        ]
        recorded = [" ".join(words for own, words in noted if own is item) or NO_RELEVANT_INFORMATION for item in items]
    golds = [gold_words(task, item) if task.place_of(item.source) else NO_RELEVANT_INFORMATION for item in items]
    return list(zip(recorded, golds, strict=True))
