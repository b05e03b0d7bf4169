"""Time and memory of a command, with every process that it starts."""

import os
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

URL = "http://127.0.0.1:8799"


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: list[float]
    """Resident memory, sampled twice a second."""

    def __str__(self) -> str:
        count = len(self.megabytes)
        quarters = [max(self.megabytes[n * count // 4 : (n + 1) * count // 4], default=0) for n in range(4)]
        return (
            f"{self.seconds:.1f} s, peak {max(quarters):.0f} MB (by quarter: {', '.join(f'{q:.0f}' for q in quarters)})"
        )


def cost_of(*command: object) -> Cost:
    started, samples = time.perf_counter(), []
    with psutil.Popen(list(map(str, command))) as process:
        while True:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                samples.append(sum(member.memory_info().rss for member in family) / 1e6)
            with suppress(psutil.TimeoutExpired):
                if status := process.wait(0.5):
                    raise subprocess.CalledProcessError(status, process.args)
                return Cost(time.perf_counter() - started, samples)


def processor_time() -> float:
    """Of this process and of its children that have ended. Other work on the machine hardly moves it."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def median_ms[Input](
    call: Callable[[Input], object], inputs: Iterable[Input], clock: Callable[[], float] = time.perf_counter
) -> float:
    times = []
    for each in inputs:
        started = clock()
        call(each)
        times.append(1000 * (clock() - started))
    return round(statistics.median(times), 1)


def cost_of_seecite(*arguments: object) -> Cost:
    return cost_of(sys.executable, "-m", "seecite", *arguments)


if __name__ == "__main__":
    print(cost_of(*sys.argv[1:]))


@contextmanager
def served(library: str, uploads: Path) -> Iterator[psutil.Process]:
    """`seecite serve`, once it answers at `URL`."""
    options = ["--port", URL.rpartition(":")[2], "--library", library, "--uploads", str(uploads)]
    with psutil.Popen([sys.executable, "-m", "seecite", "serve", *options]) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"{URL}/health"):
                    break
                time.sleep(0.5)
            yield server
        finally:
            server.terminate()
