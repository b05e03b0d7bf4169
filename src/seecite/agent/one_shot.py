"""Reading and answering in one generation: EVisRAG as published, and the two plain baselines."""

import re
from collections.abc import Sequence
from dataclasses import replace

from seecite.agent.answer import NOTHING_RELEVANT
from seecite.agent.checking import checked, grounded
from seecite.agent.inquiry import Steps
from seecite.agent.reading import SingleReading
from seecite.agent.trace import INSUFFICIENT
from seecite.agent.views import View
from seecite.agent.wording import answer_pattern, declines
from seecite.core.retrieval import RetrievedItem
from seecite.models.formats import Phrase, Tagged

PAGE_EDGE = 1024
_WHOLE_PAGE_PIXELS = 2 * PAGE_EDGE**2


class OneShotReader(SingleReading):
    def read(self, hits: Sequence[RetrievedItem]) -> Steps[None]:
        inquiry, strategy = self._inquiry, self._inquiry.strategy
        assert strategy.one_shot_prompt
        if not (views := [self._view(found) for found in hits]):
            return
        thought = ""
        if strategy.tagged:
            reply_format = Tagged(self._blocks(len(views)), inquiry.constrain)
            blocks = yield from inquiry.call("answer", strategy.one_shot_prompt, reply_format, views, max_tokens=2048)
            answer, thought, notes = (blocks["answer"], blocks.get("think", ""), evidence_entries(blocks["evidence"]))
        else:
            pattern = answer_pattern(inquiry.question) if inquiry.guided and inquiry.constrain else None
            answer = yield from inquiry.call("answer", strategy.one_shot_prompt, Phrase(pattern), views)
            notes = dict.fromkeys(range(1, len(views) + 1), answer)

        relevant = []
        for number, (found, view) in enumerate(zip(hits, views, strict=True), 1):
            inquiry.record(entry := grounded(notes.get(number, ""), answer, inquiry.question, view), view.item)
            if entry.relevant:
                relevant.append(replace(view, spans=found.passages[:1]))
        inquiry.node.summary = " ".join(dict.fromkeys(entry.finding for entry in inquiry.trace.evidence))
        conclusion = NOTHING_RELEVANT if declines(answer) else checked(inquiry, answer, relevant, strategy.tagged)
        self._conclusion = replace(conclusion, explanation=thought)

    def _view(self, found: RetrievedItem) -> View:
        view = View.of(found, self._inquiry.profile)
        if not (self._inquiry.strategy.shows_pages and found.item.visual):
            return replace(view, pixels=0)
        # Speech is not in the frames, so a video keeps its words.
        return view if view.times else replace(view, spans=(), pixels=_WHOLE_PAGE_PIXELS, edge=PAGE_EDGE)

    def _blocks(self, sources: int) -> dict[str, str]:
        longest = (160, 100) if self._inquiry.guided else (1500, 500)
        prose, line = rf"[^<]{{1,{longest[0]}}}", rf"[^<\n]{{1,{longest[1]}}}"
        entries = "".join(rf"\n\[{number}\]: {line}" for number in range(1, sources + 1))
        return {"observe": prose, "evidence": entries + r"\n", "think": prose, "answer": rf"{INSUFFICIENT}|{line}"}


def evidence_entries(block: str) -> dict[int, str]:
    """The `[i]: text` entries of an evidence block."""
    entries = re.findall(r"\[(\d+)\]:(.*?)(?=\[\d+\]:|\Z)", block, re.S)
    return {int(number): text.strip() for number, text in entries}
