"""The field types that JSON replies are made of."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from seecite.core.source import Box


def _bounded(characters: int) -> Any:
    # A bound for the decoder only: a longer string from a server that ignores it is still good.
    return Field(json_schema_extra={"maxLength": characters})


def at_most(entries: int) -> Any:
    return Field(json_schema_extra={"maxItems": entries})


_NullAsEmpty = BeforeValidator(lambda value: "" if value is None else value)
NullAsNoItems = BeforeValidator(lambda value: [] if value is None else value)
Thought = Annotated[str, _NullAsEmpty, _bounded(1500)]
Statement = Annotated[str, _NullAsEmpty, _bounded(600)]
Region = Annotated[list[float], NullAsNoItems, at_most(4)]
Words = Annotated[str, _NullAsEmpty, _bounded(200)]
Numbers = Annotated[list[int], NullAsNoItems, at_most(32)]
Statements = Annotated[list[Statement], NullAsNoItems, at_most(12)]
Range = Annotated[list[float], NullAsNoItems, at_most(2)]
SourceNumber = Annotated[int, BeforeValidator(lambda value: value.strip("[S]") if isinstance(value, str) else value)]
Pages = Annotated[
    Words, BeforeValidator(lambda value: ", ".join(map(str, value)) if isinstance(value, list) else value)
]
Times = Annotated[list[float], NullAsNoItems, at_most(6)]


class JsonReply(BaseModel):
    """Base of the JSON replies and of their parts."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


def as_box(region: list[float]) -> Box | None:
    """A region in thousandths, as asked for, or in fractions, as some models give it. None if it is no area."""
    if len(region) != 4:
        return None
    scale = 1 if max(region) <= 1 else 1000
    left, top, right, bottom = (min(max(edge / scale, 0.0), 1.0) for edge in region)
    return (left, top, right, bottom) if right - left >= 0.01 and bottom - top >= 0.01 else None
