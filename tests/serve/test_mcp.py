import asyncio
import base64
import io
import json
import os
import sys
import threading

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from PIL import Image

from seecite import Source
from seecite.agent.agent import Agent
from seecite.agent.trace import Notice
from seecite.serve.mcp import asking
from seecite.serve.mcp.server import create_server
from tests.answers import answer_of, not_found, passage_of
from tests.files import lettered, write_video
from tests.serving import QUESTION, expert, serving, until


@pytest.fixture
def call(report):
    report.model = lambda *named: expert()

    async def once(tool, arguments):
        async with Client(create_server(report)) as client:
            return await client.call_tool(tool, arguments)

    return lambda tool, **arguments: asyncio.run(once(tool, arguments))


def best_source(call, query):
    return json.loads(call("search", query=query).content[0].text)["hits"][0]["source"]


def sizes(result):
    return [Image.open(io.BytesIO(base64.b64decode(part.data))).size for part in result.content if part.type == "image"]


def test_the_command_offers_read_only_tools(report):
    async def session():
        arguments = ["-m", "seecite", "mcp", "--library", report.location]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:
            return (await client.list_tools()).tools, await client.call_tool("map", {})

    tools, topics = asyncio.run(session())
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
        ["search", "files", "outline", "read", "find", "tables", "query", "view", "map", "status", "ask", "extract"],
        True,
    )
    (topic,) = json.loads(topics.content[0].text)["topics"]
    assert topic["items"] == 4 and topic["title"]


def test_a_hit_can_be_viewed_whole_and_zoomed_within_a_budget(call):
    source = best_source(call, "punctures")
    whole = call("view", document=source["document"], page=source["page"], pixels=200_000)
    strip = call("view", document=source["document"], page=source["page"], pixels=200_000, box=[0, 0.1, 1, 0.3])
    assert "Punctures" in whole.content[0].text
    ((width, height),), ((strip_width, strip_height),) = sizes(whole), sizes(strip)
    assert 150_000 < width * height <= 200_000 >= strip_width * strip_height
    assert strip_width > 2 * width


def test_text_is_viewed_by_line_and_video_as_timed_frames(call, report, folder):
    notes = best_source(call, "Lighthouse")
    assert "it has no pages" in call("view", document=notes["document"], page=1).content[0].text
    assert not call("view", document=notes["document"]).is_error
    assert "Lighthouse" in call("view", document=notes["document"], line=notes["lines"][0]).content[0].text
    report.add(write_video(folder / "a.mp4", [(second, lettered("Zeppelin")) for second in range(5)]))
    frames = call("view", document=best_source(call, "Zeppelin")["document"], start=1, end=3, pixels=300_000)
    assert [part.text for part in frames.content[1::2]] == ["[1.2 s]", "[1.8 s]", "[2.2 s]", "[2.8 s]"]
    assert sum(width * height for width, height in sizes(frames)) <= 300_000


def test_ask_gives_citations_but_no_guess_and_a_path_is_no_id(call, report):
    answer = json.loads(call("ask", question=QUESTION).content[0].text)
    assert (answer["text"], answer["citations"][0]["source"]["page"], "guess" in answer) == ("120", 2, False)
    refused = call("view", document=answer["citations"][0]["source"]["path"], page=1)
    assert refused.is_error and "no document with that id" in refused.content[0].text


def test_an_unknown_argument_is_refused_and_not_ignored(call):
    refused = call("search", query="bikes", type="pdf")
    assert refused.is_error and "no argument 'type'" in refused.content[0].text


def test_a_folder_is_listed_even_if_it_holds_only_folders(call, report, folder):
    (deep := folder / "2025" / "may").mkdir(parents=True)
    (deep / "a.txt").write_text("The walrus is heavy.")
    report.add(folder)
    year = next(
        each for each in json.loads(call("files").content[0].text)["folders"] if each["path"][:-1].endswith("2025")
    )
    assert [each["title"] for each in json.loads(call("files", within=[year["folder"]]).content[0].text)["files"]] == [
        "a"
    ]


def test_a_passage_is_told_from_an_answer_and_fills_no_cell(call, report, monkeypatch):
    source = Source(report.files()[0].path, 2)
    replies = {"a": answer_of("7", source, "It is 7."), "b": passage_of("Perhaps.", source, caveats=["Take care."])}
    monkeypatch.setattr(Agent, "field", lambda agent, name, *rest: replies[name])
    monkeypatch.setattr(asking, "_CELLS_AT_ONCE", 2)
    report.ask = lambda **request: replies["b"]
    told = json.loads(call("ask", question="Why?").content[0].text)
    assert (told["outcome"], told["answered"], told["caveats"]) == ("passage", False, ["Take care."])
    table = json.loads(call("extract", fields=["a", "b"]).content[0].text)
    cited = [{"source": {"page": 2}, "quote": "It is 7."}]
    assert [row["fields"] for row in table["rows"]] == [{"a": {"value": "7", "citations": cited}, "b": None}]
    assert (
        table["note"].endswith("offset=1.") and "offset" not in call("extract", fields=["a"], offset=1).content[0].text
    )


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_over_http_it_needs_the_token_reports_progress_and_stops_when_cancelled(report, tmp_path, monkeypatch, mode):
    monkeypatch.setattr(asking, "_HEARTBEAT_SECONDS", 0.05)
    token, lines, stopped = "a-long-enough-token", [], threading.Event()

    def endless(on_event, **request):
        try:
            until(lambda: on_event(Notice("limit", "Reading on")))
        finally:
            stopped.set()
        return not_found()

    async def session(url):
        heard = asyncio.Event()

        async def on_progress(progress, total, message):
            lines.append((progress, message))
            if {message for _, message in lines} == {"Reading on", "Still working"}:
                heard.set()

        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            asked = asyncio.create_task(client.call_tool("ask", {"question": "Why?"}, progress_callback=on_progress))
            await asyncio.wait_for(heard.wait(), 20)
            asked.cancel()
            assert await asyncio.to_thread(stopped.wait, 20)
            return await client.call_tool("find", {"text": "punctures"})

    report.ask = endless
    with serving(report, tmp_path / "uploads", token) as site:
        assert site.status("/mcp", {}) == 401
        assert "annual-report.pdf" in asyncio.run(session(f"{site.url}/mcp")).content[0].text
    assert [progress for progress, _ in lines[:2]] == [1, 2]
