"""Times the reading tools beside a search, warm, through Python and HTTP.

Usage: tools.py LIBRARY QUESTIONS.jsonl
"""

import json
import random
import socket
import statistics
import sys
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import uvicorn

from seecite import Library
from seecite.index.storage.rows import file_id
from seecite.serve.app import create_app


def median_ms(call: Callable[[dict[str, Any]], object], inputs: Sequence[dict[str, Any]]) -> float:
    call(inputs[0])
    times = []
    for arguments in inputs:
        started = time.perf_counter()
        call(arguments)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def main(location: str, questions: str) -> None:
    library, rng = Library(location), random.Random(0)
    queries = rng.sample([json.loads(line)["question"] for line in Path(questions).read_text("utf-8").splitlines()], 20)
    paths = [{"path": file.path} for file in rng.choices(library.files(), k=20)]
    passages = [hit.text.split() for query in queries for hit in library.search(query)[:1]]
    calls: dict[str, list[dict[str, Any]]] = {
        "search": [{"query": query} for query in queries],
        "files": [{}] * 20,
        "outline": paths,
        "read": paths,
        "find": [{"text": " ".join(words[len(words) // 2 :][:3])} for words in passages if words],
        "tables": [{}] * 20,
    }
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(create_app(library, Path(tempfile.mkdtemp())), log_level="error"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()

    def post(tool: str, arguments: dict[str, Any]) -> bytes:
        body = {"document": file_id(arguments["path"])} if "path" in arguments else arguments
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/api/{tool}"
        request = urllib.request.Request(address, json.dumps(body).encode(), {"Content-Type": "application/json"})
        return bytes(urllib.request.urlopen(request).read())

    print(f"{len(library.files())} files, {library.scope().catalogue.item_count} items")
    for tool, inputs in calls.items():
        direct = median_ms(lambda arguments, tool=tool: getattr(library, tool)(**arguments), inputs)
        served = median_ms(lambda arguments, tool=tool: post(tool, arguments), inputs)
        print(f"{tool}: {direct:.0f} ms in Python, {served:.0f} ms over HTTP")


if __name__ == "__main__":
    main(*sys.argv[1:])
