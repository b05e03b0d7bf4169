"""Listing, outlining, reading and querying, from Python."""

import asyncio
from decimal import Decimal

import pytest

from seecite.core.errors import MissingPathError, UsageError
from seecite.index.ingest import contents
from tests.disks import on_disk
from tests.doubles import HashingEncoder, names


def test_files_have_titles_lengths_and_metadata(office, folder):
    assert [(file.kind, file.title, file.pages) for file in office.files()] == [
        ("text", "Handbook", None),
        ("pdf", "Pump manual", 3),
        ("sheet", "costs", None),
        ("mail", "Quote", None),
    ]
    assert names(office.files(folder / "money")) == names(office.files(kind="sheet")) == ["costs.csv"]
    assert names(office.files(where={"author": "SERVICE"})) == ["manual.pdf"]
    assert names(office.files(where={"sender": "acme.test", "date": "2025-03"})) == ["quote.eml"]
    assert office.files(where={"sender": "other"}) == office.search("roof", where={"sender": "other"}) == []
    assert set(names(hit.source for hit in office.search("roof", where={"sender": "acme"}))) == {"quote.eml"}


def test_a_section_runs_up_to_the_next_heading_that_is_not_below_it(office):
    outline = office.outline("handbook.md")
    assert [(each.title, each.level, each.source.lines[0]) for each in outline] == [
        ("Handbook", 1, 1),
        ("Leave", 2, 5),
        ("Carrying over", 3, 10),
        ("Pay", 2, 14),
    ]
    leave = "## Leave\n\nStaff have 25 days of annual\nleave a year.\n\n### Carrying over\n\nFive days carry over."
    assert office.read("handbook.md", section="leave") == office.read("handbook.md", section=outline[1]) == leave
    assert office.read("handbook.md", section="Pay") == "## Pay\n\nPay day is the 28th. See annual leave."
    assert office.read("handbook.md", start=8, end=10) == "leave a year.\n\n### Carrying over"


def test_a_pdf_is_read_by_pages_and_by_bookmarks(office):
    assert [(each.title, each.source.page) for each in office.outline("manual.pdf")] == [
        ("Setting up", 1),
        ("Cleaning", 2),
        ("Faults", 3),
    ]

    def steps(**part):
        return [word for word in ("Bolt", "prime", "Rinse", "Ring") if word in office.read("manual.pdf", **part)]

    assert (steps(section="Setting up"), steps(section="cleaning")) == (["Bolt", "prime"], ["Rinse"])
    assert steps(pages="1, 3") == steps(pages=[3, 1]) == ["Bolt", "Ring"]
    assert office.read("manual.pdf", pages=2).startswith("<!-- page 2 -->")


def test_speech_is_read_by_its_times(library, folder):
    (folder / "a.srt").write_text(
        "1\n00:00:01,000 --> 00:00:03,000\nHello.\n\n2\n00:01:00,000 --> 00:01:02,000\nGoodbye.\n"
    )
    library.add(folder)
    assert (library.read("a.srt", start=30), library.read("a.srt", end=30)) == ("[1:00] Goodbye.", "[0:01] Hello.")
    assert library.files()[0].seconds == 62


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ({"pages": 9}, "The file has 3"),
        ({"pages": "5-2"}, "count from 1"),
        ({"pages": "1) OR (1"}, "count from 1"),
        ({"section": "Warranty"}, "Try: Setting up; Cleaning; Faults"),
        ({"start": 4}, "seconds, lines or rows"),
    ],
)
def test_a_part_that_is_not_there_is_named(office, part, cause):
    with pytest.raises((UsageError, MissingPathError), match=cause):
        office.read("manual.pdf", **part)


def test_tables_are_read_and_totalled_with_their_sources(office):
    assert office.read("costs.csv", start=3, end=3) == "| Item | Cost |\n| --- | --- |\n| Boiler | (200.25) |"
    assert [(table.name, table.rows, table.source.member) for table in office.tables()] == [
        ("costs", 3, None),
        ("parts", 2, "parts.csv"),
    ]
    assert office.query("SELECT sum(cost) FROM costs").rows == [(Decimal("1099.25"),)]
    assert list(map(str, office.query("SELECT cost FROM costs WHERE item = 'Paint'").sources)) == ["costs.csv, line 4"]


def test_every_tool_keeps_to_its_scope_and_leaves_out_what_has_changed(office, folder):
    with pytest.raises(UsageError, match='no table "costs"'):
        office.query("FROM costs", within="quote.eml")
    assert names(hit.source for hit in office.find("roof", within=folder / "money")) == ["costs.csv"]
    (folder / "money" / "costs.csv").write_text("Item,Cost\nOther,1\n")
    assert "costs.csv" not in names(
        [*office.files(), *(each.source for each in (*office.tables(), *office.find("roof")))]
    )
    with pytest.raises(UsageError, match='no table "costs"'):
        office.query("FROM costs")
    for tool in (office.read, office.outline):
        with pytest.raises(MissingPathError, match="has changed"):
            tool("costs.csv")


def test_a_renamed_file_keeps_its_structure_and_a_removed_one_leaves_none(office, folder):
    (folder / "money" / "costs.csv").rename(folder / "spending.csv")
    (folder / "manual.pdf").rename(folder / "pump.pdf")
    (folder / "handbook.md").touch()
    office.add(folder)
    assert names(office.query("SELECT count(*) FROM spending").sources) == ["spending.csv"]
    assert names(each.source for each in office.outline("pump.pdf")) == ["pump.pdf"] * 3
    assert (office.files("pump.pdf")[0].title, len(office.outline("handbook.md"))) == ("Pump manual", 4)
    assert b"PAR1" in on_disk(office)
    office.remove("spending.csv", "quote.eml")
    assert b"PAR1" not in on_disk(office)


def test_the_end_of_a_long_sheet_is_found_by_keyword_without_vectors(library, folder, monkeypatch):
    monkeypatch.setattr(contents, "DATA_ITEMS_WITH_VECTORS", 2)
    (folder / "long.csv").write_text("Name,Count\n" + "otter,1\n" * 999 + "walrus,2\n")
    library.add(folder)
    assert len(HashingEncoder.encoded) <= 2
    assert "walrus | 2" in library.search("walrus")[0].text
    assert [hit.source.lines for hit in library.find("walrus")] == [(1001, 1001)]
    assert len(library.find("count")) == 1
    assert library.query("SELECT sum(count) FROM long").rows == [(1001,)]
    assert sum(topic.items for topic in library.map(describe=False)) == 2


def test_the_async_twins_give_the_same(office):
    calls = {"search": ["roof"], "files": [], "outline": ["manual.pdf"], "read": ["manual.pdf"], "find": ["roof"]}
    calls |= {"tables": [], "query": ["FROM costs"]}

    async def together():
        return await asyncio.gather(*(getattr(office, f"a{name}")(*given) for name, given in calls.items()))

    assert asyncio.run(together()) == [getattr(office, name)(*given) for name, given in calls.items()]
