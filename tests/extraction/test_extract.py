import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

from seecite.agent.agent import Agent
from seecite.core.errors import ModelError, UsageError
from tests.answers import answer_of, not_found, passage_of
from tests.cli.test_cli import seecite  # noqa: F401
from tests.doubles import ScriptedModel
from tests.serving import serving


@pytest.fixture
def asked(monkeypatch, library, folder):
    """Two forms, read by an agent that takes what follows a field's name. Lists each file and field that it reads."""
    (folder / "a.txt").write_text("code: 007\n\ntotal: =1+1")
    (folder / "b.txt").write_text("total: #N/A\n\nThe code is on the back.")
    library.add(folder)
    library.model, calls = lambda *named: ScriptedModel(), []

    def field(agent, name, description, tools):
        (file,) = tools.files()
        calls.append((file.title, name))
        if description == file.title:
            raise ModelError("The server went away.")
        text, source = Path(file.path).read_text(), tools.read.first_item(file.path).source
        if lines := [line for line in text.splitlines() if line.startswith(f"{name}: ")]:
            return answer_of(lines[0].partition(": ")[2], source, lines[0])
        return passage_of(text, source) if name in text else not_found()

    monkeypatch.setattr(Agent, "field", field)
    return calls


def texts(rows):
    return [[cell.text if cell.answered else cell.outcome for cell in cells.values()] for _, cells in rows]


def test_only_what_is_new_is_worked_out(library, folder, asked):
    seen = []
    first = texts(library.extract(["code", "total"], on_progress=seen.append))
    assert first == texts(library.extract(["code", "total"])) == [["007", "=1+1"], ["passage", "#N/A"]]
    assert ([at.done for at in seen], len(asked)) == ([0, 0.5, 1, 1.5], 4)
    (folder / "b.txt").write_text("total: 9")
    library.add(folder)
    assert texts(library.extract(["total", "due"])) == [["=1+1", "not_found"], ["9", "not_found"]]
    assert asked[4:] == [("a", "due"), ("b", "total"), ("b", "due")]
    assert len(list(library.extract(["total"], "a.txt", resume=False))) == 1 and len(asked) == 8


def test_a_run_resumes_at_the_cell_that_failed(library, asked):
    for _ in range(2):
        with pytest.raises(ModelError):
            list(library.extract({"code": "", "total": "b"}))
    assert asked[3:] == [("b", "total")] * 2


def test_a_changed_file_gives_no_old_value_and_a_removed_one_leaves_no_text(library, folder, asked):
    list(library.extract(["code"]))
    (folder / "a.txt").write_text("code: 8")
    (_, cells), _ = library.extract(["code"])
    assert not cells["code"].answered and "changed" in cells["code"].caveats[0]
    library.remove(folder / "a.txt")
    (left,) = Path(library.location, "extracted-cells").iterdir()
    assert "code: 007" not in left.read_text()


@pytest.mark.parametrize("fields", [[], [" "], {"a": "long" * 200}, [str(number) for number in range(51)]])
def test_wrong_fields_are_refused_at_the_call(library, fields):
    with pytest.raises(UsageError):
        library.extract(fields)


def test_the_command_writes_text_as_text(seecite, library, asked, server):  # noqa: F811
    options = "--library", library.location, "--base-url", server.url, "--csv", "t.csv", "--xlsx", "t.xlsx"
    status, out, _ = seecite("extract", "code", "total=the sum", *options)
    assert (status, "007" in out, "on the back" in out) == (0, True, False)
    header, a, b = csv.reader(io.StringIO(Path("t.csv").read_text("utf-8-sig")))
    assert header == ["file", "code", "total", "code (source)", "total (source)", "caveats"]
    assert (a[1:4], b[1], b[3]) == (["007", "'=1+1", "lines 1-3: “code: 007”"], "", "")
    cells = [cell for row in openpyxl.load_workbook("t.xlsx").active["B2:C3"] for cell in row]
    assert [cell.value for cell in cells] == ["007", "=1+1", None, "#N/A"]
    assert {cell.data_type for cell in cells if cell.value} == {"s"}


def test_http_streams_rows_and_then_gives_the_download(library, asked, tmp_path):
    with serving(library, tmp_path / "uploads") as site:
        request = {"fields": ["code"]}
        with site.open("/api/extract", request, Accept="text/event-stream") as response:
            events = [event.split("\n") for event in response.read().decode().strip().split("\n\n")]
        assert [name[7:] for name, _ in events] == ["progress", "row", "progress", "row", "done"]
        a, b = (json.loads(data[6:]) for _, data in events[1::2])
        assert (a["fields"]["code"]["value"], b["fields"]["code"]["value"]) == ("007", "")
        assert site.json("/api/extract", request | {"within": [a["document"]]}) == [a]
        with site.open("/api/extract", request | {"format": "xlsx"}) as response:
            assert openpyxl.load_workbook(io.BytesIO(response.read())).active["B2"].value == "007"
        assert len(asked) == 2
        assert site.status("/api/extract", {"fields": []}, Accept="text/event-stream") == 400
        assert site.status("/api/extract", request | {"within": [a["path"]]}) == 404
