"""Search latency in Python, over HTTP and over MCP, and then 32 clients for two minutes on a busy server.

    python benchmarks/serving.py DATASET LIBRARY

LIBRARY holds the dataset's corpus. It is copied, since the benchmark uploads files.
"""

import asyncio
import json
import shutil
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from statistics import median, quantiles

import psutil
from mcp import Client, StdioServerParameters
from measure import URL, served

from seecite import Library
from seecite.evaluation.dataset import Dataset

CLIENTS, SECONDS = 32, 120
queries = [question.question for question in Dataset.load(sys.argv[1]).questions]


def post(route: str, body: bytes | dict[str, str]) -> None:
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    with urllib.request.urlopen(
        urllib.request.Request(URL + route, content, {"Content-Type": "application/json"})
    ) as reply:
        reply.read()


def seconds(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


async def compare(location: str) -> None:
    """Each query goes through all three in turn, so that they meet the same machine."""
    library, times = Library(location), []
    command = StdioServerParameters(command=sys.executable, args=["-m", "seecite", "mcp", "--library", location])
    async with Client(command) as client:
        for query in queries[:45]:
            started = time.perf_counter()
            assert not (await client.call_tool("search", {"query": query})).is_error
            over_mcp = time.perf_counter() - started
            times.append((seconds(library.search, query), seconds(post, "/api/search", {"query": query}), over_mcp))
    python, http, mcp = (1000 * median(column) for column in zip(*times[5:], strict=True))
    print(f"Median ms: Python {python:.0f}, HTTP {http:.0f} ({http / python:.2f}), MCP {mcp:.0f} ({mcp / python:.2f})")


def load(server: psutil.Process) -> None:
    """Any error ends the benchmark."""
    end, numbers = time.monotonic() + SECONDS, count()

    def repeat(action: Callable[[int], object], pause: float = 0) -> list[float]:
        times = []
        while time.monotonic() < end:
            times.append(seconds(action, next(numbers)))
            time.sleep(pause)
        return times

    memory: list[int] = []
    with ThreadPoolExecutor(CLIENTS + 3) as pool:
        searches = [
            pool.submit(repeat, lambda n: post("/api/search", {"query": queries[n % len(queries)]}))
            for _ in range(CLIENTS)
        ]
        questions = pool.submit(repeat, lambda n: post("/api/ask", {"question": queries[n % len(queries)]}))
        uploads = pool.submit(repeat, lambda n: post(f"/api/documents?name={n}.txt", f"Note number {n}.".encode()), 5)
        pool.submit(repeat, lambda n: memory.append(server.memory_info().rss // 10**6), 1)
    times = [each for client in searches for each in client.result()]
    print(f"{len(times)} searches: median {median(times):.2f} s, 95th percentile {quantiles(times, n=20)[-1]:.2f} s")
    asked = questions.result()
    print(f"{len(asked)} questions, median {median(asked):.1f} s; {len(uploads.result())} uploads; no error")
    print("Peak MB in each sixth:", [max(memory[n * len(memory) // 6 : (n + 1) * len(memory) // 6]) for n in range(6)])


with tempfile.TemporaryDirectory() as folder:
    copy = str(shutil.copytree(sys.argv[2], Path(folder, "library")))
    with served(copy, Path(folder, "uploads")) as server:
        asyncio.run(compare(copy))
        post("/api/ask", {"question": queries[0]})  # Loads the models.
        load(server)
