"""Waiting for the indexed files to change.

The folders are polled. The system's notifications stop without a word when a folder is made again or its drive is
remounted, never come from a network share, and make watchfiles fail on a name that is not UTF-8.
"""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from seecite.index.ingest.scan import visible

_QUIET_SECONDS = 0.4
"""A file that is still being copied keeps changing, and is left until it has been quiet for this long."""
_LONGEST_WAIT = 30
_BUSY_SHARE = 0.05
"""The share of its time that an idle watcher may spend looking, however many files there are."""


def changes(roots: Sequence[str], stop: threading.Event) -> Iterator[None]:
    """Yields at once, and then after each change. What changes while the caller works is not missed."""

    def look() -> int:
        return sum(hash(entry) for root in roots for entry in _entries(root))

    seen = None
    while not stop.is_set():
        started = time.monotonic()
        state = look()
        pause = max(_QUIET_SECONDS, (time.monotonic() - started) / _BUSY_SHARE)
        if state != seen:
            while seen is not None and time.monotonic() - started < _LONGEST_WAIT and not stop.wait(_QUIET_SECONDS):
                if state == (state := look()):
                    break
            seen = state
            yield
        stop.wait(pause)


def _entries(root: str) -> Iterator[tuple[object, ...]]:
    """Each file under a root, with all that shows a change to it."""
    with suppress(OSError):
        if not os.path.isdir(root):  # noqa: PTH112
            yield _stamp(root, os.lstat(root))
            return
        entries = {entry.name: entry for entry in os.scandir(root)}
        for entry in map(entries.__getitem__, visible(entries)):
            with suppress(OSError):
                if entry.is_dir(follow_symlinks=False):
                    yield from _entries(entry.path)
                else:
                    yield _stamp(entry.path, entry.stat(follow_symlinks=False))


def _stamp(path: str, status: os.stat_result) -> tuple[object, ...]:
    return path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
