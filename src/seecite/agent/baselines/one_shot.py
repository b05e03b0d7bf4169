"""The baselines that read and answer in one generation: `evisrag`, `vanilla` and `text`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from seecite.agent.answer import NOTHING_RELEVANT
from seecite.agent.baselines.notes import Check, evidence_from
from seecite.agent.episode import Episode, Observation, Policy
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.views import View
from seecite.agent.trace import INSUFFICIENT
from seecite.agent.wording import declines
from seecite.core.retrieval import RetrievedItem
from seecite.models.formats import Phrase, Tagged

_PAGE_EDGE = 1024
_WHOLE_PAGE_PIXELS = 2 * _PAGE_EDGE**2


class Tag(StrEnum):
    """The four blocks of EVisRAG's reply, in their order. The evidence has an entry for each source."""

    OBSERVE = "observe"
    EVIDENCE = "evidence"
    THINK = "think"
    ANSWER = "answer"


_ANY_TAG = rf"</?(?:{'|'.join(Tag)})>"
EACH_BLOCK_ONCE = re.compile("".join(rf"\s*<{tag}>(?:(?!{_ANY_TAG}).)*</{tag}>" for tag in Tag) + r"\s*", re.S)


def tagged_reply(observation: str, entries: Sequence[str], thought: str, answer: str) -> str:
    evidence = "".join(f"\n[{number}]: {entry}" for number, entry in enumerate(entries, 1)) + "\n"
    blocks = zip(Tag, (observation, evidence, thought, answer), strict=True)
    return "\n".join(f"<{tag}>{text}</{tag}>" for tag, text in blocks)


def evidence_entries(block: str) -> dict[int, str]:
    """The `[i]: text` entries of an evidence block."""
    entries = re.findall(r"\[(\d+)\]:(.*?)(?=\[\d+\]:|\Z)", block, re.S)
    return {int(number): text.strip() for number, text in entries}


class OneShotPolicy(Policy):
    """Answers from the first search's hits."""

    def __init__(self, episode: Episode, check: Check, short_answer: Phrase, *, prose: int, line: int) -> None:
        """`short_answer` is the format of a reply without blocks. `prose` and `line` bound those, in characters."""
        super().__init__(episode)
        self._check, self._short_answer = check, short_answer
        self._prose, self._line = rf"[^<]{{1,{prose}}}", rf"[^<\n]{{1,{line}}}"

    def observe(self, observation: Observation) -> Steps[None]:
        state, strategy, hits = self.state, self.episode.strategy, observation.hits
        assert strategy.one_shot_prompt
        if not (views := [self._view(found) for found in hits]):
            return
        if strategy.tagged:
            tagged = self._tagged_format(len(views))
            blocks = yield from self.model.call("answer", strategy.one_shot_prompt, tagged, views, max_tokens=2048)
            answer, thought = blocks[Tag.ANSWER], blocks.get(Tag.THINK, "")
            notes = evidence_entries(blocks[Tag.EVIDENCE])
        else:
            answer = yield from self.model.call("answer", strategy.one_shot_prompt, self._short_answer, views)
            thought, notes = "", dict.fromkeys(range(1, len(views) + 1), answer)

        relevant = []
        for number, (found, view) in enumerate(zip(hits, views, strict=True), 1):
            state.record(entry := evidence_from(notes.get(number, ""), answer, state.question, view), view.item)
            if entry.relevant:
                relevant.append(replace(view, spans=found.passages[:1]))
        state.node.summary = " ".join(dict.fromkeys(entry.finding for entry in state.trace.evidence))
        conclusion = NOTHING_RELEVANT if declines(answer) else self._check(self.episode, answer, relevant)
        self.conclusion = replace(conclusion, explanation=thought)

    def _tagged_format(self, sources: int) -> Tagged:
        entries = "".join(rf"\n\[{number}\]: {self._line}" for number in range(1, sources + 1)) + r"\n"
        blocks = self._prose, entries, self._prose, f"{INSUFFICIENT}|{self._line}"
        return Tagged(dict(zip(Tag, blocks, strict=True)), self.episode.settings.constrain)

    def _view(self, found: RetrievedItem) -> View:
        view = View.of(found, self.episode.limits)
        if not (self.episode.strategy.shows_pages and found.item.visual):
            return replace(view, pixels=0)
        # Speech is not in the frames, so a video keeps its words.
        return view if view.times else replace(view, spans=(), pixels=_WHOLE_PAGE_PIXELS, edge=_PAGE_EDGE)
