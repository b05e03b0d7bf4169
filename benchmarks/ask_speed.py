"""The time of a question, fresh and warm, in one or more installs, by turns.

    python benchmarks/ask_speed.py QUESTIONS PYTHON=LIBRARY...

QUESTIONS is a dataset's file, of which the first few are asked. Each PYTHON has its own seecite and its own library.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

FRESH, WARM = 3, 8
IN_ONE_PROCESS = """
import sys, time, seecite
library, (first, *questions) = seecite.Library(sys.argv[1]), sys.argv[2:]
library.ask(first)
for question in questions:
    started = time.perf_counter()
    library.ask(question)
    print(time.perf_counter() - started)
"""


def main(file: str, *installs: str) -> None:
    questions = [json.loads(line)["question"] for line in Path(file).read_text("utf-8").splitlines()]
    pairs = [tuple(install.split("=", 1)) for install in installs]
    fresh: dict[str, list[float]] = {python: [] for python, _ in pairs}
    for question in questions[:FRESH]:
        for python, library in pairs:
            started = time.perf_counter()
            subprocess.run(
                [python, "-m", "seecite", "ask", question, "--library", library], check=True, capture_output=True
            )
            fresh[python].append(time.perf_counter() - started)
    for python, library in pairs:
        command = [python, "-c", IN_ONE_PROCESS, library, *questions[: WARM + 1]]
        warm = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split())
        print(f"{python}: fresh {statistics.median(fresh[python]):.1f} s, warm {statistics.median(warm):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
