"""The agent's state: what it has found out about one question so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PIL.Image import Image

from seecite.agent.trace import Event, Evidence, Intent, Node, NodeKind, Notice, NoticeKind, Result, Text, Trace
from seecite.core.items import Item
from seecite.core.source import Source


@dataclass
class AgentState:
    question: str
    """The question as it is being answered, which for a follow-up is not as it was typed."""
    photo: Image | None
    trace: Trace
    on_event: Callable[[Event], None] | None = None
    field_name: str = ""
    """Set where the question is for the value of a named field."""
    items: dict[Source, Item] = field(default_factory=dict)
    """The item behind each piece of evidence and each remembered visual."""
    searched: set[tuple[object, ...]] = field(default_factory=set)
    results: list[Result] = field(default_factory=list)
    """What has been calculated so far."""
    _streamed: str = ""

    def __post_init__(self) -> None:
        self.open_node(self.question, [], kind="question")

    @property
    def node(self) -> Node:
        """The newest node of the memory graph."""
        return self.trace.graph[-1]

    @property
    def intent(self) -> Intent:
        return self.trace.intent or Intent(self.question)

    def open_node(self, query: str, parents: Sequence[int], kind: NodeKind = "search", thought: str = "") -> None:
        self.trace.graph.append(Node(len(self.trace.graph), list(parents), query, kind, thought))

    def record(self, evidence: Evidence, item: Item, node: Node | None = None) -> None:
        (node or self.node).evidence.append(evidence)
        self.items[evidence.source] = item
        self.mark_read([item])

    def mark_read(self, items: Sequence[Item]) -> None:
        read = self.trace.retrieved
        read += dict.fromkeys(item.source for item in items if item.source not in read)

    def notice(self, kind: NoticeKind, text: str) -> None:
        self.trace.notices.append(notice := Notice(kind, text))
        self.emit(notice)

    def stream(self, text: str) -> None:
        """Report what the answer's checked text has gained since it was last reported."""
        if text != self._streamed and text.startswith(self._streamed):
            self.emit(Text(text.removeprefix(self._streamed)))
            self._streamed = text

    def emit(self, event: Event) -> None:
        if self.on_event:
            self.on_event(event)
