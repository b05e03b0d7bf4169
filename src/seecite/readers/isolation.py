"""Readers run in a process of their own, so that a file which hangs or crashes its parser costs only that file."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from seecite.core.errors import UnreadableError
from seecite.readers.kinds import is_recording
from seecite.readers.options import Options, Reading
from seecite.runtime.processes import kill_descendants, start_module
from seecite.runtime.scratch import ScratchFolder

log = logging.getLogger(__name__)

_READ_AHEAD = 8
"""Pages that may be read while earlier ones are still being encoded."""
_IDLE_SECONDS = 3
_RECORDING_TIMEOUT_FACTOR = 10


class ReaderProcess:
    """A child process that reads files. It is started when first needed, and again after a file has crashed it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def count_pages(self, path: Path, options: Options, timeout: float) -> float:
        return float(sum(self._results("count_pages", path, options, timeout)))

    def read(self, path: Path, options: Options, timeout: float) -> Reading:
        return self._results("read", path, options, timeout * (_RECORDING_TIMEOUT_FACTOR if is_recording(path) else 1))

    def stop(self) -> None:
        """Kills the process and any program that it runs, and deletes their temporary files."""
        if process := self._process:
            self._process = None
            _kill_tree(process)
            self._free_slots.release(_READ_AHEAD)
            with suppress(OSError), process:
                pass
            self._scratch.remove()

    def _results(self, job: str, path: Path, options: Options, timeout: float) -> Iterator[Any]:
        finished = False
        try:
            self._send((job, path, options))
            while not finished:
                try:
                    kind, value = self._replies.get(timeout=timeout)
                except Empty:
                    raise UnreadableError(f"reading it got nowhere for {timeout:g} s; it may be damaged") from None
                self._free_slots.release()
                finished = kind in ("done", "refused")
                if kind == "result":
                    yield value
                elif kind == "message":
                    log.info("%s", value)
                elif kind != "done":
                    raise UnreadableError(value)
        finally:
            if not finished:
                self.stop()

    def _send(self, job: tuple[str, Path, Options]) -> None:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._start()
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError):  # The listener reports the crash.
            pickle.dump(job, self._process.stdin)
            self._process.stdin.flush()

    def _start(self) -> None:
        # A session of its own leaves Ctrl-C to this process.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._scratch = ScratchFolder()
        folder = self._scratch.path
        process = start_module("seecite.readers.worker", folder, temp_folder=folder, start_new_session=True, **pipes)
        self._process = process
        self._replies: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._free_slots = threading.Semaphore(_READ_AHEAD)
        threading.Thread(target=_listen, args=(process.stdout, self._replies, self._free_slots), daemon=True).start()


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        kill_descendants(process.pid)
        process.kill()
    else:
        # Its group also holds the orphans of a process that has crashed. macOS refuses a group that is all dead.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


def _listen(stream: Any, replies: SimpleQueue[tuple[str, Any]], free_slots: threading.Semaphore) -> None:
    with suppress(EOFError, pickle.UnpicklingError, ValueError, OSError):
        while free_slots.acquire():
            replies.put(pickle.load(stream))
    replies.put(("crashed", "it crashed its parser; it may be damaged, or too large for the memory"))


_idle: dict[object, ReaderProcess] = {}


@contextmanager
def reader_process(fresh: bool = False) -> Iterator[ReaderProcess]:
    """A process for one run of indexing. It waits a moment for another run before it gives its memory back."""
    process = ReaderProcess()
    with suppress(KeyError):
        process = process if fresh else _idle.popitem()[1]
    with ExitStack() as ending:
        ending.callback(process.stop)
        yield process
        if not fresh:
            ending.pop_all()
            _idle[ticket := object()] = process
            timer = threading.Timer(_IDLE_SECONDS, lambda: _idle.pop(ticket, ReaderProcess()).stop())
            timer.daemon = True
            timer.start()
