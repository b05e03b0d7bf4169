"""The readers' process: jobs come in on standard input, and results go out on standard output.

Its one argument is its private temporary folder.
"""

import logging
import os
import pickle
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO, NoReturn

from seecite.core.errors import why_unreadable
from seecite.readers.kinds import format_of
from seecite.readers.options import Options
from seecite.runtime.processes import kill_descendants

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


def _take_jobs(stream: BinaryIO, jobs: SimpleQueue[Job], temp_folder: str) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(stream))
    _clean_up_and_exit(temp_folder)


def _clean_up_and_exit(temp_folder: str) -> NoReturn:
    """For when the parent has gone, perhaps while a parser hangs."""
    kill_descendants(os.getpid())
    shutil.rmtree(temp_folder, ignore_errors=True)
    os._exit(0)


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Moves the pipes to and from the parent off the standard streams, which libraries take for their own."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, loading SciPy inspects standard input, and waits for ever if another thread is reading it.
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)  # What a library prints must not end up among the results.
    return incoming, outgoing


def main(temp_folder: str) -> None:
    incoming, outgoing = _private_pipes()

    def send(reply: tuple[str, Any]) -> None:
        try:
            pickle.dump(reply, outgoing)
            outgoing.flush()
        except OSError:
            _clean_up_and_exit(temp_folder)

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send(("message", record.getMessage()))

    log = logging.getLogger("seecite")
    log.setLevel(logging.INFO)
    log.addHandler(Forwarder())
    jobs: SimpleQueue[Job] = SimpleQueue()
    threading.Thread(target=_take_jobs, args=(incoming, jobs, temp_folder), daemon=True).start()
    while True:
        for reply in _replies(*jobs.get()):
            send(reply)


if __name__ == "__main__":
    main(sys.argv[1])
