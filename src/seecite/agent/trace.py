"""The record of how an answer was reached. Progress, usage and evaluation all derive from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from seecite.core.errors import UsageError
from seecite.core.items import Hit, Span
from seecite.core.paths import PathLike
from seecite.core.source import Box, Source
from seecite.models.protocol import Reply

NO_RELEVANT_INFORMATION = "no relevant information"
INSUFFICIENT = "insufficient to answer"

AnswerType = Literal["number", "yes or no", "phrase", "list", "overview"]
NodeKind = Literal["question", "search", "answer"]
NoticeKind = Literal["repeat", "parents", "limit", "reply", "claim"]
Tool = Literal["search", "find", "files", "outline", "read", "view", "zoom", "query", "calculate"]


@dataclass(frozen=True)
class Intent:
    """MM-R2's retrieval state: what the question and its photo ask for."""

    need: str
    referent: str = ""
    region: Box | None = None
    """The part of the photo that shows the referent, if the question picks out one of several things."""
    constraints: tuple[str, ...] = ()
    answer_type: AnswerType = "phrase"
    subjects: tuple[str, ...] = ()
    """The firms, people, products and periods that the question names."""


@dataclass(frozen=True)
class Evidence:
    """What the model took from one source. Evidence that was only seen has no quote."""

    source: Source
    finding: str
    quote: str | None = None
    support: float | None = None
    """In the guided profile, the estimated probability that the finding is the right answer."""

    @property
    def relevant(self) -> bool:
        return self.finding != NO_RELEVANT_INFORMATION


@dataclass(frozen=True)
class Result:
    """A calculation that code has worked out."""

    name: str
    expression: str
    value: Decimal
    spelled: str

    def __str__(self) -> str:
        return " = ".join(filter(None, [self.name, self.expression, self.spelled]))


@dataclass
class Visual:
    """A remembered picture. A video's keyframes are one visual."""

    source: Source
    priority: int
    times: tuple[float, ...] = ()
    pixels: int = 0
    """Its share of the budget when that was last divided; 0 while it is hidden."""


@dataclass(frozen=True)
class Route:
    """A topic of the KnowledgeMap that a search was sent to."""

    id: int
    title: str | None
    query: str = ""
    """The words that were written for it, if any."""


@dataclass
class Node:
    """A node of the memory graph: the question, a search or other use of a tool with what it gave, or the answer."""

    id: int
    parents: list[int]
    query: str
    kind: NodeKind = "search"
    thought: str = ""
    units: list[Route] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    summary: str = ""
    visuals: list[Visual] = field(default_factory=list)
    tool: Tool = "search"
    """For any other than a search, `query` says in words what was asked of it."""
    listed: list[Source] = field(default_factory=list)
    """The files and places that the model was told of, besides the hits."""


@dataclass(frozen=True)
class Notice:
    """Something that the engine refused or mended."""

    kind: NoticeKind
    text: str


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


@dataclass(frozen=True)
class Text:
    """The next piece of an answer's text, which has passed its checks."""

    text: str


Event = Intent | Node | Step | Notice | Text
"""What is reported as it happens. A node is reported once it has its hits."""


@dataclass
class Trace:
    """Everything that the agent did for one question."""

    question: str
    strategy: str
    model: str
    profile: str
    intent: Intent | None = None
    graph: list[Node] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    retrieved: list[Source] = field(default_factory=list)
    """Every source that was read, in order."""
    memory_pixels: int = 0

    @property
    def searches(self) -> list[Node]:
        return [node for node in self.graph if node.kind == "search"]

    @property
    def evidence(self) -> list[Evidence]:
        return list(dict.fromkeys(entry for node in self.graph for entry in node.evidence if entry.relevant))

    def lineage(self, ids: Iterable[int]) -> set[int]:
        """These nodes and all that they descend from. Outside the answer's lineage lie the dead ends."""
        reached = set(ids)
        for node in reversed(self.graph):
            if node.id in reached:
                reached.update(node.parents)
        return reached

    def save(self, path: PathLike) -> None:
        Path(path).write_bytes(TypeAdapter(Trace).dump_json(self, indent=2))

    @classmethod
    def load(cls, path: PathLike) -> Trace:
        try:
            return TypeAdapter(Trace).validate_json(Path(path).read_bytes())
        except ValidationError as error:
            raise UsageError(f"{path} is not a trace ({error.errors()[0]['msg']}). Name a saved one.") from None
