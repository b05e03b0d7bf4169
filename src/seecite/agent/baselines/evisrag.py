"""EVisRAG's reply format: four tagged blocks, of which one has an entry for each source."""

import re
from collections.abc import Sequence
from enum import StrEnum

from seecite.agent.trace import INSUFFICIENT
from seecite.models.formats import Tagged


class Tag(StrEnum):
    """The blocks' names, in their order."""

    OBSERVE = "observe"
    EVIDENCE = "evidence"
    THINK = "think"
    ANSWER = "answer"


_ANY_TAG = rf"</?(?:{'|'.join(Tag)})>"
EACH_BLOCK_ONCE = re.compile("".join(rf"\s*<{tag}>(?:(?!{_ANY_TAG}).)*</{tag}>" for tag in Tag) + r"\s*", re.S)


def tagged_format(sources: int, longest_prose: int, longest_line: int, constrained: bool) -> Tagged:
    prose, line = rf"[^<]{{1,{longest_prose}}}", rf"[^<\n]{{1,{longest_line}}}"
    entries = "".join(rf"\n\[{number}\]: {line}" for number in range(1, sources + 1)) + r"\n"
    return Tagged(dict(zip(Tag, (prose, entries, prose, f"{INSUFFICIENT}|{line}"), strict=True)), constrained)


def tagged_reply(observation: str, entries: Sequence[str], thought: str, answer: str) -> str:
    evidence = "".join(f"\n[{number}]: {entry}" for number, entry in enumerate(entries, 1)) + "\n"
    blocks = zip(Tag, (observation, evidence, thought, answer), strict=True)
    return "\n".join(f"<{tag}>{text}</{tag}>" for tag, text in blocks)


def evidence_entries(block: str) -> dict[int, str]:
    """The `[i]: text` entries of an evidence block."""
    entries = re.findall(r"\[(\d+)\]:(.*?)(?=\[\d+\]:|\Z)", block, re.S)
    return {int(number): text.strip() for number, text in entries}
