"""The JSON replies of the free profile. Reasoning comes before each decision, so that it can inform it."""
# ruff: noqa: RUF012 (Pydantic copies these defaults, but ruff cannot see the base class from here)

from typing import Annotated

from seecite.agent.episode import Action
from seecite.agent.profiles.free.actions import PageRequest, SpanRequest, Zoom
from seecite.agent.prompting.fields import (
    JsonReply,
    NullAsNoItems,
    Numbers,
    Region,
    Statement,
    Thought,
    Times,
    Words,
    at_most,
)
from seecite.agent.trace import AnswerType


class Restated(JsonReply):
    question: Statement


class Binding(JsonReply):
    need: Words
    referent: Words = ""
    region: Region = []
    constraints: Annotated[list[Words], NullAsNoItems, at_most(6)] = []
    answer_type: AnswerType = "phrase"


class UnitLabel(JsonReply):
    title: Words
    description: Statement


class Labels(JsonReply):
    units: Annotated[list[UnitLabel], at_most(6)]


class Routing(JsonReply):
    reasoning: Statement = ""
    units: Numbers


class Note(JsonReply):
    """One fact from one source."""

    source: int
    finding: Statement
    quote: Statement = ""
    region: Region = []
    times: Times = []
    priority: int = 3


class EvidenceReply(JsonReply):
    """A reply to some sources: the evidence in them, and the actions that would show more."""

    observation: Thought = ""
    evidence: Annotated[list[Note], NullAsNoItems, at_most(16)]
    zoom: Annotated[list[Zoom], NullAsNoItems, at_most(3)] = []
    pages: Annotated[list[PageRequest], NullAsNoItems, at_most(6)] = []
    spans: Annotated[list[SpanRequest], NullAsNoItems, at_most(3)] = []
    summary: Statement = ""
    enough: bool = True

    @property
    def actions(self) -> list[Action]:
        return [*self.zoom, *self.pages, *self.spans]


class Useful(JsonReply):
    source: int
    priority: int = 3
    times: Times = []


class Memorised(JsonReply):
    """A baseline's reply to some sources."""

    summary: Statement
    useful: Annotated[list[Useful], NullAsNoItems, at_most(16)] = []


class Final(JsonReply):
    """A baseline's answer."""

    reasoning: Thought = ""
    parents: Numbers = []
    answer: Thought


class Claim(JsonReply):
    evidence: Numbers
    calculation: Statement = ""
    statement: Statement


class Overview(JsonReply):
    reasoning: Thought = ""
    claims: Annotated[list[Claim], NullAsNoItems, at_most(16)]
    disagreements: Annotated[list[Claim], NullAsNoItems, at_most(6)] = []


class Verification(JsonReply):
    """The numbers of the claims that their sources do not support."""

    reasoning: Thought = ""
    unsupported: Numbers
