"""What the loop asks of a reader."""

from collections.abc import Sequence
from typing import Protocol

from seecite.agent.answer import NOTHING_RELEVANT, Conclusion
from seecite.agent.inquiry import Inquiry, Steps
from seecite.agent.searching import Search
from seecite.core.retrieval import RetrievedItem


class Reader(Protocol):
    def read(self, hits: Sequence[RetrievedItem]) -> Steps[None]:
        """Close the open node: record its evidence, summary and visuals."""

    def plan(self) -> Steps[Search | None]:
        """The next search, or None to answer."""

    def conclude(self) -> Steps[Conclusion]:
        """Answer from what is remembered, or decline."""


class SingleReading:
    """For a reader that reaches its conclusion while it reads the first search's hits."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._conclusion = NOTHING_RELEVANT

    def plan(self) -> Steps[Search | None]:
        yield from ()
        return None

    def conclude(self) -> Steps[Conclusion]:
        yield from ()
        return self._conclusion
