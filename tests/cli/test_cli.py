import base64
import csv
import io
import json
import re
import shlex
import subprocess
import sys
import webbrowser
from pathlib import Path
from urllib.request import url2pathname

import numpy as np
import pytest
import uvicorn
from bs4 import BeautifulSoup
from PIL import Image

from seecite.cli.app import main
from tests.conftest import EXAMPLES
from tests.doubles import SUPPORTED, completion, draft, refusal
from tests.files import write_pdf
from tests.serving import QUESTION


@pytest.fixture
def seecite(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["seecite", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def expert(server, folder):
    write_pdf(folder / "lease.pdf", "Cover", "The rent is <b>40</b> euros.")
    reading = {"evidence": [{"source": 1, "finding": "40 euros", "quote": "The rent is <b>40</b> euros"}]}
    replies = {"bind": {"need": "the rent"}, "read": reading, "answer": draft("40 euros"), "verify": SUPPORTED}
    server.responses = [lambda body: completion(json.dumps(replies[body["response_format"]["json_schema"]["name"]]))]
    server.replies = replies
    return "--from", folder, "--base-url", server.url


def test_ask_from_prints_answer_file_page_and_quote(seecite, expert):
    status, out, err = seecite("ask", "What is the rent?", *expert)
    assert status == 0
    assert out.startswith("40 euros\n")
    assert f"[1] {Path('files/lease.pdf')}, page 2\n    “The rent is <b>40</b> euros.”" in out
    assert re.search(r"1 added.*Search 1: What is the rent\? → best of 2: lease.pdf, page 2.*Read what", err, re.S)


def test_the_commands_in_the_readme_run(seecite, expert, server, folder, monkeypatch):
    started, readme = [], (EXAMPLES.parent / "README.md").read_text("utf-8")
    monkeypatch.setattr(uvicorn.Server, "run", lambda web, sockets: started.append(sockets[0].close()))
    # The reader's files, model server and port are stood in for. `scripts/try-wheel` runs the web app for real.
    monkeypatch.setenv("SEECITE_BASE_URL", server.url)
    own = {"~/papers": folder, "http://localhost:11434/v1": server.url}
    own |= dict.fromkeys(["Which region lost most customers?", "…"], "What is the rent?")
    printed = []
    for line in re.findall(r"^seecite (.*)", "".join(re.findall(r"```sh\n(.*?)```", readme, re.S)), re.M):
        words = [own.get(word, word) for word in shlex.split(line, comments=True)]
        status, out, _ = seecite(*words, *["--port", 0] * (words[0] == "serve"))
        printed.append((status, out.partition("\n")[0]))
    assert (printed, len(started)) == ([(0, "40 euros"), (0, "40 euros"), (0, "")], 1)


def test_json_has_the_python_objects_fields(seecite, expert):
    answer = json.loads(seecite("ask", "What is the rent?", *expert, "--json")[1])
    assert set(answer) >= {"answered", "text", "explanation", "guess", "citations", "closest", "usage", "trace"}
    assert (answer["outcome"], answer["caveats"]) == ("answer", [])
    assert set(answer["citations"][0]["source"]) >= {"path", "page", "box", "start", "end", "lines", "heading"}
    assert set(json.loads(seecite("search", "rent", "--json")[1])[0]) >= {"source", "text", "score"}


def test_open_marks_the_cited_region(seecite, expert, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    box = json.loads(seecite("ask", "What is the rent?", *expert, "--open", "--json")[1])["citations"][0]["source"][
        "box"
    ]
    file = Path(url2pathname(opened[0].removeprefix("file://")))
    page = file.read_text("utf-8")
    file.unlink()
    assert "&lt;b&gt;40" in page
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', page)[1])))).astype(int)
    rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 2] > 40)
    height, width, _ = pixels.shape
    assert (columns.min() / width, rows.min() / height, columns.max() / width, rows.max() / height) == pytest.approx(
        box, abs=0.015
    )


def test_the_report_is_one_page_with_graph_evidence_and_budget(seecite, expert, server, tmp_path):
    server.replies["read"]["evidence"][0] |= {"finding": "<script>alert(1)</script>", "priority": 3}
    assert seecite("ask", "What is the <i>rent</i>?", *expert, "--report", "out.html")[0] == 0
    page = BeautifulSoup((tmp_path / "out.html").read_text("utf-8"), "lxml")
    assert page.h1.text == "What is the <i>rent</i>?"
    assert (len(page.select("svg rect")), len(page.select("svg path")), page.select("script, link, i")) == (3, 2, [])
    node = page.select_one("#node-1")
    assert "<script>alert(1)" in node.text
    assert "No relevant information: lease.pdf, page 1" in node.text
    assert "100% of the budget" in node.text
    assert {image["src"][:15] for image in page.select("img")} == {"data:image/jpeg"}


def test_each_file_gets_a_row_and_the_csv_holds_no_formula(seecite, expert, server, folder, tmp_path):
    write_pdf(folder / "other.pdf", "No rent is named here.")
    server.replies["answer"] = draft("=40 euros")
    status, out, _ = seecite("ask", "What is the rent?", *expert, "--each", "--csv", "out.csv")
    assert status == 0
    assert re.search(r"lease.pdf +=40 euros +page 2: “The rent.*other.pdf +no direct answer", out, re.S)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(Path(row["file"]).name, row["answer"], row["places"]) for row in csv.DictReader(file)]
    assert rows == [("lease.pdf", "'=40 euros", "page 2"), ("other.pdf", "", "")]


def test_map_lists_the_units(seecite, expert, server, folder):
    server.replies["label"] = {"units": [{"title": "A lease", "description": "Rent and terms."}]}
    seecite("index", folder)
    assert "(no title yet)" in seecite("map", "--no-describe")[1]
    assert "1. A lease  2 items in 1 file\n    Rent and terms." in seecite("map", "--base-url", server.url)[1]


def test_an_abstention_exits_0_and_shows_the_closest_sources(seecite, expert, server):
    server.replies["read"] = {"evidence": []}
    status, out, _ = seecite("ask", "Who set the rent?", *expert)
    assert status == 0
    assert re.match(r"Not in these files.*Closest sources:.*lease.pdf, page 2", out, re.S)


def test_index_status_and_remove(seecite, folder):
    (folder / "a.txt").write_text("walrus")
    (folder / "bad.pdf").write_text("no")
    status, out, _ = seecite("index", folder)
    assert (status, "1 added, 1 failed" in out, "bad.pdf: it is damaged" in out) == (1, True, True)
    assert "bad.pdf: it is damaged" in seecite("status")[1]
    assert seecite("remove", folder / "a.txt")[0] == 0
    assert json.loads(seecite("status", "--json")[1])["files"] == 0


def test_documents_cannot_steer_the_terminal(seecite, folder):
    (folder / "[red]a.txt").write_text(
        "A walrus wrote \x1b[2J and [bold]this[/] :smile: on the wall of the old harbour."
    )
    seecite("index", folder)
    out = seecite("search", "walrus")[1]
    assert "\x1b" not in out
    assert "[red]a.txt" in out
    assert "[bold]this[/] :smile:" in out


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["ask", "  "], 2, "question is empty"),
        (["ask", "x" * 5000], 2, "over the limit"),
        (["ask", "Why?", "--strategy", "best"], 2, "Choose from full"),
        (["ask", "Why?"], 1, "no library at"),
        (["search", "why", "--library", "elsewhere"], 1, "seecite index"),
        (["index", "nowhere"], 1, "no file or folder at nowhere"),
        (["ask", "Why?", "--from", "nowhere"], 1, "no file or folder at nowhere"),
        (["ask", "Why?", "--image", "none.jpg"], 1, "no picture at none.jpg"),
        (["eval", "nowhere"], 1, "not a dataset"),
        (["ask", "Why?", "--report", "nowhere/a.html"], 2, "Cannot write to"),
        (["serve", "--host", "0.0.0.0"], 2, "needs a token"),
        (["ask", "Why?", "--csv", "a.csv"], 2, "Add --each"),
        (["search", "why", "--kind", "film"], 2, "Choose from pdf"),
    ],
)
def test_a_mistake_gets_one_line(seecite, tmp_path, arguments, status, cause):
    code, out, err = seecite(*arguments)
    assert (code, out, err.count("\n")) == (status, "", 1)
    assert cause in err
    assert list(tmp_path.iterdir()) == []


def test_a_model_that_cannot_be_had_gets_one_line(seecite, report, server, tmp_path):
    server.responses = [refusal(404, "The model `big` does not exist")]
    for options, cause in [
        (["--model", "not a/valid/name"], "Unknown model"),
        (["--model", tmp_path], "Could not load"),
        (["--model", "big", "--base-url", server.url], "has no model 'big'"),
    ]:
        status, out, err = seecite("ask", "Why?", "--library", report.location, *options)
        said = [line for line in err.splitlines() if not line.startswith("Search 1")]
        assert (status, out, len(said), cause in err) == (1, "", 1, True)


def test_eval_prints_conditions_side_by_side(seecite, server):
    server.responses = [completion("Ferry Terminal")]
    status, out, _ = seecite(
        "eval", EXAMPLES, "--sample", 4, "--strategy", "text", "--strategy", "vanilla", "--base-url", server.url
    )
    assert status == 0
    assert re.search(r"Before abstention, %\s+text\s+vanilla", out)
    assert re.search(r"model calls\s+1.0 \(1.0–1.0\) n=4", out)


def test_ask_and_search_can_use_a_running_server(seecite, site, tmp_path):
    status, out, err = seecite("ask", QUESTION, "--server", site.url, "--within", "*.pdf", "--report", "out.html")
    assert (status, out.split("\n")[0], "best of 2" in err) == (0, "120", True)
    assert "We added 120" in (tmp_path / "out.html").read_text("utf-8")
    here, there = (
        seecite("search", "bikes", "--json", *where)[1]
        for where in (["--library", site.library.location], ["--server", site.url])
    )
    assert here == there
    assert seecite("search", "bikes", "--server", site.url, "--kind", "film")[0] == 2


def test_help_imports_nothing_heavy():
    code = "import sys, seecite.cli.app; print({'torch', 'lancedb', 'numpy', 'openai'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
