import pytest

from tests.files import items_in
from tests.readers.reading import place_of, reading


def test_markdown_passages_know_their_heading_and_lines(folder):
    (folder / "a.md").write_text(
        "# Title\n\n## Costs\nRent is 40.\n```\n# not a heading\n```\n\nStaff\n-----\nThere are 9.\n"
    )
    costs, staff = items_in(folder / "a.md")
    assert (costs.source.heading, costs.source.lines) == ("Costs", (1, 6))
    assert (staff.source.heading, staff.source.lines) == ("Staff", (9, 11))
    assert place_of("are 9", [staff]).lines == (11, 11)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(folder, encoding, newline):
    content = "The café’s rent\nis €40 a day."
    (folder / "a.txt").write_bytes(content.replace("\n", newline).encode(encoding))
    (item,) = items_in(folder / "a.txt")
    assert (item.text, item.source.lines) == (content, (1, 2))


def test_a_long_markdown_table_keeps_its_header_and_its_lines(folder):
    rows = "".join(f"| town{number} | {number} |\n" for number in range(4, 100))
    (folder / "a.md").write_text(f"Towns\n\n| Town | Bikes |\n|---|---|\n{rows}")
    items = items_in(folder / "a.md")
    assert len(items) > 1
    assert all("Town | Bikes" in item.text for item in items)
    assert place_of("town98", items).lines == (99, 99)


MARKDOWN = """---
title: Fares
---
# Ferry *fares*

It costs £~~100~~80, says [the office](http://example.com).<!-- secret -->
Write <name> on it.<span hidden>secret</span>

3. First
   - [x] Paid
4. Second

|         | 2024 | 2023 |
|---------|------|------|
| Revenue | 9000 | 7000 |

<table>
<tr><th>Boat<th>Seats
<tr><td>Tern<td>40
</table>

![A map](maps/bay%20map.png)
"""


def test_markdown_is_read_as_it_is_shown(folder):
    (front, item), info = reading(folder / "a.md", MARKDOWN)
    assert item.text == (
        "Ferry fares\nIt costs £80, says the office.\nWrite <name> on it.\n3. First\n- ☒ Paid\n4. Second\n"
        " | 2024 | 2023\nRevenue | 9000 | 7000\nBoat | Seats\nTern | 40\nA map"
    )
    assert (front.text, info.title, item.embeds) == ("title: Fares", "Fares", ("maps/bay map.png",))
    for phrase in ("Write", "Paid", "Second", "2023", "7000", "Tern", "A map"):
        first, last = place_of(phrase, [item]).lines
        assert first == last and phrase in MARKDOWN.split("\n")[first - 1]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.rst", "a.log", "a.py"])
def test_every_word_is_found_on_its_own_line(folder, name):
    breaks = ["\n" * (number % 7 == 0) + "\n" * (number % 301 == 0) * 3 or " " for number in range(1500)]
    content = "".join(f"w{number}x{after}" for number, after in enumerate(breaks))
    items, _ = reading(folder / name, content)
    assert max(len(item.text.split()) for item in items) < 250
    for number, line in enumerate(content.split("\n"), 1):
        assert all(place_of(word, items).lines == (number, number) for word in line.split())


def test_passages_of_one_long_line_have_places_of_their_own(folder):
    items, _ = reading(folder / "a.txt", "word " * 1000)
    assert len({item.source for item in items}) == len(items) > 5


def test_rst_has_headings_code_and_tables_and_no_comments(folder):
    content = "=====\nFares\n=====\n\nBoats\n-----\nRun::\n\n  sail --now\n\n.. secret\n\n"
    content += "==== =====\nBoat Seats\n==== =====\nTern    40\n==== =====\n"
    (item,), info = reading(folder / "a.rst", content)
    assert item.text == "Fares\nBoats\nRun::\n  sail --now\nBoat | Seats\nTern | 40"
    assert [block.kind for block in item.blocks] == ["heading", "heading", "paragraph", "code", "table"]
    assert (info.title, item.blocks[1].level, place_of("Tern", [item]).lines) == ("Fares", 2, (16, 16))
