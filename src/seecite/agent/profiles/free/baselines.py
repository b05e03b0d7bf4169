"""The baselines as a strong model runs them: with JSON replies, and checked by code wherever that can tell."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from seecite.agent.answer import UNSUPPORTED, Conclusion
from seecite.agent.baselines.one_shot import OneShotPolicy
from seecite.agent.baselines.summary import SummaryPolicy
from seecite.agent.episode import Action, Episode
from seecite.agent.grounding.claims import unprinted_names
from seecite.agent.grounding.numbers import numbers
from seecite.agent.grounding.quotes import occurrences
from seecite.agent.grounding.verification import sources_of, verdict_on
from seecite.agent.memory.graph import Recollection, views_in
from seecite.agent.profiles.free.planning import plan_search
from seecite.agent.profiles.free.replies import Final, Memorised
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.excerpts import is_illustrated
from seecite.agent.prompting.views import View
from seecite.agent.trace import NO_RELEVANT_INFORMATION
from seecite.models.formats import Schema


class FreeOneShotPolicy(OneShotPolicy):
    def conclude(self) -> Steps[Conclusion]:
        return _with_names_checked(self.episode, self.conclusion)


class FreeSummaryPolicy(SummaryPolicy):
    def conclude(self) -> Steps[Conclusion]:
        return (yield from _with_names_checked(self.episode, (yield from super().conclude())))

    def summarise(self, views: Sequence[View], **background: Any) -> Steps[tuple[str, dict[View, int]]]:
        numbered = dict(enumerate(views, 1))
        kept = yield from self.model.call("read", "memorise", Schema(Memorised), views, **background)
        useful = {
            numbered[entry.source].at(entry.times): entry.priority for entry in kept.useful if entry.source in numbered
        }
        return kept.summary.strip() or NO_RELEVANT_INFORMATION, useful

    def plan(self) -> Steps[Sequence[Action]]:
        return plan_search(self.episode)

    def write_answer(self, recalled: Sequence[Recollection]) -> Steps[Conclusion]:
        final = yield from self.model.call("answer", "conclude", Schema(Final), views_in(recalled), memory=recalled)
        named = [parent for parent in final.parents if parent in self.useful and self.layout == "graph"]
        return Conclusion(final.answer.strip(), final.reasoning, parents=named or [self.state.node.id])


def check(episode: Episode, answer: str, views: Sequence[View]) -> Conclusion:
    """The answer, objected to unless its numbers were read, or could have been calculated from those that were."""
    record = episode.state.trace.evidence
    if holding := [entry for entry in record if occurrences(answer, entry.quote or "")]:
        return Conclusion(answer, evidence=holding[:1])
    read = [abs(number) for entry in record for number in numbers(entry.quote or entry.finding)]
    may_calculate = episode.strategy.tagged or not episode.strategy.one_shot_prompt
    supported = record and ((may_calculate and len(read) > 1) or all(abs(number) in read for number in numbers(answer)))
    return Conclusion(answer, evidence=record, objection=None if supported else UNSUPPORTED)


def _with_names_checked(episode: Episode, conclusion: Conclusion) -> Steps[Conclusion]:
    """A name that no source prints is invented, unless a picture shows it. Only a model can tell that."""
    state, record = episode.state, conclusion.evidence
    read = [*(each.view.item for each in episode.memory.shown), *state.items.values()]
    if conclusion.objection or not unprinted_names(conclusion.guess, state.question, read):
        return conclusion
    if state.photo or any(is_illustrated(state.items[entry.source]) for entry in record):
        views = sources_of(state, episode.limits, record)
        if (yield from verdict_on(episode.model, [conclusion.guess], record, views)).supported:
            return conclusion
    return replace(conclusion, objection=UNSUPPORTED)
