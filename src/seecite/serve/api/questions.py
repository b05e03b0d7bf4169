"""Questions being answered: a bounded queue, their events as they happen, and an end when the client leaves."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from starlette.requests import Request

from seecite.agent.answer import Answer
from seecite.agent.strategies import strategy_named
from seecite.agent.trace import Event
from seecite.agent.wording import checked_question
from seecite.core.errors import BusyError
from seecite.library import Library

AT_ONCE, QUEUE = 2, 8
_POLL_SECONDS = 0.25


class _AbandonedError(Exception):
    pass


class Questions:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._workers = ThreadPoolExecutor(AT_ONCE)
        self._places = threading.BoundedSemaphore(QUEUE)

    def submit(self, arguments: dict[str, Any], client: Request) -> AsyncIterator[Event | Answer]:
        """Yields the events and then the answer. A wrong request or a full queue is raised at once."""
        checked_question(arguments["question"])
        strategy_named(arguments.get("strategy", "full"))
        if not self._places.acquire(blocking=False):
            raise BusyError(f"{QUEUE} questions are waiting already. Try again shortly.")
        loop, abandoned = asyncio.get_running_loop(), threading.Event()
        outbox: asyncio.Queue[Event | Answer | Exception] = asyncio.Queue()

        def post(event: Event | Answer | Exception) -> None:
            if abandoned.is_set():
                raise _AbandonedError
            loop.call_soon_threadsafe(outbox.put_nowait, event)

        work = self._workers.submit(self._answer, arguments, post, abandoned)
        work.add_done_callback(lambda _: self._places.release())
        return _relayed(outbox, client, work, abandoned)

    def _answer(self, arguments: dict[str, Any], post: Callable[[Any], None], abandoned: threading.Event) -> None:
        try:
            post(self._library.ask(on_event=post, **arguments))
        except Exception as error:  # The request's own task raises it again.
            if not abandoned.is_set():
                post(error)


async def _relayed(
    outbox: asyncio.Queue[Event | Answer | Exception], client: Request, work: Future[None], abandoned: threading.Event
) -> AsyncIterator[Event | Answer]:
    try:
        while not await client.is_disconnected():
            try:
                event = await asyncio.wait_for(outbox.get(), _POLL_SECONDS)
            except TimeoutError:
                continue
            if isinstance(event, Exception):
                raise event
            yield event
            if isinstance(event, Answer):
                return
    finally:
        abandoned.set()
        work.cancel()


async def answer_from(events: AsyncIterator[Event | Answer]) -> Answer:
    answers = [event async for event in events if isinstance(event, Answer)]
    if not answers:
        raise BusyError("The client left before the answer was ready.")
    return answers[0]
