"""Each tool's processor time through Python, HTTP and MCP, warm, and as a fresh command.

Usage: tools.py LIBRARY QUESTIONS.jsonl

The server runs in this process, so its figures include the client's share.
"""

import json
import random
import socket
import subprocess
import sys
import tempfile
import threading
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from anyio.from_thread import start_blocking_portal
from mcp import Client
from measure import median_ms, processor_time

from seecite import Library
from seecite.index.storage.rows import file_id
from seecite.serve.app import create_app

Arguments = dict[str, Any]
CALLS = 12


def calls_for(library: Library, questions: str) -> dict[str, list[Arguments]]:
    rng = random.Random(0)
    queries = rng.sample(
        [json.loads(line)["question"] for line in Path(questions).read_text("utf-8").splitlines()], CALLS
    )
    paths = [{"path": file.path} for file in rng.choices(library.files(), k=CALLS)]
    passages = [hit.text.split() for query in queries for hit in library.search(query)[:1]]
    calls: dict[str, list[Arguments]] = {
        "search": [{"query": query} for query in queries],
        "files": [{}] * 3,
        "outline": paths,
        "read": paths,
        "find": [{"text": " ".join(words[len(words) // 2 :][:3])} for words in passages if words],
        "tables": [{}] * 3,
        "query": [{"sql": f'SELECT count(*) FROM "{table.name}"'} for table in library.tables()[:CALLS]],
    }
    return {tool: inputs for tool, inputs in calls.items() if inputs}


def served(library: Library) -> str:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(create_app(library, Path(tempfile.mkdtemp())), log_level="error"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def by_id(arguments: Arguments) -> Arguments:
    return {"document": file_id(arguments["path"])} if "path" in arguments else arguments


def main(location: str, questions: str) -> None:
    library = Library(location)
    address = served(library)

    def over_http(tool: str, arguments: Arguments) -> None:
        body, headers = json.dumps(by_id(arguments)).encode(), {"Content-Type": "application/json"}
        urllib.request.urlopen(urllib.request.Request(f"{address}/api/{tool}", body, headers)).read()

    def over_mcp(tool: str, arguments: Arguments) -> None:
        assert not portal.call(client.call_tool, tool, by_id(arguments)).is_error

    def as_command(tool: str, arguments: Arguments) -> None:
        command = [sys.executable, "-m", "seecite", tool, "--library", location, "--", *arguments.values()]
        subprocess.run(command, capture_output=True, check=True)

    warm: dict[str, Callable[[str, Arguments], object]] = {
        "Python": lambda tool, arguments: getattr(library, tool)(**arguments),
        "HTTP": over_http,
        "MCP": over_mcp,
    }
    print(f"{len(library.files())} files, {library.scope().catalogue.item_count} items; milliseconds")
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(f"{address}/mcp")) as client:
        for tool, inputs in calls_for(library, questions).items():
            times = {way: median_ms(partial(call, tool), inputs, processor_time) for way, call in warm.items()}
            print(
                tool, times | {"command": median_ms(partial(as_command, tool), inputs[:1], processor_time)}, flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
