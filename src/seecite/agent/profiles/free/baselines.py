"""The baselines as a strong model runs them: with JSON replies, and a check that is only code."""

from collections.abc import Sequence
from typing import Any

from seecite.agent.answer import UNSUPPORTED, Conclusion
from seecite.agent.baselines.summary import SummaryPolicy
from seecite.agent.episode import Action, Episode
from seecite.agent.grounding.numbers import numbers
from seecite.agent.grounding.quotes import occurrences
from seecite.agent.memory.graph import Recollection, views_in
from seecite.agent.profiles.free.actions import plan_search
from seecite.agent.profiles.free.replies import Final, Memorised
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.views import View
from seecite.agent.trace import NO_RELEVANT_INFORMATION
from seecite.models.formats import Schema


class FreeSummaryPolicy(SummaryPolicy):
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
