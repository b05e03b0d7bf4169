"""A newcomer's first steps with an installed seecite, with the network shut after `download`. See scripts/try-wheel."""

import asyncio
import json
import os
import select
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

from mcp import Client, StdioServerParameters
from servers import free_ports, running

import seecite

COMMAND = str(Path(sys.executable).with_name("seecite"))
QUESTION = "Which station was the busiest?"


def run(*arguments):
    return subprocess.run([COMMAND, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def index_and_ask():
    assert "4 added" in run("index", "corpus")
    assert run("ask", QUESTION).startswith("Ferry Terminal\n")


def serve():
    (port,) = free_ports(1)

    def fetch(route, body=None):
        request = urllib.request.Request(f"http://127.0.0.1:{port}{route}", body, {"Content-Type": "application/json"})
        return urllib.request.urlopen(request, timeout=300).read()

    with running([COMMAND, "serve", "--port", port], Path("serve.log"), lambda: fetch("/health")):
        assert b"<title>seecite" in fetch("/") and b"export" in fetch("/js/reader/reader.js")
        assert json.loads(fetch("/api/ask", json.dumps({"question": QUESTION}).encode()))["text"] == "Ferry Terminal"


async def use_mcp():
    async with Client(StdioServerParameters(command=COMMAND, args=["mcp"], env=dict(os.environ))) as client:
        hits = json.loads((await client.call_tool("search", {"query": QUESTION})).content[0].text)["hits"]
        assert hits[0]["source"]["path"].endswith("annual-report.pdf")


def main():
    assert Path(seecite.__file__).is_relative_to(sys.prefix)
    os.environ["SEECITE_MODEL"] = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
    run("download")
    with socket.create_server(("127.0.0.1", 0)) as outside:
        address = f"http://127.0.0.1:{outside.getsockname()[1]}"
        os.environ |= dict.fromkeys(["HF_ENDPOINT", "http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"], address)
        os.environ |= {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        index_and_ask()
        serve()
        asyncio.run(use_mcp())
        assert not select.select([outside], [], [], 0)[0], "something tried to reach the network"
    print("The installed seecite indexes, answers, serves and speaks MCP, with no network.")


if __name__ == "__main__":
    main()
