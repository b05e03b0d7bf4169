"""What is shown when there is no answer, in either profile."""

import pytest

from seecite.agent.outcomes.cutting import LONGEST_PASSAGE, passages_of
from seecite.agent.outcomes.premises import covers, mentions
from seecite.core.blocks import Heading, ListItem, Margin, Paragraph, Row, Table
from seecite.core.rendering import item_of
from seecite.core.source import Source
from tests.doubles import ScriptedModel

SENTENCE = "The pump moves water from the tank to the garden hose. "


def failing(profile):
    return ScriptedModel(*["no relevant information" if profile == "guided" else "{oops"] * 9, profile=profile)


@pytest.fixture
def manual(library, folder):
    steps = "".join(
        f"{n}. Turn valve {n} of the filter housing by a quarter and wait for it to drain.\n" for n in range(1, 13)
    )
    (folder / "pump.md").write_text(
        f"# Storage\n\n{SENTENCE * 3}\n\n# Cleaning the filter\n\nDo this monthly:\n\n{steps}"
    )
    (folder / "rent.md").write_text("The rent is 900 a month.")
    library.add(folder)
    return library


@pytest.mark.parametrize("profile", ["guided", "free"])
def test_where_the_model_fails_the_whole_procedure_is_shown_under_its_heading(manual, profile):
    answer = manual.ask("cleaning the filter housing", model=failing(profile))
    assert (answer.outcome, answer.answered, answer.heading) == ("passage", False, "Cleaning the filter")
    assert answer.text.startswith("Do this monthly:") and "12. Turn valve 12" in answer.text
    assert answer.citations[0].quote == answer.text and answer.closest
    assert {answer.text[slice(*mark)] for mark in answer.marks} == {"filter", "housing"}


@pytest.mark.parametrize("profile", ["guided", "free"])
def test_a_question_on_another_subject_gets_no_passage(manual, profile):
    answer = manual.ask("penguin migration routes", model=failing(profile))
    assert (answer.outcome, answer.citations) == ("not_found", [])


def test_caveats_name_what_was_not_searched(manual, folder):
    (folder / "plans.dwg").write_bytes(b"AC1027")
    (folder / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    manual.add(folder)
    (folder / "late.md").write_text("Penguins migrate.")
    (caveat,) = manual.ask("penguin routes", model=failing("guided")).caveats
    assert caveat == "broken.pdf, plans.dwg and late.md were not searched."
    (caveat,) = manual.ask("penguin routes", within="rent.md", model=failing("guided")).caveats
    assert caveat == "The search was kept to rent.md, of the library's 3 files."
    each = dict(manual.ask_each("penguin routes", within="rent.md", model=failing("guided")))
    assert [answer.caveats for answer in each.values()] == [[]]


def test_an_empty_library_says_so(library):
    library.create()
    assert library.ask("What is the rent?", model=failing("guided")).caveats == [
        "The library is empty. Add some files to it."
    ]


def test_options_far_down_a_long_section_come_with_the_way_to_them(library, folder):
    options = "".join(f"- Option {n}: {SENTENCE}\n" for n in range(40))
    (folder / "app.md").write_text(
        f"# Settings\n\n- From Home, tap Settings for these:\n{options}- Shutter sound: Play a tone."
    )
    library.add(folder)
    text = library.ask("shutter sound", model=failing("guided")).text
    assert text.startswith("- From Home, tap Settings for these:\n…\n") and text.endswith("Play a tone.")
    assert len(text.split()) <= 250


def test_passages_are_short_and_leave_out_margins_and_a_table_keeps_its_header():
    table = Table(Row(["Part", "Price"]), [Row([f"Valve number {n}", str(n)]) for n in range(80)])
    blocks = [Margin("Page 3"), Heading("Use"), Paragraph(SENTENCE * 40), ListItem("Stop."), Heading("Parts"), table]
    passages = passages_of(item_of(Source("a.pdf", 1), blocks))
    assert max(len(passage.text.replace("|", "").split()) for passage in passages) <= LONGEST_PASSAGE
    assert sum(passage.text.count("pump") for passage in passages) == 40
    assert not any("Page 3" in passage.text for passage in passages)
    assert (passages[0].context, passages[-1].context) == ("Use", "Parts: Part | Price")


@pytest.mark.parametrize(
    ("name", "is_there"),
    [
        ("netfilx", True),
        ("old town", True),
        ("INV-2291", True),
        ("fed ex", False),
        ("old mill", False),
        ("INV-2292", False),
    ],
)
def test_a_name_is_met_with_a_slip_but_not_by_a_look_alike(name, is_there):
    assert mentions("Netflix, Old Town. Invoice INV-2291", name) == is_there


@pytest.mark.parametrize(
    ("period", "is_there"), [("march 2025", True), ("FY2025", True), ("april", False), ("2024", False)]
)
def test_a_period_is_met_by_a_date_however_it_is_written(period, is_there):
    assert covers("Issued 19/03/25", period) == is_there
