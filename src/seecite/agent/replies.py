"""The JSON replies of the free profile. Reasoning comes before each decision, so that it can inform it."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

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


class _Reply(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Note(_Reply):
    source: int
    finding: Statement
    quote: Statement = ""
    region: Region = []


class Zoom(_Reply):
    source: int
    region: Region


class PageRequest(_Reply):
    source: int
    page: int


class Reading(_Reply):
    observation: Thought = ""
    evidence: Annotated[list[Note], _NullAsNone, _at_most(16)]
    zoom: Annotated[list[Zoom], _NullAsNone, _at_most(3)] = []
    pages: Annotated[list[PageRequest], _NullAsNone, _at_most(6)] = []


class Draft(_Reply):
    reasoning: Thought = ""
    evidence: Annotated[list[int], _NullAsNone, _at_most(32)]
    calculation: Statement = ""
    answer: Thought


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
