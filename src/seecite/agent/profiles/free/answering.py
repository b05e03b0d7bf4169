"""From a draft to a conclusion: a checking call where it is worth one, and one chance to mend what that doubts."""

import re
from collections.abc import Sequence
from dataclasses import replace

from seecite.agent.answer import UNSUPPORTED, Conclusion, overview
from seecite.agent.episode import Episode
from seecite.agent.grounding.quotes import occurrences
from seecite.agent.grounding.verification import sources_of, verdict_on
from seecite.agent.profiles.free.drafts import Claim, Draft
from seecite.agent.prompting.caller import NoUsableReplyError, Steps
from seecite.agent.state import AgentState
from seecite.core.terms import stems

_SIZE = re.compile(r"(?<![\d.])(\d+(?:\.\d+)?)b\b|\b(?:mini|nano|lite|small|tiny)\b", re.I)
_LARGE_BILLIONS = 30


class Answering:
    """One question's answer as it is checked. A summary's lines stand or fall alone, and others as a whole."""

    def __init__(self, episode: Episode) -> None:
        self._episode, self._state = episode, episode.state
        self.kept: list[Claim] = []
        self.doubted: Sequence[Claim] = ()
        self.reason = ""
        """Why the checker doubts them."""
        self._unsound = 0
        self._working: dict[str, None] = {}

    def check(self, draft: Draft, reasoning: str) -> Steps[Conclusion | None]:
        """The conclusion, or None if the model should mend what is now `doubted`."""
        is_mended, is_summary = bool(self.doubted), self._state.intent.answer_type == "overview"
        sound = [claim for claim in draft.claims if not claim.fault]
        self._unsound += (len(draft.claims) - len(sound)) * is_summary
        if not sound or (draft.fault and not is_summary):
            return self.without(Conclusion(draft.text, objection=UNSUPPORTED))
        self._working = (self._working if self.kept else {}) | dict.fromkeys(self._working_of(draft))
        if is_mended or _is_worth_checking(self._episode, sound):
            try:
                self.doubted, self.reason = yield from _doubts_about(self._episode, sound, "; ".join(self._working))
            except NoUsableReplyError as error:
                return self.without(Conclusion(draft.text, objection=f"the answer could not be checked: {error}"))
        if is_summary or not self.doubted:
            self.kept += (claim for claim in sound if claim not in self.doubted)
        if self.doubted and not is_mended:
            self._state.stream(self._text().guess if self.kept else "")
            return None
        return self._given(reasoning) if self.kept else Conclusion(draft.text, objection=UNSUPPORTED)

    def without(self, conclusion: Conclusion) -> Conclusion:
        """This conclusion in place of an answer, unless some lines have passed their checks already."""
        return self._given("") if self.kept else conclusion

    def _given(self, reasoning: str) -> Conclusion:
        dropped = self._unsound + len(self.doubted)
        caveats = [f"Left out claims that the sources do not support: {dropped}."] * bool(dropped)
        for caveat in caveats:
            self._state.notice("claim", caveat)
        explanation = f"{'' if self._is_long else reasoning} {'; '.join(self._working)}".strip()
        return replace(self._text(), explanation=explanation, caveats=caveats)

    @property
    def _is_long(self) -> bool:
        return len(self.kept) > 1 or self._state.intent.answer_type == "overview"

    def _text(self) -> Conclusion:
        return overview([claim.conclusion for claim in self.kept], []) if self._is_long else self.kept[0].conclusion

    def _working_of(self, draft: Draft) -> list[str]:
        """The queries and calculations that a draft rests on."""
        shown = self._episode.memory.shown
        nodes = (shown[entry.note.source - 1].node for claim in draft.claims for entry in claim.entries)
        return [*(node.query for node in nodes if node.tool == "query"), *map(str, draft.results)]


def _is_worth_checking(episode: Episode, claims: Sequence[Claim]) -> bool:
    """Whether a checking call can catch more than it costs. Of a strong model it rejects only right answers."""
    state = episode.state
    if episode.settings.verify != "auto":
        return episode.settings.verify == "always"
    if state.intent.answer_type == "overview" or any(claim.is_doubtful for claim in claims):
        return True
    has_slipped = any(step.error and step.reply.text for step in state.trace.steps)
    return (has_slipped or _is_small(state.trace.model)) and not all(_is_copied(state, claim) for claim in claims)


def _is_small(model: str) -> bool:
    size = _SIZE.search(model.replace("_", "-"))
    return size is not None and float(size[1] or 0) < _LARGE_BILLIONS


def _is_copied(state: AgentState, claim: Claim) -> bool:
    """Whether it is a quote's own words, from sources that name all that the question does."""
    around = stems(" ".join(f"{entry.item.source} {entry.item.text}" for entry in claim.entries))
    is_quoted = any(occurrences(claim.text, entry.evidence.quote or "") for entry in claim.entries)
    return is_quoted and stems(" ".join(state.intent.subjects)) <= around


def _doubts_about(episode: Episode, claims: Sequence[Claim], working: str) -> Steps[tuple[list[Claim], str]]:
    """The claims that a fresh call finds no support for, and why."""
    entries = [entry for claim in claims for entry in claim.entries]
    record = list(dict.fromkeys(entry.evidence for entry in entries if not entry.view.places))
    reports = dict.fromkeys(entry.view for entry in entries if entry.view.places)
    views = [*sources_of(episode.state, episode.limits, record), *reports]
    verdict = yield from verdict_on(episode.model, [claim.text for claim in claims], record, views, working)
    doubted = [claim for number, claim in enumerate(claims, 1) if number in verdict.doubted and len(claims) > 1]
    return doubted or ([] if verdict.supported else list(claims)), verdict.reasoning
