"""What a rollout earns, each reward from 0 to 1."""

from collections.abc import Sequence
from dataclasses import dataclass

from seecite.agent.answer import Conclusion
from seecite.agent.baselines.one_shot import EACH_BLOCK_ONCE, Tag, evidence_entries
from seecite.agent.episode import Episode
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Step
from seecite.agent.wording import declines
from seecite.core.terms import terms
from seecite.evaluation.answers import f1
from seecite.evaluation.judge import is_correct
from seecite.evaluation.scoring import quality_of
from seecite.models.protocol import Model
from seecite.training.data.tasks import Task, gold_topics, gold_words

_RELEVANT_WEIGHT = 3
_WORDS_FOR_F1 = 5


@dataclass(frozen=True)
class Rewards:
    answer: float = 0.0
    """1 for a right answer, or for abstaining when there is none."""
    route: float = 0.0
    """MM-R2: the share of the chosen topics that hold evidence."""
    format: float = 0.0
    perception: float = 0.0
    """EVisRAG: how well the evidence record matches the gold evidence."""
    derivation: float = 0.0
    """EVisRAG: the answer's F1."""


def rewards_of(task: Task, episode: Episode, conclusion: Conclusion, judge: Model | None = None) -> Rewards:
    right, overlap = answer_marks(task, episode, conclusion, judge)
    chosen = {route.id for node in episode.state.trace.searches for route in node.units}
    return Rewards(
        answer=right,
        route=len(chosen & gold_topics(task, episode.tools)) / len(chosen) if chosen else 0.0,
        format=float(all(is_well_formed(step, episode.strategy.tagged) for step in episode.state.trace.steps)),
        perception=evidence_score(_recorded_and_gold(task, episode)),
        derivation=overlap,
    )


def answer_marks(task: Task, episode: Episode, conclusion: Conclusion, judge: Model | None) -> tuple[float, float]:
    """Whether the outcome is right, and its F1."""
    if not task.answerable:
        return (1.0, 1.0) if conclusion.objection else (0.0, 0.0)
    if not (guess := credited_answer(episode, conclusion)):
        return 0.0, 0.0
    quality = quality_of(task, guess, is_correct(judge, episode.model.prompts, task, guess) if judge else None)
    return quality["right"], max(quality["right"], quality["f1"])


def credited_answer(episode: Episode, conclusion: Conclusion) -> str:
    """The answer that the model is credited with. A guess that the engine chose to withhold still counts."""
    return conclusion.guess if episode.profile.findings_are_guesses or conclusion.objection is None else ""


def is_well_formed(step: Step, tagged: bool) -> bool:
    return step.error is None and (not tagged or bool(EACH_BLOCK_ONCE.fullmatch(step.reply.text)))


def evidence_score(entries: Sequence[tuple[str | None, str | None]]) -> float:
    """Score pairs of a source's recorded words (None if missing) and gold words (None if it is just relevant)."""

    def score(recorded: str | None, gold: str | None) -> float:
        if recorded is None or gold is None or gold == NO_RELEVANT_INFORMATION:
            return float(recorded is not None and declines(recorded) == (gold is not None))
        if len(wanted := terms(gold)) >= _WORDS_FOR_F1:
            return f1(recorded, gold)
        return float(f" {' '.join(wanted)} " in f" {' '.join(terms(recorded))} ")

    weights = [1 if gold == NO_RELEVANT_INFORMATION else _RELEVANT_WEIGHT for _, gold in entries]
    return sum(weight * score(*entry) for weight, entry in zip(weights, entries, strict=True)) / max(sum(weights), 1)


def _recorded_and_gold(task: Task, episode: Episode) -> list[tuple[str | None, str | None]]:
    trace = episode.state.trace
    items = [item for source in trace.retrieved if (item := episode.tools.read.containing(source))]
    if episode.strategy.tagged and trace.steps:
        # As written: the engine has dropped any entry that its source does not bear out.
        last = trace.steps[-1]
        written = evidence_entries(last.reply.text[slice(*last.offsets.get(Tag.EVIDENCE, (0, 0)))])
        recorded = [written.get(number) for number in range(1, len(items) + 1)]
    else:
        noted = [
            (episode.tools.read.containing(entry.source), entry.quote or entry.finding) for entry in trace.evidence
        ]
        recorded = [" ".join(words for own, words in noted if own is item) or NO_RELEVANT_INFORMATION for item in items]
    golds = [gold_words(task, item) if task.place_of(item.source) else NO_RELEVANT_INFORMATION for item in items]
    return list(zip(recorded, golds, strict=True))
