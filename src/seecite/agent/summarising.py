"""Reading without an evidence record, as MM-R2, VimRAG and their baselines do: hits leave only a summary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from seecite.agent.answer import NOTHING_RELEVANT, Conclusion
from seecite.agent.checking import checked, grounded
from seecite.agent.guided.chains import Trail
from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.memory import observe, recall, remember, views_in
from seecite.agent.planning import plan
from seecite.agent.replies import Final, Memorised
from seecite.agent.searching import Search, with_related
from seecite.agent.trace import NO_RELEVANT_INFORMATION
from seecite.agent.views import View
from seecite.agent.wording import answer_pattern, declines
from seecite.core.retrieval import RetrievedItem
from seecite.core.terms import stems
from seecite.models.formats import Phrase, Schema

_GUIDED_HITS = 3
_SENTENCES = Phrase(r"[^\s][^\n]{0,239}")


class SummarisingReader:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._trail = (
            Trail(inquiry, inquiry.question) if inquiry.guided and inquiry.strategy.context == "graph" else None
        )
        self._useful: dict[int, list[View]] = {}

    def read(self, hits: Sequence[RetrievedItem]) -> Steps[None]:
        inquiry, node = self._inquiry, self._inquiry.node
        if self._trail:
            self._trail.extend(hits)
        if inquiry.guided:
            # A small model can take only a few at once, so those that it has read make way.
            hits = [found for found in hits if found.item.source not in inquiry.trace.retrieved][:_GUIDED_HITS]
        fresh = inquiry.affordable([View.of(found, inquiry.profile) for found in with_related(hits)])
        views = yield from observe(inquiry, fresh)
        useful = dict.fromkeys(views, 1)
        if inquiry.strategy.context != "history" and views:
            node.summary, useful = yield from (self._gist(views) if inquiry.guided else self._memorised(views))
        self._useful[node.id] = list(useful)
        remember(inquiry, views, useful)

    def plan(self) -> Steps[Search | None]:
        if self._trail is None:
            return (yield from plan(self._inquiry))
        return next(filter(None, map(self._trail.search_for, self._trail.chains()[:2])), None)

    def conclude(self) -> Steps[Conclusion]:
        inquiry = self._inquiry
        if not any(self._useful.values()):
            return NOTHING_RELEVANT
        memory = recall(inquiry)
        parents, thought = [inquiry.node.id], ""
        if inquiry.guided:
            brief = Phrase(answer_pattern(inquiry.question))
            answer = yield from inquiry.call("answer", "conclude", brief, views_in(memory), memory=memory)
        else:
            final = yield from inquiry.call("answer", "conclude", Schema(Final), views_in(memory), memory=memory)
            answer, thought = final.answer.strip(), final.reasoning
            named = [parent for parent in final.parents if parent in self._useful]
            parents = named if named and inquiry.strategy.context == "graph" else parents
        if declines(answer):
            return replace(NOTHING_RELEVANT, explanation=thought)
        lineage = self._useful.keys() if inquiry.guided else inquiry.trace.lineage(parents)
        sources = [
            (node, view) for node in inquiry.trace.searches if node.id in lineage for view in self._useful[node.id]
        ]
        for node, view in sources:
            node.evidence.append(grounded(node.summary or answer, answer, inquiry.question, view))
        conclusion = checked(inquiry, answer, [view for _, view in sources], reasons=True)
        return replace(conclusion, explanation=thought, parents=parents)

    def _memorised(self, views: Sequence[View]) -> Steps[tuple[str, dict[View, int]]]:
        numbered = dict(enumerate(views, 1))
        kept = yield from self._inquiry.call("read", "memorise", Schema(Memorised), views, **self._background)
        useful = {
            numbered[entry.source].at(entry.times): entry.priority for entry in kept.useful if entry.source in numbered
        }
        return kept.summary.strip() or NO_RELEVANT_INFORMATION, useful

    def _gist(self, views: Sequence[View]) -> Steps[tuple[str, dict[View, int]]]:
        """A small model cannot rate its sources, so their priority comes from how much of its summary each holds."""
        summary = yield from self._inquiry.call(
            "read", "memorise", _SENTENCES, views, max_tokens=64, **self._background
        )
        ranked = sorted(views, key=lambda view: -len(stems(summary) & stems(view.text)))
        return summary, dict(zip(ranked, (5, 3, 1), strict=False))

    @property
    def _background(self) -> dict[str, Any]:
        *earlier, node = self._inquiry.trace.searches
        return {"query": node.query, "earlier": earlier[-1:] if self._inquiry.strategy.context == "note" else earlier}
