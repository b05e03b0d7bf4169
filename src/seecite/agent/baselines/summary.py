"""The baselines that keep only a summary of each search: `mmr2`, `vimrag`, `react`, `summary` and `no-evisrag`."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from seecite.agent.answer import NOTHING_RELEVANT, Conclusion
from seecite.agent.baselines.notes import Check, evidence_from
from seecite.agent.episode import Episode, Observation, Policy
from seecite.agent.memory.graph import Recollection
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.views import View, views_of
from seecite.agent.wording import declines


class SummaryPolicy(Policy):
    """Searches without an evidence record, and finds citations afterwards. A profile supplies the model's calls."""

    def __init__(self, episode: Episode, check: Check) -> None:
        super().__init__(episode)
        self._check, self.layout = check, episode.strategy.memory_layout
        self.useful: dict[int, list[View]] = {}
        """For each node, the views that helped."""

    @abstractmethod
    def summarise(self, views: Sequence[View], **background: Any) -> Steps[tuple[str, dict[View, int]]]:
        """A summary of the views, and the priority of each one that helped. `background` goes to the prompt."""

    @abstractmethod
    def write_answer(self, recalled: Sequence[Recollection]) -> Steps[Conclusion]:
        """The model's answer and the nodes that it follows from, as yet without citations."""

    def citable_nodes(self, parents: Sequence[int]) -> Collection[int]:
        return self.state.trace.lineage(parents)

    def observe(self, observation: Observation) -> Steps[None]:
        *earlier, node = self.state.trace.searches
        views = yield from self.memory.admit(views_of(observation.hits, self.episode.limits))
        useful = dict.fromkeys(views, 1)
        if self.layout != "history" and views:
            earlier = earlier[-1:] if self.layout == "note" else earlier
            node.summary, useful = yield from self.summarise(views, query=node.query, earlier=earlier)
        self.useful[node.id] = list(useful)
        self.memory.remember(useful)

    def conclude(self) -> Steps[Conclusion]:
        if not any(self.useful.values()):
            return NOTHING_RELEVANT
        state, written = self.state, (yield from self.write_answer(self.memory.recall()))
        if declines(answer := written.guess):
            return replace(NOTHING_RELEVANT, explanation=written.explanation)
        citable = self.citable_nodes(written.parents)
        sources = [(node, view) for node in state.trace.searches if node.id in citable for view in self.useful[node.id]]
        for node, view in sources:
            state.record(evidence_from(node.summary or answer, answer, state.question, view), view.item, node)
        checked = self._check(self.episode, answer, [view for _, view in sources])
        return replace(checked, explanation=written.explanation, parents=written.parents)
