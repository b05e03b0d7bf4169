"""Limiting work to some of the machine's cores."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psutil


def usable_cores() -> int:
    """The number of physical cores, or fewer where CPU affinity or OMP_NUM_THREADS sets a limit."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(allowed, int(wanted) if wanted.isdecimal() else psutil.cpu_count(logical=False) or allowed))


@contextmanager
def limit_cores(cores: int | None) -> Iterator[None]:
    """Limits this process's threads, and those of any process that it starts meanwhile."""
    with ExitStack() as undo:
        if cores:
            import torch

            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(min(cores, torch.get_num_threads()))
            undo.callback(_set_thread_count, os.environ.get("OMP_NUM_THREADS"))
            _set_thread_count(str(torch.get_num_threads()))
            if hasattr(os, "sched_setaffinity"):
                undo.callback(_set_affinity, allowed := os.sched_getaffinity(0))
                _set_affinity(set(sorted(allowed)[:cores]))
        yield


def _set_thread_count(count: str | None) -> None:
    os.environ.pop("OMP_NUM_THREADS", None)
    os.environ.update({"OMP_NUM_THREADS": count} if count else {})


def _set_affinity(cores: set[int]) -> None:
    for thread in psutil.Process().threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, cores)
