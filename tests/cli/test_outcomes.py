import csv
import io
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from seecite import Library, Source
from tests.answers import answer_of, not_found, passage_of
from tests.cli.test_cli import seecite  # noqa: F401

STEPS = "1. Plug it in.\n2. Charge <it>."


@pytest.fixture
def ask(seecite, report, monkeypatch):  # noqa: F811
    def run(reply, *options):
        monkeypatch.setattr(Library, "ask", lambda *arguments, **request: reply)
        status, out, _ = seecite("ask", "Why?", "--library", report.location, *options)
        assert status == 0
        return out

    return run


@pytest.fixture
def page(report):
    return Source(report.files()[0].path, 2)


def test_a_passage_is_shown_once_under_its_heading_and_is_not_called_an_answer(ask, page):
    passage = passage_of(STEPS, page, "Charge", heading="Power", caveats=["One was skipped."])
    assert ask(passage, "--report", "r.html") == (
        f"No direct answer, but this passage may hold it:\n\nPower\n{STEPS}\n\n[1] {page.path}, page 2\n"
        "\nNote: One was skipped.\n"
    )
    report = BeautifulSoup(Path("r.html").read_text("utf-8"), "html.parser")
    shown = [report.select_one(part).text for part in (".passage p", "mark", ".caveat")]
    assert shown == [STEPS, "Charge", "Note: One was skipped."] and not report.select(".answer")


def test_a_long_answer_keeps_its_lines_and_its_working(ask, page):
    answer = answer_of("2 files:\n- a [1]\n- b [1]", page, "a and b", explanation="SELECT name\nFROM files")
    assert ask(answer).startswith("2 files:\n- a [1]\n- b [1]\n\nSELECT name\nFROM files\n\n[1] ")
    assert ask(not_found(caveats=["It is empty."])) == "Not in these files.\n\nNote: It is empty.\n"


def test_in_a_table_a_passage_is_neither_an_answer_nor_absent(ask, page):
    out = ask(passage_of(STEPS, page, caveats=["Take care."]), "--each", "--csv", "t.csv")
    assert "may hold it" in out and "not in this file" not in out and "and 1 more: Take care." in out
    row = next(csv.DictReader(io.StringIO(Path("t.csv").read_text("utf-8-sig"))))
    assert [row[name] for name in ("answered", "answer", "outcome", "passage")] == [
        "no",
        "",
        "passage",
        f"page 2\n{STEPS}",
    ]
