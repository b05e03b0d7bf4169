"""Turning the answer that a model wrote into claims with their evidence, as checked by code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from seecite.agent.answer import Conclusion
from seecite.agent.grounding.arithmetic import UnsoundError, work_out
from seecite.agent.grounding.claims import is_count, operands_in, require_a_result, unprinted_names, unread_numbers
from seecite.agent.grounding.numbers import numbers
from seecite.agent.profiles.free.record import Entry
from seecite.agent.profiles.free.replies import EvidenceReply
from seecite.agent.state import AgentState
from seecite.agent.trace import Result
from seecite.core.terms import stems

_MARKS = re.compile(r"\s*\[S\d+(?:\s*[,;]\s*S?\d+)*\]")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_BARE_NUMBER = re.compile(r"[-−]?[\d,.]+")


@dataclass(frozen=True)
class Claim:
    """A line of an answer."""

    text: str
    entries: Sequence[Entry]
    fault: str = ""
    """What code can tell is wrong with it."""
    is_doubtful: bool = False
    """Whether it has a count or a name that code could not find."""

    @property
    def conclusion(self) -> Conclusion:
        return Conclusion(self.text, evidence=list(dict.fromkeys(entry.evidence for entry in self.entries)))


@dataclass(frozen=True)
class Draft:
    claims: Sequence[Claim]
    results: Sequence[Result] = ()

    @property
    def text(self) -> str:
        return "\n".join(claim.text for claim in self.claims)

    @property
    def fault(self) -> str | None:
        fault = next((claim.fault for claim in self.claims if claim.fault), None)
        return f"{fault}. Code makes it {'; '.join(map(str, self.results))}" if fault and self.results else fault


def without_marks(text: str) -> str:
    return _MARKS.sub("", text).strip()


def drafted(state: AgentState, reply: EvidenceReply, entries: Sequence[Entry]) -> Draft:
    """The reply's answer, with its arithmetic done and every figure in it looked up."""
    lines = [_BULLET.sub("", line) for line in reply.answer.splitlines() if without_marks(line)]
    if not _MARKS.search(" ".join(lines[:-1])):  # With its sources only at the end, it is one claim.
        lines = [reply.answer]
    results, is_long = list(state.results), state.intent.answer_type == "overview"
    try:
        operands = operands_in(state.question, [(entry.evidence, entry.item) for entry in entries])
        results += (own := work_out(reply.calculations, operands, state.results))
        if own and _BARE_NUMBER.fullmatch(written := without_marks(reply.answer)):
            # Nothing else in such an answer rests on the model's own attempt at the figure.
            lines = [reply.answer.replace(written, own[-1].spelled, 1)] if _lacks_result(written, own) else lines
        require_a_result(without_marks(" ".join(lines)), state.question, own)
    except UnsoundError as error:
        return Draft([Claim(without_marks(reply.answer), (), str(error))], results)
    return Draft([_claim(state, line, entries, results, len(lines) == 1 and not is_long) for line in lines], results)


def _lacks_result(answer: str, results: Sequence[Result]) -> bool:
    try:
        require_a_result(answer, "", results)
    except UnsoundError:
        return True
    return False


def _claim(state: AgentState, line: str, entries: Sequence[Entry], results: Sequence[Result], is_all: bool) -> Claim:
    text, marked = without_marks(line), {int(n) for marks in _MARKS.findall(line) for n in re.findall(r"\d+", marks)}
    cited = [entry for entry in entries if entry.note.source in marked or not marked]
    if not cited:
        return Claim(text, (), "record the evidence that the answer rests on, and cite its sources")
    if is_all:
        cited += _holding_operands(results, cited, entries)
    else:
        cited = [entry for entry in cited if stems(entry.evidence.finding) & stems(text)] or cited
    unread = unread_numbers(text, state.question, [(entry.evidence, entry.item) for entry in cited], results)
    may_count = not results and (state.trace.intent is None or state.intent.answer_type in ("number", "list"))
    if wrong := [number for number in unread if not (may_count and is_count(number))]:
        return Claim(text, cited, f"{wrong[0]} is not in the evidence cited; cite its source or give its calculation")
    is_quoted = all(entry.evidence.quote for entry in cited)
    is_unprinted = is_quoted and unprinted_names(text, state.question, [entry.item for entry in cited])
    return Claim(text, cited, is_doubtful=bool(unread or is_unprinted))


def _holding_operands(results: Sequence[Result], cited: Sequence[Entry], entries: Sequence[Entry]) -> list[Entry]:
    """The evidence that a calculation used, though the answer does not cite it."""

    def figures(some: Sequence[Entry]) -> set[object]:
        return {abs(n) for entry in some for n in numbers(f"{entry.evidence.finding} {entry.evidence.quote or ''}")}

    used = {abs(number) for result in results for number in numbers(result.expression) if not is_count(number)}
    return [entry for entry in entries if (used - figures(cited)) & figures([entry])]
