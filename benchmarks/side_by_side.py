"""seecite and LlamaIndex on one folder, each in processes of its own.

python benchmarks/side_by_side.py FOLDER WORK [QUESTIONS.jsonl]

Without questions, the queries are the first words of passages drawn from the folder.
"""

import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import cost_of_seecite, median_ms, processor_time

from seecite import Library

QUERIES = 60
INDEX = """
import sys
from seecite import Library
Library(sys.argv[1]).add(sys.argv[2], on_progress=lambda at: at.path or print(at.stage, flush=True))
"""
STAGES = {"words": "keywords searchable", "vectors": "text vectors in", "pictures": "OCR and pictures in"}


def indexing_times(folder: str, location: Path) -> dict[str, float]:
    """From the start of the process until each stage is committed."""
    shutil.rmtree(location, ignore_errors=True)
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", INDEX, location, folder], stdout=subprocess.PIPE, text=True) as run:
        times = {STAGES[line.strip()]: time.perf_counter() - started for line in run.stdout}
    assert run.returncode == 0
    return times | {"index ended": time.perf_counter() - started}


def queries_for(library: Library, questions: str | None) -> list[str]:
    if questions:
        every = [json.loads(line)["question"] for line in Path(questions).read_text().splitlines()]
    else:
        scope = library.scope()
        every = [" ".join(item.text.split()[:12]) for item in scope.items(scope.catalogue.item_ids[:5000]) if item.text]
    return random.Random(0).sample(every, min(QUERIES, len(every)))


def main(folder: str, work: str, questions: str | None = None) -> None:
    location, queries_file = Path(work, "library"), Path(work, "queries.json")
    started = processor_time()
    times = indexing_times(folder, location)
    used = processor_time() - started
    times["index again"] = cost_of_seecite("index", folder, "--library", location).seconds
    times["status"] = cost_of_seecite("status", "--library", location).seconds
    times["--help"] = cost_of_seecite("--help").seconds
    queries = queries_for(library := Library(location), questions)
    library.search("warming up")
    searches = [median_ms(library.search, queries, clock) for clock in (time.perf_counter, processor_time)]
    print(times, searches, flush=True)

    queries_file.write_text(json.dumps(queries))
    command = [sys.executable, Path(__file__).with_name("peer.py"), folder, queries_file]
    peer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
    elapsed, used_by_peer = peer["indexing"]
    print(f"The peer indexed in {elapsed:.1f} s.")
    for name, seconds in times.items():
        print(f"{name}: {seconds:.1f} s, {seconds / elapsed:.3f} of that")
    print(f"Processor time to index: {used:.0f} s; the peer's, {used_by_peer:.0f} s")
    for clock, ours, theirs in zip(("clock", "processor"), searches, zip(*peer["searches"], strict=True), strict=True):
        print(f"Median search by the {clock}: {ours:.0f} ms; the peer's, {1000 * statistics.median(theirs):.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
