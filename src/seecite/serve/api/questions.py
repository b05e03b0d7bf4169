"""Questions being answered, with their events as they happen."""

from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from starlette.requests import Request

from seecite.agent.answer import Answer
from seecite.agent.strategies import strategy_named
from seecite.agent.trace import Event
from seecite.agent.wording import checked_question
from seecite.core.errors import BusyError
from seecite.library import Library
from seecite.serve.api.jobs import Jobs, Work


class Questions:
    def __init__(self, library: Library) -> None:
        self._library, self.jobs = library, Jobs("questions")

    def submit(self, arguments: dict[str, Any], client: Request | None = None) -> AsyncGenerator[Event | Answer]:
        """Yields the events and then the answer. A wrong request or a full queue is raised at once."""
        return self.jobs.start(self.work(arguments), client)

    def work(self, arguments: dict[str, Any]) -> Work[Event | Answer]:
        checked_question(arguments["question"])
        strategy_named(arguments.get("strategy", "full"))
        return lambda post: post(self._library.ask(on_event=post, **arguments))


async def answer_from(events: AsyncIterator[Event | Answer]) -> Answer:
    answers = [event async for event in events if isinstance(event, Answer)]
    if not answers:
        raise BusyError("The client left before the answer was ready.")
    return answers[0]
