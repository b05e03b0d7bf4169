"""The readers' process: jobs come in on standard input, and results go out on standard output."""

import logging
import os
import pickle
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from seecite.core.errors import why_unreadable
from seecite.readers.kinds import format_of
from seecite.readers.options import Options

Job = tuple[str, Path, Options]


def _replies(job: str, path: Path, options: Options) -> Iterator[tuple[str, Any]]:
    try:
        known = format_of(path)
        assert known
        results = known.reader.read(path, options) if job == "read" else [known.reader.count_pages(path, options)]
        yield from (("result", result) for result in results)
    except Exception as error:  # Whatever a parser raises costs only its own file.
        yield "refused", why_unreadable(error)
    else:
        yield "done", None


def _take_jobs(jobs: SimpleQueue[Job]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    os._exit(0)  # The parent has gone, perhaps while a parser hangs.


def main() -> None:
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not end up among the results.

    def send(reply: tuple[str, Any]) -> None:
        pickle.dump(reply, channel)
        channel.flush()

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send(("message", record.getMessage()))

    log = logging.getLogger("seecite")
    log.setLevel(logging.INFO)
    log.addHandler(Forwarder())
    jobs: SimpleQueue[Job] = SimpleQueue()
    threading.Thread(target=_take_jobs, args=(jobs,), daemon=True).start()
    while True:
        for reply in _replies(*jobs.get()):
            send(reply)


if __name__ == "__main__":
    main()
