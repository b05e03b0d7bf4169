"""The record of how an answer was reached. Progress, usage and evaluation all derive from it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from seecite.core.errors import UsageError
from seecite.core.items import Hit, Span
from seecite.core.source import Source
from seecite.index.files import PathLike
from seecite.models.protocol import Reply

NO_RELEVANT_INFORMATION = "no relevant information"
INSUFFICIENT = "insufficient to answer"


@dataclass(frozen=True)
class Evidence:
    """What the model took from one source. Evidence that was only seen has no quote."""

    source: Source
    finding: str
    quote: str | None = None
    support: float | None = None
    """In the guided profile, the estimated chance that the finding is the right answer."""

    @property
    def relevant(self) -> bool:
        return self.finding != NO_RELEVANT_INFORMATION


@dataclass
class Node:
    """One search, and the evidence recorded from it. Node 0 is the question."""

    id: int
    parents: list[int]
    query: str
    hits: list[Hit] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)


@dataclass(frozen=True)
class ShownPicture:
    source: Source | None
    width: int
    height: int


@dataclass(frozen=True)
class ShownMessage:
    role: str
    parts: list[str | ShownPicture]


@dataclass(frozen=True)
class Step:
    """One call to the model. `error` says why its reply could not be used."""

    node: int
    purpose: str
    prompt: list[ShownMessage]
    constraint: dict[str, Any] | str | None
    reply: Reply
    offsets: dict[str, Span]
    error: str | None = None


@dataclass
class Trace:
    question: str
    strategy: str
    model: str
    profile: str
    graph: list[Node] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    retrieved: list[Source] = field(default_factory=list)
    """Every source that the model was shown, in order."""

    @property
    def evidence(self) -> list[Evidence]:
        return [entry for node in self.graph for entry in node.evidence if entry.relevant]

    def save(self, path: PathLike) -> None:
        Path(path).write_bytes(TypeAdapter(Trace).dump_json(self, indent=2))

    @classmethod
    def load(cls, path: PathLike) -> "Trace":
        try:
            return TypeAdapter(Trace).validate_json(Path(path).read_bytes())
        except ValidationError as error:
            raise UsageError(f"{path} is not a trace ({error.errors()[0]['msg']}). Name a saved one.") from None
