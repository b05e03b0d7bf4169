"""Reading and answering in one generation: EVisRAG as published, and the two plain baselines."""

import re
from collections.abc import Sequence
from dataclasses import replace

from seecite.agent.answer import NOTHING_RELEVANT, UNSUPPORTED, Conclusion
from seecite.agent.candidates import weigh
from seecite.agent.guided import conclusion_from
from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.quoting import best_quote, occurrences, quoted
from seecite.agent.reasoning import declines
from seecite.agent.trace import INSUFFICIENT, NO_RELEVANT_INFORMATION, Evidence
from seecite.agent.views import View
from seecite.agent.wording import answer_pattern
from seecite.core.items import Span
from seecite.core.passages import sentences
from seecite.core.terms import numbers, terms
from seecite.index.search import Found
from seecite.models.formats import Phrase, Tagged

PAGE_EDGE = 1024
_WHOLE_PAGE_PIXELS = 2 * PAGE_EDGE**2


class OneShotReader:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._guided = inquiry.profile.name == "guided"
        self._conclusion = NOTHING_RELEVANT

    def read(self, hits: Sequence[Found]) -> Steps[None]:
        inquiry, strategy = self._inquiry, self._inquiry.strategy
        assert strategy.one_shot_prompt
        views = [self._view(found) for found in hits]
        logprob, thought = None, ""
        if strategy.tagged:
            reply_format = Tagged(self._blocks(len(views)), inquiry.constrain)
            blocks = yield from inquiry.call("answer", strategy.one_shot_prompt, reply_format, views, max_tokens=2048)
            answer, thought, notes = (blocks["answer"], blocks.get("think", ""), evidence_entries(blocks["evidence"]))
        else:
            pattern = answer_pattern(inquiry.question) if self._guided else None
            answer = yield from inquiry.call("answer", strategy.one_shot_prompt, Phrase(pattern), views)
            notes = dict.fromkeys(range(1, len(views) + 1), answer)
            logprob = sum(inquiry.last_reply.logprobs) if inquiry.last_reply.logprobs else None

        for number, view in enumerate(views, 1):
            inquiry.record(self._grounded(notes.get(number, ""), answer, view), view.item)
        if declines(answer):
            self._conclusion = replace(NOTHING_RELEVANT, explanation=thought)
            return
        checked = self._weighed(answer, logprob, hits) if self._guided else self._located(answer)
        self._conclusion = replace(checked, guess=answer, explanation=thought)

    def conclude(self) -> Steps[Conclusion]:
        yield from ()
        return self._conclusion

    def _view(self, found: Found) -> View:
        if self._inquiry.strategy.shows_pages and found.item.visual:
            return View(found.item, pixels=_WHOLE_PAGE_PIXELS, edge=PAGE_EDGE)
        return View(found.item, found.passages[: self._inquiry.profile.passages])

    def _blocks(self, sources: int) -> dict[str, str]:
        prose, line = (r"[^<]{1,160}", r"[^<\n]{1,100}") if self._guided else (r"[^<]{1,1500}", r"[^<\n]{1,500}")
        entries = "".join(rf"\n\[{number}\]: {line}" for number in range(1, sources + 1))
        return {"observe": prose, "evidence": entries + r"\n", "think": prose, "answer": rf"{INSUFFICIENT}|{line}"}

    def _grounded(self, note: str, answer: str, view: View) -> Evidence:
        """A note is quoted where the source has its words or the answer's. Otherwise it can only have been seen."""
        item = view.item
        if not declines(note):
            spans = occurrences(note, item.text) if note != answer else []
            if span := (spans[0] if spans else best_quote(answer, self._inquiry.question, item)):
                return quoted(item, span, note)
            if view.shows_pixels:
                return Evidence(view.source, note)
            if span := _sentence_holding(note, view):
                return quoted(item, span, note)
        return Evidence(view.source, NO_RELEVANT_INFORMATION)

    def _weighed(self, answer: str, logprob: float | None, hits: Sequence[Found]) -> Conclusion:
        inquiry = self._inquiry
        candidates = (
            weigh(
                inquiry, inquiry.question, answer, logprob, replace(self._view(found), spans=found.passages[:1]), behind
            )
            for found, entry in zip(hits, inquiry.node.evidence, strict=True)
            if entry.relevant
            for behind in [hits[0].score - found.score]
        )
        return conclusion_from(max(filter(None, candidates), key=lambda candidate: candidate.support, default=None))

    def _located(self, answer: str) -> Conclusion:
        """Cite a quote that holds the answer. Failing that, only the record or the pictures can support it."""
        record = self._inquiry.trace.evidence
        if holding := [entry for entry in record if occurrences(answer, entry.quote or "")]:
            return Conclusion(answer, evidence=holding[:1])
        recorded = [number for entry in record for number in numbers(entry.quote or entry.finding)]
        thinks = self._inquiry.strategy.tagged and len(recorded) > 1
        supported = record and (thinks or all(number in recorded for number in numbers(answer)))
        return Conclusion(answer, evidence=record, objection=None if supported else UNSUPPORTED)


def evidence_entries(block: str) -> dict[int, str]:
    """The `[i]: text` entries of an evidence block."""
    entries = re.findall(r"\[(\d+)\]:(.*?)(?=\[\d+\]:|\Z)", block, re.S)
    return {int(number): text.strip() for number, text in entries}


def _sentence_holding(note: str, view: View) -> Span | None:
    """The sentence that a note paraphrases: the one with most of its words, if that is at least half."""
    words = set(terms(note))
    shared = {span: len(words & set(terms(view.item[span]))) for span in sentences(view.item.text)}
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and 2 * shared[best] >= len(words) > 0 else None
