"""The shapes that a reply can be asked to take. Each can constrain a decoder and parse a reply."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import json_repair
from pydantic import BaseModel, ValidationError

from seecite.core.items import Span

ANY_LINE = r"[^\s][^\n]{0,119}"


class MalformedReplyError(ValueError):
    """A reply that is not in the format asked for. The message is shown to the model."""


class ReplyFormat[Value](Protocol):
    """The shape that a reply is asked to take."""

    @property
    def json_schema(self) -> dict[str, Any] | None:
        """The constraint, if the reply is JSON."""

    @property
    def grammar(self) -> str | None:
        """The constraint in llguidance's Lark syntax, if the reply is text."""

    def parse(self, text: str) -> Value: ...

    def offsets(self, text: str) -> dict[str, Span]:
        """Where each field stands in a well-formed reply."""


@dataclass(frozen=True)
class Schema[Fields: BaseModel]:
    """A JSON object."""

    fields: type[Fields]
    grammar = None

    @property
    def json_schema(self) -> dict[str, Any]:
        return _schema_of(self.fields)

    def parse(self, text: str) -> Fields:
        # Servers that ignore the schema wrap the object in fences or prose, or leave a stray comma.
        found = json_repair.loads(text[_after_thinking(text) :])
        objects = [value for value in (found if isinstance(found, list) else [found]) if isinstance(value, dict)]
        if not objects:
            raise MalformedReplyError("it holds no JSON object")
        try:
            return self.fields.model_validate(objects[-1])
        except ValidationError as error:
            problem = error.errors()[0]
            raise MalformedReplyError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None

    def offsets(self, text: str) -> dict[str, Span]:
        spans, position = {}, _after_thinking(text)
        while key := re.compile(r'"(\w+)"\s*:\s*').search(text, position):
            try:
                _, position = json.JSONDecoder().raw_decode(text, key.end())
            except ValueError:
                break
            spans[key[1]] = Span(key.end(), position)
        return spans


@cache
def _schema_of(fields: type[BaseModel]) -> dict[str, Any]:
    return dict(_strict(fields.model_json_schema()))


def _strict(node: Any) -> Any:
    """A schema as strict servers want it: every field required, none extra, no defaults."""
    if isinstance(node, list):
        return [_strict(child) for child in node]
    if not isinstance(node, dict):
        return node
    strict = {
        key: {name: _strict(field) for name, field in value.items()} if key == "properties" else _strict(value)
        for key, value in node.items()
        if key not in ("default", "title", "description")
    }
    if "properties" in strict:
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict


@dataclass(frozen=True)
class Phrase:
    """One bare line. Small models answer best this way, with no JSON to keep up."""

    pattern: str | None = None
    """A regular expression for the line, or None to leave it free."""
    json_schema = None

    @property
    def grammar(self) -> str | None:
        return self.pattern and "start: / ?(" + self.pattern.replace("/", r"\/") + ")/"

    def parse(self, text: str) -> str:
        if phrase := text[_after_thinking(text) :].strip():
            return phrase
        raise MalformedReplyError("it is empty")

    def offsets(self, text: str) -> dict[str, Span]:
        return {"text": Span(_after_thinking(text), len(text))}


@dataclass(frozen=True)
class ShortAnswer(Phrase):
    """The answer to a question on a passage: a few words or, where there are options, one of those."""

    pattern: str | None = ANY_LINE
    options: tuple[str, ...] = ()

    @classmethod
    def one_of(cls, *options: str) -> ShortAnswer:
        return cls(f"({'|'.join(map(re.escape, options))})\\.?", options)


@dataclass(frozen=True)
class Tagged:
    """Blocks such as <answer>…</answer>, in order."""

    blocks: Mapping[str, str]
    """Each tag with the regular expression for its content."""
    constrained: bool = True
    json_schema = None

    @property
    def grammar(self) -> str | None:
        if not self.constrained:
            return None
        return "start: " + ' "\\n" '.join(f'"<{tag}>" /{body}/ "</{tag}>"' for tag, body in self.blocks.items())

    def parse(self, text: str) -> dict[str, str]:
        spans = self.offsets(text)
        # Servers for reasoning models move the think block out of the reply.
        if missing := [tag for tag in self.blocks if tag not in spans and tag != "think"]:
            raise MalformedReplyError(f"it has no <{missing[0]}>…</{missing[0]}> block")
        return {tag: text[start:end].strip() for tag, (start, end) in spans.items()}

    def offsets(self, text: str) -> dict[str, Span]:
        blocks = re.finditer(rf"<({'|'.join(self.blocks)})>(.*?)</\1>", text, re.S)
        return {block[1]: Span(*block.span(2)) for block in blocks}


def grammar_of(reply_format: ReplyFormat[Any]) -> str | None:
    """Any format's constraint in llguidance's Lark syntax."""
    if not (schema := reply_format.json_schema):
        return reply_format.grammar
    # With free whitespace a weak model can pad for ever, and any model spends tokens on indents.
    layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return f"start: %json {json.dumps(schema | {'x-guidance': layout})}"


def _after_thinking(text: str) -> int:
    thinking = re.match(r".*?</think>", text, re.S) if not text.lstrip().startswith("{") else None
    return thinking.end() if thinking else 0
