"""The baselines that read and answer in one generation: `evisrag`, `vanilla` and `text`."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from seecite.agent.answer import NOTHING_RELEVANT, Conclusion
from seecite.agent.baselines.evisrag import Tag, evidence_entries, tagged_format
from seecite.agent.baselines.notes import evidence_from
from seecite.agent.episode import Observation, Policy
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.views import View
from seecite.agent.wording import declines
from seecite.core.retrieval import RetrievedItem
from seecite.models.formats import Phrase

_PAGE_EDGE = 1024
_WHOLE_PAGE_PIXELS = 2 * _PAGE_EDGE**2


class OneShotPolicy(Policy):
    """Answers from the first search's hits. A profile supplies the bounds on the reply, and its check."""

    longest_prose: int
    longest_line: int
    """In characters, for EVisRAG's blocks."""

    @abstractmethod
    def check(self, answer: str, views: Sequence[View]) -> Conclusion:
        """The answer with its citations among these views, or with an objection."""

    def short_answer(self) -> Phrase:
        """The format of a reply that has no blocks."""
        return Phrase()

    def observe(self, observation: Observation) -> Steps[None]:
        state, strategy, hits = self.state, self.episode.strategy, observation.hits
        assert strategy.one_shot_prompt
        if not (views := [self._view(found) for found in hits]):
            return
        if strategy.tagged:
            tagged = tagged_format(len(views), self.longest_prose, self.longest_line, self.episode.settings.constrain)
            blocks = yield from self.model.call("answer", strategy.one_shot_prompt, tagged, views, max_tokens=2048)
            answer, thought = blocks[Tag.ANSWER], blocks.get(Tag.THINK, "")
            notes = evidence_entries(blocks[Tag.EVIDENCE])
        else:
            answer = yield from self.model.call("answer", strategy.one_shot_prompt, self.short_answer(), views)
            thought, notes = "", dict.fromkeys(range(1, len(views) + 1), answer)

        relevant = []
        for number, (found, view) in enumerate(zip(hits, views, strict=True), 1):
            state.record(entry := evidence_from(notes.get(number, ""), answer, state.question, view), view.item)
            if entry.relevant:
                relevant.append(replace(view, spans=found.passages[:1]))
        state.node.summary = " ".join(dict.fromkeys(entry.finding for entry in state.trace.evidence))
        conclusion = NOTHING_RELEVANT if declines(answer) else self.check(answer, relevant)
        self.conclusion = replace(conclusion, explanation=thought)

    def _view(self, found: RetrievedItem) -> View:
        view = View.of(found, self.episode.limits)
        if not (self.episode.strategy.shows_pages and found.item.visual):
            return replace(view, pixels=0)
        # Speech is not in the frames, so a video keeps its words.
        return view if view.times else replace(view, spans=(), pixels=_WHOLE_PAGE_PIXELS, edge=_PAGE_EDGE)
