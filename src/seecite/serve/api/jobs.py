"""Long work for a client: a bounded queue, its events as they happen, and an end when the client leaves."""

import asyncio
import json
import threading
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import cast

from starlette.requests import Request

from seecite.core.errors import BusyError

AT_ONCE, QUEUE = 2, 8
_THREADS = 4 * QUEUE
"""A job that is given up loses its place at once, but holds a thread until its call to the model ends."""
_POLL_SECONDS = 0.25

type Work[Event] = Callable[[Callable[[Event], None]], None]
"""It is given a function to post its events with."""


class _AbandonedError(Exception):
    pass


class Ticket:
    """A job's place in the line. The first few in line are worked on."""

    def __init__(self, line: list[Ticket], moved: threading.Condition) -> None:
        self._line, self._moved = line, moved

    @property
    def is_held(self) -> bool:
        return self in self._line

    @property
    def is_waiting(self) -> bool:
        return self in self._line[AT_ONCE:]

    def wait(self) -> None:
        with self._moved:
            self._moved.wait_for(lambda: not self.is_waiting)

    def leave(self) -> None:
        """The work's next post stops it."""
        with self._moved:
            if self.is_held:
                self._line.remove(self)
            self._moved.notify_all()


class Jobs:
    def __init__(self, name: str) -> None:
        """`name` says what they are, as in "questions"."""
        self._name, self._workers = name, ThreadPoolExecutor(_THREADS)
        self._line: list[Ticket] = []
        self._moved = threading.Condition()

    def run[Event](
        self, work: Work[Event], on_event: Callable[[Event], None], on_end: Callable[[Exception | None], None]
    ) -> Ticket:
        """Queue some work, which calls back from its own thread until its ticket is left. A full queue is raised."""
        with self._moved:
            if len(self._line) >= QUEUE:
                raise BusyError(f"{QUEUE} {self._name} are waiting already. Try again shortly.")
            self._line.append(ticket := Ticket(self._line, self._moved))

        def post(event: Event) -> None:
            if not ticket.is_held:
                raise _AbandonedError
            on_event(event)

        def take_turn() -> None:
            ticket.wait()
            if ticket.is_held:
                work(post)

        def finish(done: Future[None]) -> None:
            is_wanted = ticket.is_held
            ticket.leave()
            if is_wanted:
                on_end(cast(Exception | None, done.exception()))

        self._workers.submit(take_turn).add_done_callback(finish)
        return ticket

    def start[Event](self, work: Work[Event], client: Request | None = None) -> AsyncGenerator[Event]:
        """Yields what the work posts, and raises what it raises. It stops if the client leaves, or this is closed."""
        loop, outbox = asyncio.get_running_loop(), asyncio.Queue[Event | Exception | None]()

        def send(message: Event | Exception | None) -> None:
            with suppress(RuntimeError):  # The server may have stopped meanwhile.
                loop.call_soon_threadsafe(outbox.put_nowait, message)

        return _relayed(outbox, client, self.run(work, send, send))

    def stop(self) -> None:
        for ticket in self._line[::-1]:
            ticket.leave()


async def _relayed[Event](
    outbox: asyncio.Queue[Event | Exception | None], client: Request | None, ticket: Ticket
) -> AsyncGenerator[Event]:
    try:
        while not (client and await client.is_disconnected()):
            try:
                message = await asyncio.wait_for(outbox.get(), _POLL_SECONDS)
            except TimeoutError:
                continue
            if isinstance(message, Exception):
                raise message
            if message is None:
                return
            yield message
    finally:
        ticket.leave()


def server_event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
