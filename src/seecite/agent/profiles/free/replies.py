"""The JSON replies of the free profile. Reasoning comes before each decision, so that it can inform it."""
# ruff: noqa: RUF012 (Pydantic copies these defaults, but ruff cannot see the base class from here)

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from seecite.agent.actions.finding import Find, Search
from seecite.agent.actions.listing import Files, Outline
from seecite.agent.actions.reading import Look, Read, Zoom
from seecite.agent.actions.tables import Calculate, Query
from seecite.agent.prompting.fields import (
    JsonReply,
    NullAsNoItems,
    Numbers,
    Region,
    SourceNumber,
    Statement,
    Statements,
    Thought,
    Times,
    Words,
    at_most,
)
from seecite.agent.trace import AnswerType

MOST_ACTIONS = 6
_Phrases = Annotated[list[Words], NullAsNoItems, at_most(6)]


class Restated(JsonReply):
    question: Statement


class Asked(JsonReply):
    """What a question is about, and the kind of answer that it wants."""

    subjects: _Phrases = []
    answer_type: AnswerType = "phrase"


class Binding(Asked):
    need: Words
    referent: Words = ""
    region: Region = []
    constraints: _Phrases = []


class UnitLabel(JsonReply):
    title: Words
    description: Statement


class Labels(JsonReply):
    units: Annotated[list[UnitLabel], at_most(6)]


class Routing(JsonReply):
    reasoning: Statement = ""
    units: Numbers
    queries: _Phrases = []
    """One for each unit."""


class Note(JsonReply):
    """One fact from one source."""

    source: SourceNumber
    finding: Statement = ""
    quote: Statement = ""
    region: Region = []
    times: Times = []
    priority: int = 0


def _as_any_of(schema: dict[str, Any]) -> None:
    """Strict servers take neither `oneOf` nor `discriminator`."""
    schema["anyOf"] = schema.pop("oneOf")
    del schema["discriminator"]


Call = Annotated[
    Search | Find | Read | Look | Zoom | Outline | Files | Query | Calculate,
    Field(discriminator="tool", json_schema_extra=_as_any_of),
]
_Lines = Annotated[
    str,
    BeforeValidator(lambda value: "\n".join(map(str, value)) if isinstance(value, list) else value),
    BeforeValidator(lambda value: "" if value is None else value),
    Field(json_schema_extra={"maxLength": 4000}),
]


class EvidenceReply(JsonReply):
    """A turn of the agent: the evidence in some sources, and then the next actions, an answer or a refusal."""

    evidence: Annotated[list[Note], NullAsNoItems, at_most(24)] = []
    note: Thought = ""
    actions: Annotated[list[Call], NullAsNoItems, at_most(MOST_ACTIONS)] = []
    parents: Numbers = []
    calculations: Statements = []
    answer: _Lines = ""
    absent: Statement = ""


class FirstReply(EvidenceReply, Asked):
    """The first turn also binds the question. Those fields come first."""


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
