"""Reading in the guided profile: the engine chooses where to look, and the model gives one short answer a look."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from PIL.Image import Image

from seecite.agent.answer import NOTHING_RELEVANT, UNSUPPORTED, Conclusion
from seecite.agent.arithmetic import CalculationError, calculate, spelled
from seecite.agent.guided.candidates import (
    Candidate,
    Look,
    best_of,
    bridge,
    conclusion_from,
    leads_in,
    same_answer,
    weigh,
)
from seecite.agent.guided.chains import Chain, Trail, chance_among
from seecite.agent.guided.ordering import in_order
from seecite.agent.guided.support import SETTLED, THRESHOLD
from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.searching import Search
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.views import View, around
from seecite.agent.wording import ANY_LINE, NUMBER, Comparison, answer_pattern, comparison_in, declines
from seecite.core.items import short_title
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import WHOLE, area
from seecite.core.terms import is_ambiguous, numbers, terms
from seecite.models.formats import Phrase
from seecite.readers.pixels import inked

_WORTH_SCORING = 0.02
"""The extractor's probability below which its answer is not offered to the model."""
_WORTH_A_ZOOM = 0.25
_SINGLES = 5
_CHAINS = 3
_LIKELY = 0.97


class GuidedReader:
    def __init__(self, inquiry: Inquiry, question: str, photo: Image | None) -> None:
        self._inquiry, self._question, self._photo = inquiry, question, photo
        self._comparison = comparison_in(question)
        follows_names = inquiry.strategy.context == "graph" and not (photo or self._comparison)
        self._trail = Trail(inquiry, question) if follows_names else None
        self._chains_read: list[Chain] = []
        self._searches = 0
        self._worked_out: Conclusion | None = None
        self.candidates: dict[str, list[Candidate]] = {}
        """For the question, or for each half of a comparison."""

    def read(self, hits: Sequence[RetrievedItem]) -> Steps[None]:
        self._searches += 1
        if self._trail:
            self._trail.extend(hits)
            while (chain := self._next_chain()) and self._trail.has(chain):
                self._chains_read.append(chain)
                yield from self._read_chain(chain)
        if hits and self._searches == 1 and not (self._trail and self._trail.chains()):
            yield from self._read_singly(hits[:_SINGLES])

    def plan(self) -> Steps[Search | None]:
        yield from ()
        if self._trail is None:
            return None
        if chain := self._next_chain():
            self._note_lead(chain)
            return self._trail.search_for(chain)
        unsettled = self._searches == 1 and not self._chains_read and self._support() < SETTLED
        return self._trail.search_by_name() if unsettled and self._inquiry.tools.files.count > 1 else None

    def conclude(self) -> Steps[Conclusion]:
        """With the evidence already weighed there is only one sensible outcome, so the model is not asked."""
        yield from ()
        if self._comparison:
            return self._compare(self._comparison)
        return self._worked_out or conclusion_from(self._best(self._question))

    def _read_chain(self, chain: Chain) -> Steps[None]:
        items = [found.item for found in chain.members]
        is_choice = chain.both_asked and "or" in terms(self._question)
        if is_choice and (ordered := in_order(self._question, items)):
            self._worked_out = ordered
            for entry, item in zip(ordered.evidence, items, strict=True):
                self._inquiry.record(entry, item)
            self._inquiry.node.summary = f"{ordered.explanation}. So the answer is {ordered.guess}."
            return
        views = tuple(View(found.item, found.passages[:1], spell_tables=True) for found in chain.members)
        choices = [short_title(item.title) for item in items] if is_choice else []
        yield from self._take(Look(views, self._chains_read[0].score - chain.score), self._question, choices=choices)

    def _next_chain(self) -> Chain | None:
        chains, read = self._trail.chains() if self._trail else [], self._chains_read
        if self._worked_out or not chains or len(read) >= _CHAINS or (read and chance_among(chains, read) >= _LIKELY):
            return None
        return next((chain for chain in chains if all(chain.sources != done.sources for done in read)), None)

    def _note_lead(self, chain: Chain) -> None:
        """A node that leads on without having been read still says why."""
        node, (known, named) = self._inquiry.node, chain.members
        is_here = any(hit.source == known.item.source for hit in node.hits)
        if is_here and not node.evidence and (step := bridge(known.item, named.item.title)):
            self._inquiry.record(step, known.item)
            node.summary = step.finding

    def _read_singly(self, hits: Sequence[RetrievedItem]) -> Steps[None]:
        first, *others = self._looks(hits)
        if self._comparison:
            for question in self._comparison.questions:
                yield from self._take(first, question, NUMBER)
            return
        yield from self._take(first, self._question)
        if others and self._support() < SETTLED:
            yield from self._take(max(others, key=self._promise), self._question)
        if _WORTH_A_ZOOM <= self._support() < THRESHOLD and (closer := self._zoom(first)):
            yield from self._take(closer, self._question)

    def _looks(self, hits: Sequence[RetrievedItem]) -> list[Look]:
        """The best passage of each hit with its page, and the second best of the first two with a crop."""
        profile, looks = self._inquiry.profile, []
        for rank, found in enumerate(hits):
            view = replace(View.of(found, profile), spell_tables=True)
            # A picture or a video has no text layer to lean on, so the best one is shown large.
            if rank == 0 and found.item.source.page is None:
                view = replace(view, pixels=profile.zoom_pixels)
            views = [view]
            for passage in found.passages[profile.passages :][: rank < 2]:
                box = around(found.item.locate(passage).box)
                views.append(replace(view, spans=[passage], pixels=profile.hit_pixels, box=box))
            views += [replace(View.of(other, profile), spell_tables=True) for other in found.related[: rank == 0]]
            looks += [Look((each,), hits[0].score - found.score) for each in views]
        return looks

    def _promise(self, look: Look) -> float:
        leads = leads_in(self._inquiry, self._question, look)
        return math.log(max(leads[0].probability if leads else 0, 1e-3)) - look.behind / 2

    def _zoom(self, look: Look) -> Look | None:
        """The same passage with a crop in place of the page, if that shows it at least twice as large."""
        (view,) = look.views
        box = around(view.item.locate(view.spans[0]).box) if view.spans else None
        if box is None or area(box) > area(inked(view.item) or WHOLE) / 2:
            return None
        return replace(look, views=(replace(view, box=box, pixels=self._inquiry.profile.hit_pixels),))

    def _take(self, look: Look, question: str, pattern: str | None = None, choices: Sequence[str] = ()) -> Steps[None]:
        inquiry = self._inquiry
        look = replace(look, views=tuple(map(_without_margins, look.views)))
        leads = [lead.text for lead in leads_in(inquiry, question, look)[:1] if lead.probability >= _WORTH_SCORING]
        if choices:
            leads, pattern = [], f"({'|'.join(map(re.escape, choices))})\\.?"
        # The model starts its replies with a capital, wherever the words stood in the source.
        offered = list(dict.fromkeys(form for lead in leads for form in (lead, lead[0].upper() + lead[1:])))
        bound = Phrase(pattern or (answer_pattern(question) if inquiry.strategy.binds else ANY_LINE))
        answer = yield from inquiry.call(
            "read", "glance", bound, look.views, candidates=offered, question=question, photo=self._photo
        )
        reply = inquiry.last_reply
        answers = {answer: reply.logprob}
        if reply.candidate_logprobs and not same_answer(leads[0], answer):
            answers[leads[0]] = max(reply.candidate_logprobs)
        weighed = [weigh(inquiry, question, text, logprob, look, declines(answer)) for text, logprob in answers.items()]
        self.candidates.setdefault(question, []).extend(filter(None, weighed))
        self._record(look, best_of(weighed), question)

    def _record(self, look: Look, best: Candidate | None, question: str) -> None:
        inquiry, evidence = self._inquiry, best.evidence if best else {}
        for view in look.views:
            inquiry.record(evidence.get(view) or Evidence(view.source, NO_RELEVANT_INFORMATION), view.item)
        if best and evidence and best is self._best(question):
            quotes = " ".join(" ".join(entry.quote.split()) for entry in reversed(evidence.values()) if entry.quote)
            inquiry.node.summary = f"{quotes} So the answer is {best.answer}.".strip()
        inquiry.node.summary = inquiry.node.summary or NO_RELEVANT_INFORMATION

    def _best(self, question: str) -> Candidate | None:
        return best_of(self.candidates.get(question, []))

    def _support(self) -> float:
        best = self._best(self._question)
        return best.support if best else 0.0

    def _compare(self, comparison: Comparison) -> Conclusion:
        sides = [side for side in map(self._best, comparison.questions) if side and numbers(side.answer)]
        if len(sides) < 2:
            return NOTHING_RELEVANT
        evidence = [entry for side in sides for entry in side.evidence.values()]
        context = " ".join(self._inquiry.items[entry.source].text for entry in evidence)
        if unclear := next((side.answer for side in sides if is_ambiguous(side.answer, context)), None):
            return Conclusion(objection=f"{unclear} stands among decimal commas, so it could be read in two ways")
        if split := next((side.answer for side in sides if len(numbers(side.answer)) > 1), None):
            return Conclusion(objection=f"{split} is not plainly one number, so it cannot be calculated with")
        operands = [numbers(side.answer)[0] for side in sides]
        expression = comparison.formula.format(*(f"({n})" if n < 0 else n for n in operands))
        try:
            result = spelled(calculate(expression, operands))
        except CalculationError:
            return NOTHING_RELEVANT
        # The same number twice means that the model did not tell the two sides apart.
        sound = operands[0] != operands[1] and all(side.support >= THRESHOLD for side in sides)
        self._inquiry.node.summary = f"{expression} = {result}. So the answer is {result}{comparison.unit}."
        return Conclusion(
            result + comparison.unit, f"{expression} = {result}", evidence, None if sound else UNSUPPORTED
        )


def _without_margins(view: View) -> View:
    return replace(view, box=inked(view.item)) if view.shows_pixels and view.source.page and not view.box else view
