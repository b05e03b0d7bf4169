"""Each feature's time on some files: by a fresh command, and then by a call in a process that has made one before.

python benchmarks/features.py QUESTION PATH...
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from seecite import Library


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(question: str, path: str, work: Path) -> None:
    def command(*arguments: str) -> Callable[[], object]:
        line = [sys.executable, "-m", "seecite", *arguments, "--library", work / "by-command"]
        return lambda: subprocess.run(line, capture_output=True, check=True)

    library = Library(work / "by-call")
    features = {
        "index": (command("index", path), lambda: library.add(path)),
        "index again": (command("index", path), lambda: library.add(path)),
        "status": (command("status"), library.status),
        "search": (command("search", question), lambda: library.search(question)),
        "map": (command("map", "--no-describe"), lambda: library.map(describe=False)),
        "ask": (command("ask", question), lambda: library.ask(question)),
        "remove": (command("remove", path), lambda: library.remove(path)),
    }
    for name, (by_command, by_call) in features.items():
        print(f"{Path(path).name}, {name}: {seconds(by_command):.1f} s; {seconds(by_call):.2f} s", flush=True)


def main(question: str, *paths: str) -> None:
    with tempfile.TemporaryDirectory() as work:
        warm = Library(Path(work, "warm"))
        warm.add(Path(__file__).parents[1] / "examples" / "corpus")
        warm.ask("Which station was the busiest?")
        for number, path in enumerate(paths):
            measure(question, path, Path(work, str(number)))


if __name__ == "__main__":
    main(*sys.argv[1:])
