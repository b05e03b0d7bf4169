"""The guided policy: the engine chooses each context, and the model gives one short answer to it."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from PIL.Image import Image

from seecite.agent.answer import Conclusion
from seecite.agent.episode import Action, Episode, Observation, Policy
from seecite.agent.profiles.guided.candidates import (
    Candidate,
    Context,
    answer_spans,
    best_of,
    bridge,
    conclusion_from,
    same_answer,
    weigh,
)
from seecite.agent.profiles.guided.comparisons import compared, comparison_in, in_order
from seecite.agent.profiles.guided.hops import Chain, HopCandidates, probability_among
from seecite.agent.profiles.guided.support import SETTLED, THRESHOLD
from seecite.agent.profiles.guided.wording import NUMBER, answer_pattern
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.views import View, around
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.wording import ANY_LINE, declines
from seecite.core.items import short_title
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import WHOLE, area
from seecite.core.terms import terms
from seecite.models.formats import Phrase
from seecite.readers.pixels import inked

_WORTH_SCORING = 0.02
"""The extractor's probability below which its answer is not offered to the model."""
_WORTH_A_ZOOM = 0.25
_SINGLES = 5
_CHAINS = 3
_LIKELY = 0.97


class GuidedPolicy(Policy):
    answers_while_reading = True

    def __init__(self, episode: Episode, question: str, photo: Image | None) -> None:
        super().__init__(episode)
        self._question, self._photo = question, photo
        self._comparison = comparison_in(question)
        follows_names = episode.strategy.memory_layout == "graph" and not (photo or self._comparison)
        self._hops = HopCandidates(question, episode.tools) if follows_names else None
        self._chains_read: list[Chain] = []
        self._searches = 0
        self._worked_out: Conclusion | None = None
        self.candidates: dict[str, list[Candidate]] = {}
        """The candidates for the question, or for each half of a comparison."""

    def observe(self, observation: Observation) -> Steps[None]:
        hits = observation.hits
        self._searches += 1
        if self._hops:
            self._hops.extend(hits, self.state.node.id)
            while (chain := self._next_chain()) and self._hops.has(chain):
                self._chains_read.append(chain)
                yield from self._read_chain(chain)
        if hits and self._searches == 1 and not (self._hops and self._hops.chains):
            yield from self._read_singly(hits[:_SINGLES])

    def plan(self) -> Steps[Sequence[Action]]:
        yield from ()
        if self._hops is None:
            return ()
        if chain := self._next_chain():
            self._record_bridge(chain)
            search = self._hops.search_for(chain)
        else:
            unsettled = self._searches == 1 and not self._chains_read and self._support() < SETTLED
            search = self._hops.search_by_name() if unsettled and self.episode.tools.files.count > 1 else None
        return [search] if search else ()

    def conclude(self) -> Steps[Conclusion]:
        # With the evidence already weighed there is only one sensible outcome, so the model is not asked.
        yield from ()
        if self._comparison:
            return self._summarised(compared(self._comparison, map(self._best, self._comparison.questions)))
        return self._worked_out or conclusion_from(self._best(self._question))

    def _read_chain(self, chain: Chain) -> Steps[None]:
        items = [found.item for found in chain.members]
        is_choice = chain.both_asked and "or" in terms(self._question)
        if is_choice and (ordered := in_order(self._question, items)):
            self._worked_out = self._summarised(ordered)
            for entry, item in zip(ordered.evidence, items, strict=True):
                self.state.record(entry, item)
            return
        views = tuple(View(found.item, found.passages[:1], spell_tables=True) for found in chain.members)
        choices = [short_title(item.title) for item in items] if is_choice else []
        yield from self._ask(Context(views, self._chains_read[0].score - chain.score), self._question, choices=choices)

    def _next_chain(self) -> Chain | None:
        chains, read = self._hops.chains if self._hops else [], self._chains_read
        enough = len(read) >= _CHAINS or (chains and read and probability_among(chains, read) >= _LIKELY)
        if self._worked_out or enough:
            return None
        return next((chain for chain in chains if all(chain.sources != done.sources for done in read)), None)

    def _record_bridge(self, chain: Chain) -> None:
        """Record the sentence that leads to the next search, in a node that has no evidence yet."""
        node, (known, named) = self.state.node, chain.members
        is_here = any(hit.source == known.item.source for hit in node.hits)
        if is_here and not node.evidence and (step := bridge(known.item, named.item.title)):
            self.state.record(step, known.item)
            node.summary = step.finding

    def _read_singly(self, hits: Sequence[RetrievedItem]) -> Steps[None]:
        first, *others = self._contexts(hits)
        if self._comparison:
            for question in self._comparison.questions:
                yield from self._ask(first, question, NUMBER)
            return
        yield from self._ask(first, self._question)
        if others and self._support() < SETTLED:
            yield from self._ask(max(others, key=self._promise), self._question)
        if _WORTH_A_ZOOM <= self._support() < THRESHOLD and (closer := self._zoom(first)):
            yield from self._ask(closer, self._question)

    def _contexts(self, hits: Sequence[RetrievedItem]) -> list[Context]:
        """The best passage of each hit with its page, and the second best of the first two with a crop."""
        limits, contexts = self.episode.limits, []
        for rank, found in enumerate(hits):
            view = replace(View.of(found, limits), spell_tables=True)
            # A picture or a video has no text layer to lean on, so the best one is shown large.
            if rank == 0 and found.item.source.page is None:
                view = replace(view, pixels=limits.zoom_pixels)
            views = [view]
            for passage in found.passages[limits.passages :][: rank < 2]:
                box = around(found.item.locate(passage).box)
                views.append(replace(view, spans=[passage], pixels=limits.hit_pixels, box=box))
            views += [replace(View.of(other, limits), spell_tables=True) for other in found.related[: rank == 0]]
            contexts += [Context((each,), hits[0].score - found.score) for each in views]
        return contexts

    def _promise(self, context: Context) -> float:
        extracted = answer_spans(self.episode, self._question, context)
        return math.log(max(extracted[0].probability if extracted else 0, 1e-3)) - context.behind / 2

    def _zoom(self, context: Context) -> Context | None:
        """The same passage with a crop in place of the page, if that shows it at least twice as large."""
        (view,) = context.views
        box = around(view.item.locate(view.spans[0]).box) if view.spans else None
        if box is None or area(box) > area(inked(view.item) or WHOLE) / 2:
            return None
        return replace(context, views=(replace(view, box=box, pixels=self.episode.limits.hit_pixels),))

    def _ask(
        self, context: Context, question: str, pattern: str | None = None, choices: Sequence[str] = ()
    ) -> Steps[None]:
        episode = self.episode
        context = replace(context, views=tuple(map(_without_margins, context.views)))
        spans = answer_spans(episode, question, context)
        extracted = [span.text for span in spans[:1] if span.probability >= _WORTH_SCORING]
        if choices:
            extracted, pattern = [], f"({'|'.join(map(re.escape, choices))})\\.?"
        # The model starts its replies with a capital, wherever the words stood in the source.
        offered = list(dict.fromkeys(form for text in extracted for form in (text, text[0].upper() + text[1:])))
        bound = Phrase(pattern or (answer_pattern(question) if episode.strategy.binds else ANY_LINE))
        answer = yield from self.model.call(
            "read", "glance", bound, context.views, candidates=offered, question=question, photo=self._photo
        )
        reply = self.model.last_reply
        answers = {answer: reply.logprob}
        if reply.candidate_logprobs and not same_answer(extracted[0], answer):
            answers[extracted[0]] = max(reply.candidate_logprobs)
        weighed = [weigh(episode, question, *scored, context, declines(answer)) for scored in answers.items()]
        self.candidates.setdefault(question, []).extend(filter(None, weighed))
        self._record(context, best_of(weighed), question)

    def _record(self, context: Context, best: Candidate | None, question: str) -> None:
        state, evidence = self.state, best.evidence if best else {}
        for view in context.views:
            state.record(evidence.get(view) or Evidence(view.source, NO_RELEVANT_INFORMATION), view.item)
        if best and evidence and best is self._best(question):
            quotes = " ".join(" ".join(entry.quote.split()) for entry in reversed(evidence.values()) if entry.quote)
            state.node.summary = f"{quotes} So the answer is {best.answer}.".strip()
        state.node.summary = state.node.summary or NO_RELEVANT_INFORMATION

    def _best(self, question: str) -> Candidate | None:
        return best_of(self.candidates.get(question, []))

    def _support(self) -> float:
        best = self._best(self._question)
        return best.support if best else 0.0

    def _summarised(self, conclusion: Conclusion) -> Conclusion:
        """Make what code has worked out the summary of the newest node."""
        if conclusion.explanation:
            self.state.node.summary = f"{conclusion.explanation}. So the answer is {conclusion.guess}."
        return conclusion


def _without_margins(view: View) -> View:
    return replace(view, box=inked(view.item)) if view.shows_pixels and view.source.page and not view.box else view
