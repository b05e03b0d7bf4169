"""The JSON replies of the free profile. Reasoning comes before each decision, so that it can inform it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from seecite.agent.trace import AnswerType
from seecite.core.source import Box


def _bounded(characters: int) -> Any:
    # A bound for the decoder only: a longer string from a server that ignores it is still good.
    return Field(json_schema_extra={"maxLength": characters})


def _at_most(entries: int) -> Any:
    return Field(json_schema_extra={"maxItems": entries})


_NullAsEmpty = BeforeValidator(lambda value: "" if value is None else value)
_NullAsNone = BeforeValidator(lambda value: [] if value is None else value)
Thought = Annotated[str, _NullAsEmpty, _bounded(1500)]
Statement = Annotated[str, _NullAsEmpty, _bounded(600)]
Region = Annotated[list[float], _NullAsNone, _at_most(4)]
Words = Annotated[str, _NullAsEmpty, _bounded(200)]
Numbers = Annotated[list[int], _NullAsNone, _at_most(32)]
Times = Annotated[list[float], _NullAsNone, _at_most(6)]


class _Reply(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Restated(_Reply):
    question: Statement


class Binding(_Reply):
    need: Words
    referent: Words = ""
    region: Region = []
    constraints: Annotated[list[Words], _NullAsNone, _at_most(6)] = []
    answer_type: AnswerType = "phrase"


class UnitLabel(_Reply):
    title: Words
    description: Statement


class Labels(_Reply):
    units: Annotated[list[UnitLabel], _at_most(6)]

    def fault(self, wanted: int) -> str | None:
        return None if len(self.units) == wanted else f"give exactly {wanted} entries, one for each group"


class Routing(_Reply):
    reasoning: Statement = ""
    units: Numbers


class Plan(_Reply):
    thought: Thought = ""
    action: Literal["search", "answer"]
    query: Words = ""
    parents: Numbers = []
    region: Region = []


class Note(_Reply):
    source: int
    finding: Statement
    quote: Statement = ""
    region: Region = []
    times: Times = []
    priority: int = 3


class Zoom(_Reply):
    source: int
    region: Region


class PageRequest(_Reply):
    source: int
    page: int


class SpanRequest(_Reply):
    source: int
    start: float
    end: float


class Reading(_Reply):
    observation: Thought = ""
    evidence: Annotated[list[Note], _NullAsNone, _at_most(16)]
    zoom: Annotated[list[Zoom], _NullAsNone, _at_most(3)] = []
    pages: Annotated[list[PageRequest], _NullAsNone, _at_most(6)] = []
    spans: Annotated[list[SpanRequest], _NullAsNone, _at_most(3)] = []
    summary: Statement = ""
    enough: bool = True


class Useful(_Reply):
    source: int
    priority: int = 3
    times: Times = []


class Memorised(_Reply):
    summary: Statement
    useful: Annotated[list[Useful], _NullAsNone, _at_most(16)] = []


class Final(_Reply):
    reasoning: Thought = ""
    parents: Numbers = []
    answer: Thought


class Draft(_Reply):
    reasoning: Thought = ""
    evidence: Numbers
    calculation: Statement = ""
    answer: Thought


class Claim(_Reply):
    evidence: Numbers
    calculation: Statement = ""
    statement: Statement


class Overview(_Reply):
    reasoning: Thought = ""
    claims: Annotated[list[Claim], _NullAsNone, _at_most(16)]
    disagreements: Annotated[list[Claim], _NullAsNone, _at_most(6)] = []


class Doubts(_Reply):
    reasoning: Thought = ""
    unsupported: Numbers


class Verdict(_Reply):
    reasoning: Statement = ""
    supported: bool


def as_box(region: list[float]) -> Box | None:
    """A region in thousandths, as asked for, or in fractions, as some models give it. None if it is no area."""
    if len(region) != 4:
        return None
    scale = 1 if max(region) <= 1 else 1000
    left, top, right, bottom = (min(max(edge / scale, 0.0), 1.0) for edge in region)
    return (left, top, right, bottom) if right - left >= 0.01 and bottom - top >= 0.01 else None
