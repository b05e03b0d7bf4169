"""Long work for a client: a bounded queue, its events as they happen, and an end when the client leaves."""

import asyncio
import json
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from starlette.requests import Request

from seecite.core.errors import BusyError

AT_ONCE, QUEUE = 2, 8
_POLL_SECONDS = 0.25


class _AbandonedError(Exception):
    pass


class Jobs:
    def __init__(self, name: str) -> None:
        """`name` says what they are, as in "questions"."""
        self._name, self._workers, self._places = name, ThreadPoolExecutor(AT_ONCE), threading.BoundedSemaphore(QUEUE)

    def start[Event](
        self, work: Callable[[Callable[[Event], None]], None], client: Request | None = None
    ) -> AsyncGenerator[Event]:
        """Yields what the work posts, and raises what it raises. A full queue is raised at once.

        Once the client has left, or the generator is closed, the work's next post stops it.
        """
        if not self._places.acquire(blocking=False):
            raise BusyError(f"{QUEUE} {self._name} are waiting already. Try again shortly.")
        loop, abandoned, outbox = asyncio.get_running_loop(), threading.Event(), asyncio.Queue[Event]()

        def post(event: Event) -> None:
            if abandoned.is_set():
                raise _AbandonedError
            loop.call_soon_threadsafe(outbox.put_nowait, event)

        def finish(_: Future[None]) -> None:
            self._places.release()
            with suppress(RuntimeError):  # The server may have stopped meanwhile.
                loop.call_soon_threadsafe(outbox.shutdown)

        running = self._workers.submit(work, post)
        running.add_done_callback(finish)
        return _relayed(outbox, client, running, abandoned)


async def _relayed[Event](
    outbox: asyncio.Queue[Event], client: Request | None, running: Future[None], abandoned: threading.Event
) -> AsyncGenerator[Event]:
    try:
        while not (client and await client.is_disconnected()):
            try:
                event = await asyncio.wait_for(outbox.get(), _POLL_SECONDS)
            except TimeoutError:
                continue
            yield event
    except asyncio.QueueShutDown:
        if error := running.exception():
            raise error from None
    finally:
        abandoned.set()
        running.cancel()


def server_event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
