"""Reading in the guided profile: the engine chooses where to look, and the model gives one short answer a look."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from seecite.agent.answer import NOTHING_RELEVANT, UNSUPPORTED, Conclusion
from seecite.agent.arithmetic import CalculationError, calculate, spelled
from seecite.agent.candidates import Candidate, leads_in, same_answer, weigh
from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.support import SETTLED, THRESHOLD
from seecite.agent.trace import NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.views import View, around
from seecite.agent.wording import NUMBER, Comparison, answer_pattern, comparison_in
from seecite.core.source import WHOLE, area
from seecite.core.terms import numbers
from seecite.index.search import Found
from seecite.models.formats import Phrase
from seecite.readers.pixels import inked

_WORTH_SCORING = 0.02
"""The extractor's probability below which its answer is not offered to the model."""
_WORTH_A_ZOOM = 0.25


@dataclass(frozen=True)
class Look:
    view: View
    behind: float


class GuidedReader:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._comparison = comparison_in(inquiry.question)
        self.candidates: dict[str, list[Candidate]] = {}
        """For the question, or for each half of a comparison."""

    def read(self, hits: Sequence[Found]) -> Steps[None]:
        looks = self._looks(hits)
        if self._comparison:
            for question in self._comparison.questions:
                yield from self._take(looks[0], question, NUMBER)
            return
        question = self._inquiry.question
        first = looks.pop(0)
        yield from self._take(first, question)
        if looks and self._support() < SETTLED:
            yield from self._take(max(looks, key=self._promise), question)
        if _WORTH_A_ZOOM <= self._support() < THRESHOLD and (closer := self._zoom(first)):
            yield from self._take(closer, question)

    def conclude(self) -> Steps[Conclusion]:
        """With the evidence already weighed there is only one sensible outcome, so the model is not asked."""
        yield from ()
        if self._comparison:
            return self._compare(self._comparison)
        return conclusion_from(self._best(self._inquiry.question))

    def _looks(self, hits: Sequence[Found]) -> list[Look]:
        """The best passage of each hit with its page, and the second best of the first two with a crop."""
        profile = self._inquiry.profile
        looks = []
        for rank, found in enumerate(hits):
            # A picture file has no text layer to lean on, so the best one is shown large.
            pixels = profile.zoom_pixels if rank == 0 and found.item.source.page is None else profile.hit_pixels
            behind = hits[0].score - found.score
            looks.append(Look(View(found.item, found.passages[: profile.passages], pixels, spell_tables=True), behind))
            for passage in found.passages[profile.passages :][: rank < 2]:
                box = around(found.item.locate(passage).box)
                looks.append(Look(View(found.item, [passage], profile.hit_pixels, box, spell_tables=True), behind))
        return looks

    def _promise(self, look: Look) -> float:
        leads = leads_in(self._inquiry, self._inquiry.question, look.view)
        return math.log(max(leads[0].probability if leads else 0, 1e-3)) - look.behind / 2

    def _zoom(self, look: Look) -> Look | None:
        """The same passage with a crop in place of the page, if that shows it at least twice as large."""
        view = look.view
        box = around(view.item.locate(view.spans[0]).box) if view.spans else None
        if box is None or area(box) > area(inked(view.item) or WHOLE) / 2:
            return None
        return replace(look, view=replace(view, box=box, pixels=self._inquiry.profile.hit_pixels))

    def _take(self, look: Look, question: str, pattern: str | None = None) -> Steps[None]:
        inquiry, view = self._inquiry, look.view
        if view.source.page and not view.box:
            view = replace(view, box=inked(view.item))
        leads = [lead.text for lead in leads_in(inquiry, question, view)[:1] if lead.probability >= _WORTH_SCORING]
        # The model starts its replies with a capital, wherever the words stood in the source.
        offered = list(dict.fromkeys(form for lead in leads for form in (lead, lead[0].upper() + lead[1:])))
        reply_format = Phrase(pattern or answer_pattern(question))
        answer = yield from inquiry.call("read", "glance", reply_format, [view], candidates=offered, question=question)
        reply = inquiry.last_reply
        answers = {answer: None if reply.logprobs is None else sum(reply.logprobs)}
        if reply.candidate_logprobs and not same_answer(leads[0], answer):
            answers[leads[0]] = max(reply.candidate_logprobs)
        weighed = [weigh(inquiry, question, text, logprob, view, look.behind) for text, logprob in answers.items()]
        candidates = [candidate for candidate in weighed if candidate]
        self.candidates.setdefault(question, []).extend(candidates)
        best = max(candidates, key=lambda candidate: candidate.support, default=None)
        inquiry.record(best.evidence if best else Evidence(view.source, NO_RELEVANT_INFORMATION), view.item)

    def _best(self, question: str) -> Candidate | None:
        return max(self.candidates.get(question, []), key=lambda candidate: candidate.support, default=None)

    def _support(self) -> float:
        best = self._best(self._inquiry.question)
        return best.support if best else 0.0

    def _compare(self, comparison: Comparison) -> Conclusion:
        sides = [side for side in map(self._best, comparison.questions) if side and numbers(side.evidence.finding)]
        if len(sides) < 2:
            return NOTHING_RELEVANT
        operands = [numbers(side.evidence.finding)[0] for side in sides]
        expression = comparison.formula.format(*(f"({n})" if n < 0 else n for n in operands))
        try:
            result = spelled(calculate(expression, operands))
        except CalculationError:
            return NOTHING_RELEVANT
        # The same number twice means that the model did not tell the two sides apart.
        sound = operands[0] != operands[1] and all(side.support >= THRESHOLD for side in sides)
        evidence = [side.evidence for side in sides]
        return Conclusion(
            result + comparison.unit, f"{expression} = {result}", evidence, None if sound else UNSUPPORTED
        )


def conclusion_from(best: Candidate | None) -> Conclusion:
    if best is None:
        return NOTHING_RELEVANT
    objection = None if best.support >= THRESHOLD else UNSUPPORTED
    return Conclusion(best.evidence.finding, "", [best.evidence], objection)
