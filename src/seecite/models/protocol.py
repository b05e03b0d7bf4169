"""What the agent asks of a model, and what comes back."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

from PIL.Image import Image

from seecite.core.settings import ProfileName
from seecite.core.source import Source
from seecite.models.formats import ReplyFormat
from seecite.models.grids import Grid


@dataclass(frozen=True)
class Picture:
    """An image already cut to its budget. `source` is None for the user's own photo."""

    image: Image
    source: Source | None = None


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    parts: tuple[str | Picture, ...]


@dataclass(frozen=True)
class Request:
    purpose: str
    """The step that asks, such as "read" or "answer"."""
    messages: tuple[Message, ...]
    format: ReplyFormat[Any]
    max_tokens: int
    candidates: tuple[str, ...] = ()
    """Other replies whose likelihood is wanted too."""
    values: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """What the prompt was filled from. Training reads it; a model has no need to."""

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the messages."""
        digest = hashlib.sha256()
        for message in self.messages:
            for part in (message.role, *message.parts):
                digest.update(repr(part if isinstance(part, str) else part.image.size).encode())
                digest.update(b"" if isinstance(part, str) else part.image.tobytes())
        return digest.hexdigest()

    @property
    def pictures(self) -> list[Picture]:
        return [part for message in self.messages for part in message.parts if isinstance(part, Picture)]

    @property
    def text(self) -> str:
        return "\n".join(part for message in self.messages for part in message.parts if isinstance(part, str))


@dataclass(frozen=True)
class HeatMap:
    """Where in one picture a reply's tokens looked. Over all of its request's pictures, the cells add up to 1."""

    source: Source | None
    cells: list[list[float]]


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int = 0
    """The whole prompt, visual tokens included."""
    visual_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    cut_off: bool = False
    token_ids: tuple[int, ...] | None = None
    logprobs: tuple[float, ...] | None = None
    """Each token's log-probability, under the constraint. A forced token has 0."""
    candidate_logprobs: tuple[float, ...] | None = None
    """The log-probability of each of the request's candidates, as a whole reply. None from a model without logits."""
    attention: tuple[HeatMap, ...] = ()
    """One for each picture, from a model in process with the setting `attention`."""

    @property
    def logprob(self) -> float | None:
        return None if self.logprobs is None else sum(self.logprobs)


class Model(Protocol):
    """A model that can answer questions: anything with these four members."""

    @property
    def name(self) -> str: ...

    @property
    def profile(self) -> ProfileName: ...

    @property
    def grid(self) -> Grid: ...

    def generate(self, request: Request) -> Reply:
        """Reply to a request. Raises ContextOverflowError if it is too long, and ModelError if nothing can be done."""


def defuse(text: str, control_tokens: re.Pattern[str]) -> str:
    """Keep a document's "<image>" or "<|im_end|>" as text, by a space after its first character."""
    return control_tokens.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)
