"""The same tools on the command line, over HTTP and in MCP."""

import asyncio
import json

import pytest
from mcp import Client
from PIL import Image
from typer.testing import CliRunner

from seecite.cli.app import app
from seecite.serve.mcp import results
from seecite.serve.mcp.server import create_server
from tests.serving import serving

TOTAL = "SELECT sum(cost) AS total FROM costs"


@pytest.fixture
def command(office):
    def run(*arguments):
        return (
            CliRunner().invoke(app, [*map(str, arguments), "--library", office.location], catch_exceptions=False).stdout
        )

    return run


@pytest.fixture
def http(office, tmp_path):
    with serving(office, tmp_path / "uploads") as site:
        yield lambda tool, **arguments: site.json(f"/api/{tool}", json.dumps(arguments).encode())


@pytest.fixture
def mcp(office):
    async def once(tool, arguments):
        async with Client(create_server(office)) as client:
            return (await client.call_tool(tool, arguments)).content[0].text

    return lambda tool, **arguments: asyncio.run(once(tool, arguments))


def test_the_commands_show_what_the_tools_give(command, tmp_path):
    assert "Pump manual" in (listed := command("files", "--where", "author=service")) and "costs" not in listed
    assert command("outline", "handbook.md").splitlines()[2] == "    Carrying over  line 10"
    assert command("read", "handbook.md", "--section", "pay") == "## Pay\n\nPay day is the 28th. See annual leave.\n"
    assert "manual.pdf, page 2" in command("find", "PRIME")
    assert "item VARCHAR, cost DECIMAL" in command("tables")
    assert "1099.25" in (total := command("query", TOTAL)) and "costs.csv" in total
    command("query", "SELECT '=1+1' AS formula, -2 AS number", "--csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == '"formula","number"\n"\'=1+1","-2"\n'
    command("view", "manual.pdf", "--page", 2, "--edge", 300, "--out", tmp_path / "page.png")
    assert Image.open(tmp_path / "page.png").height == pytest.approx(300, abs=1)


def test_all_interfaces_give_the_same_fields(command, http, mcp):
    def without_ids(value):
        ids = ("document", "folder")
        return json.loads(json.dumps(value), object_hook=lambda each: {k: v for k, v in each.items() if k not in ids})

    manual = {"document": http("files", kind=["pdf"])[0]["document"]}
    for tool, typed, arguments, field in [
        ("files", [], {}, "files"),
        ("outline", ["manual.pdf"], manual, "sections"),
        ("find", ["roof"], {"text": "roof"}, "hits"),
        ("tables", [], {}, "tables"),
        ("query", [TOTAL], {"sql": TOTAL}, None),
    ]:
        served, told = http(tool, **arguments), json.loads(mcp(tool, **arguments))
        trimmed = results.within_file if tool == "outline" else results.trimmed
        assert trimmed(served) == (told[field] if field else told)
        assert without_ids(served) == json.loads(command(tool, *typed, "--json")) != []
    assert (
        http("read", pages="2", **manual)["text"]
        == mcp("read", pages=2, **manual)
        == command("read", "manual.pdf", "--pages", 2)[:-1]
    )


def test_a_request_names_a_folder_by_id_and_never_by_path(http, mcp, folder):
    money = http("files", kind=["sheet"])[0]["folder"]
    assert [table["name"] for table in http("tables", within=[money])] == ["costs"]
    assert 'no table "parts"' in mcp("query", sql="FROM parts", within=[money])
    for tool, arguments in [("files", {"within": [str(folder)]}), ("read", {"document": str(folder / "manual.pdf")})]:
        assert "no document with that id" in http(tool, **arguments)["error"]["message"]
    assert "error" in http("query", sql=f"FROM read_csv('{folder}/money/costs.csv')")


def test_mcp_marks_a_cut_and_goes_on_from_it(mcp, monkeypatch):
    monkeypatch.setattr(results, "MOST_LISTED", 3)
    first, rest = json.loads(mcp("files")), json.loads(mcp("files", offset=3))
    assert (first["note"], len(rest["files"]), "note" in rest) == ("There are 4 in all. Go on with offset=3.", 1, False)
    monkeypatch.setattr(results, "MOST_CHARACTERS", 10)
    assert json.loads(mcp("files"))["note"].endswith("offset=1.")
    assert mcp("read", document=first["files"][0]["document"]).startswith("# Handbook\n\n<!-- Cut here")
    assert "the file has 3" in mcp("view", document=first["files"][1]["document"], page=9)
