"""The agent's state: what it has found out about one question so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PIL.Image import Image

from seecite.agent.trace import Event, Evidence, Intent, Node, NodeKind, Notice, NoticeKind, Trace
from seecite.core.items import Item
from seecite.core.source import Source


@dataclass
class AgentState:
    question: str
    """The question as it is being answered, which for a follow-up is not as it was typed."""
    photo: Image | None
    trace: Trace
    on_event: Callable[[Event], None] | None = None
    items: dict[Source, Item] = field(default_factory=dict)
    """The item behind each piece of evidence and each remembered visual."""
    searched: set[tuple[object, ...]] = field(default_factory=set)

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

    def record(self, evidence: Evidence, item: Item) -> None:
        self.node.evidence.append(evidence)
        self.items[evidence.source] = item
        self.mark_read([item])

    def mark_read(self, items: Sequence[Item]) -> None:
        read = self.trace.retrieved
        read += dict.fromkeys(item.source for item in items if item.source not in read)

    def notice(self, kind: NoticeKind, text: str) -> None:
        self.trace.notices.append(notice := Notice(kind, text))
        self.emit(notice)

    def emit(self, event: Event) -> None:
        if self.on_event:
            self.on_event(event)
