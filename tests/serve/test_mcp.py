import asyncio
import base64
import io
import json
import sys

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

from seecite.serve.mcp_tools import create_server
from tests.files import lettered, write_video
from tests.serving import QUESTION, expert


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
        async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:
            return (await client.list_tools()).tools, await client.call_tool("map", {})

    tools, topics = asyncio.run(session())
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
        ["search", "files", "outline", "read", "find", "tables", "query", "view", "map", "ask"], True
    )
    assert json.loads(topics.content[0].text)["topics"][0]["items"] == 4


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
