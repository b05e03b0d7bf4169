"""The free policy. In each turn one reply records evidence, and then takes several actions, answers or declines."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from seecite.agent.answer import NOTHING_RELEVANT, UNSUPPORTED, Conclusion, overview
from seecite.agent.episode import Action, Episode, Observation, Policy
from seecite.agent.memory.graph import Shown
from seecite.agent.profiles.free.answering import Claim, Draft, doubts_about, drafted, is_worth_checking, without_marks
from seecite.agent.profiles.free.record import Record
from seecite.agent.profiles.free.replies import MOST_ACTIONS, EvidenceReply, FirstReply
from seecite.agent.profiles.free.showing import files_line, new_views, steps_so_far
from seecite.agent.prompting.caller import NoUsableReplyError, Steps
from seecite.agent.trace import Intent
from seecite.agent.wording import declines
from seecite.models.formats import Schema

_PATIENCE = 4
"""Turns in a row that may find nothing before the model must answer or decline."""


class FreePolicy(Policy):
    def __init__(self, episode: Episode) -> None:
        super().__init__(episode)
        self.record = Record(episode)
        self._actions: Sequence[Action] = ()
        self._fresh: list[Shown] = []
        """The sources that the next turn shows."""
        self._remarks: dict[int, str] = {}
        self._note = self._doubt = ""
        self._turns = self._fruitless = self._unsound = 0
        self._kept: list[Claim] = []
        """The lines of a long answer that have passed their checks."""
        self._doubted: Sequence[Claim] = ()
        self._is_concluded = False

    def observe(self, observation: Observation) -> Steps[None]:
        self._fresh, self._actions = [], ()
        for node, result in observation.parts:
            views = new_views(self.episode, result, len(observation.parts), self._fresh)
            self._fresh += (Shown(view, node) for view in (yield from self.memory.admit(views, node)))
            is_empty = not views and node.tool != "calculate"
            self._remarks[node.id] = result.remark or ("Nothing new." if is_empty else "")
        if self._fresh or self._turns:
            yield from self._take_turn(closing=self._must_close())

    def plan(self) -> Steps[Sequence[Action]]:
        yield from ()
        return self._actions

    def conclude(self) -> Steps[Conclusion]:
        while not self._is_concluded and (self.record.entries or self._actions):
            self._fresh, self._actions = [], ()
            yield from self._take_turn(closing=True)
        return self.conclusion

    def _must_close(self) -> bool:
        if self._fruitless >= _PATIENCE:
            self.state.notice("limit", f"Stopped after {_PATIENCE} turns in a row that found nothing.")
            return True
        return self._turns + 1 >= self.episode.limits.rounds or not self._actions_left

    @property
    def _actions_left(self) -> int:
        return max(self.episode.limits.searches - len(self.state.trace.searches), 0)

    def _take_turn(self, closing: bool) -> Steps[None]:
        try:
            reply = yield from self._reply(closing)
        except NoUsableReplyError as error:
            if closing or not self.record.entries:
                raise
            self.state.notice("reply", f"Answering from what there is: {error}.")
            return
        self._bind(reply)
        before, self._turns = len(self.record.entries), self._turns + 1
        entries, fault = self.record.grounded(reply.evidence)
        self.record.add(entries, self._fresh)
        self._fruitless = 0 if len(self.record.entries) > before else self._fruitless + 1
        self._note = reply.note.strip()
        if reply.actions and not closing:
            self._actions = self._planned(reply)
        elif not declines(without_marks(reply.answer)):
            yield from self._answer(reply, closing)
        elif reply.absent.strip() or reply.answer.strip() or closing or not self.record.entries:
            self._decline(reply, has_failed=bool(fault or reply.actions or not _says_something(reply)))

    def _reply(self, closing: bool) -> Steps[EvidenceReply]:
        episode = self.episode
        binds = episode.strategy.binds and self.state.trace.intent is None
        steps = steps_so_far(episode, self.record.entries, self._fresh, self._remarks)

        def fault(reply: EvidenceReply) -> str | None:
            entries, wrong = self.record.grounded(reply.evidence)
            if wrong or (reply.actions and not closing):
                return wrong
            if not declines(without_marks(reply.answer)):
                self._bind(reply)
                return drafted(self.state, reply, [*self.record.entries, *entries]).fault
            is_complete = reply.absent or (_says_something(reply) and not reply.actions)
            return None if is_complete else "give answer or absent" if closing else "give actions, answer or absent"

        return self.model.call(
            "read" if self._fresh or not closing else "answer",
            "act",
            Schema(FirstReply if binds else EvidenceReply),
            [each.view for each in self._fresh],
            review=fault,
            files=self._files,
            steps=steps,
            note=self._note,
            doubt=self._doubt,
            binds=binds,
            closing=closing,
        )

    @cached_property
    def _files(self) -> str:
        return files_line(self.episode)

    def _bind(self, reply: EvidenceReply) -> None:
        trace = self.state.trace
        if isinstance(reply, FirstReply) and trace.intent is None:
            trace.intent = Intent(self.state.question, answer_type=reply.answer_type, subjects=tuple(reply.subjects))
            self.state.emit(trace.intent)

    def _planned(self, reply: EvidenceReply) -> list[Action]:
        graph = self.state.trace.graph
        parents = [parent for parent in dict.fromkeys(reply.parents) if 0 <= parent < len(graph)]
        if self.episode.strategy.memory_layout != "graph":
            parents = [graph[-1].id]
        elif len(parents) < len(set(reply.parents)):
            self.state.notice("parents", f"Put the next steps under {parents or [0]}, not {reply.parents}.")
        calls = reply.actions[: min(MOST_ACTIONS, self._actions_left)]
        return [call.action(self.episode, parents or [0], self._note) for call in calls]

    def _answer(self, reply: EvidenceReply, closing: bool) -> Steps[None]:
        """Give the answer if it passes its checks. What the checker doubts, the model may mend once."""
        draft = drafted(self.state, reply, self.record.entries)
        sound = [claim for claim in draft.claims if not claim.fault]
        is_whole = len(sound) == len(draft.claims)
        self._unsound += len(draft.claims) - len(sound)
        is_long = self.state.intent.answer_type == "overview"
        doubted, why, working = list[Claim](), "", self._working(draft)
        if sound and (is_long or is_whole) and (self._doubt or is_worth_checking(self.episode, sound)):
            try:
                doubted, why = yield from doubts_about(self.episode, sound, working)
            except NoUsableReplyError as error:
                return self._withhold(reply, f"the answer could not be checked: {error}")
        if is_long or (is_whole and not doubted):
            self._kept += (claim for claim in sound if claim not in doubted)
        if doubted and not self._doubt:
            return (yield from self._mend(doubted, why, closing))
        if not self._kept:
            return self._withhold(reply, UNSUPPORTED)
        self._give(working, dropped=(self._unsound + len(doubted)) * is_long)

    def _mend(self, doubted: Sequence[Claim], why: str, closing: bool) -> Steps[None]:
        self._doubted = doubted
        if self._kept:
            self.state.stream(self._as_lines().guess)
        lines = "".join(f"\n- {claim.text}" for claim in doubted)
        self._doubt = f"A check found no support for this, in your answer:{lines}\nIts reason: {why}\n" + (
            "The other lines stand. Write only these again, or give absent to drop them."
            if self._kept
            else "Mend it, look further, or give absent."
        )
        numbers = dict.fromkeys(entry.note.source for claim in doubted for entry in claim.entries)
        self._fresh = [self.memory.shown[number - 1] for number in numbers]
        yield from self._take_turn(closing)

    def _give(self, working: str, dropped: int) -> None:
        is_long = len(self._kept) > 1 or self.state.intent.answer_type == "overview"
        conclusion = self._as_lines() if is_long else self._kept[0].conclusion
        caveats = [f"Left out claims that the sources do not support: {dropped}."] * bool(dropped)
        for caveat in caveats:
            self.state.notice("claim", caveat)
        explanation = " ".join(filter(None, ["" if is_long else without_marks(self._note), working]))
        self.conclusion, self._is_concluded = replace(conclusion, explanation=explanation, caveats=caveats), True

    def _as_lines(self) -> Conclusion:
        return overview([claim.conclusion for claim in self._kept], [])

    def _working(self, draft: Draft) -> str:
        """The queries and calculations that the answer rests on."""
        nodes = (self.memory.shown[entry.note.source - 1].node for claim in draft.claims for entry in claim.entries)
        queries = dict.fromkeys(node.query for node in nodes if node.tool == "query")
        return "; ".join([*queries, *map(str, draft.results)])

    def _withhold(self, reply: EvidenceReply, objection: str) -> None:
        self._give_up(Conclusion(without_marks(reply.answer), objection=objection))

    def _decline(self, reply: EvidenceReply, has_failed: bool) -> None:
        searches = "; ".join(f'"{node.query}"' for node in self.state.trace.searches if node.tool == "search")
        if looked_for := without_marks(reply.absent).rstrip("."):
            self._give_up(Conclusion(objection=looked_for, absent=True))
        elif has_failed or self._doubt or (self.record.entries and not reply.answer.strip()):
            self._withhold(reply, "the model reached no answer")
        else:
            self._give_up(Conclusion(objection=f"{NOTHING_RELEVANT.objection} (searched for {searches})", absent=True))

    def _give_up(self, conclusion: Conclusion) -> None:
        """End without the answer that was being written. Lines that have passed their checks still stand."""
        if self._kept:
            self._give("", dropped=self._unsound + len(self._doubted))
        else:
            self.conclusion, self._is_concluded = conclusion, True


def _says_something(reply: EvidenceReply) -> bool:
    """An empty list of evidence does: that no source has relevant information."""
    return not reply.model_fields_set.isdisjoint(EvidenceReply.model_fields)
