import random
import re

import pytest
from reportlab.pdfgen.canvas import Canvas

from seecite.core.errors import UsageError


def test_every_match_comes_in_file_order_with_its_place(office):
    assert [(hit.source.lines, "leave" in hit.text) for hit in office.find("Annual  LEAVE")] == [
        ((7, 8), True),
        ((16, 16), True),
    ]
    assert [str(hit.source) for hit in office.find("slate 40")] == ["quote.eml, parts.csv, line 2"]
    (prime,) = office.find("prime")
    assert (prime.source.page, round(prime.source.box[2] - prime.source.box[0], 1)) == (2, 0.0)
    assert office.find("leave annual") == []


@pytest.mark.parametrize(
    ("written", "typed", "matches"),
    [
        ("Café Zürich", "CAFE ZURICH", True),
        ("Cafe", "cafe\u0301", True),
        ("Straße in Łódź", "strasse in lodz", True),
        ("the ﬁrm’s “best”", 'firm\'s "best"', True),
        ("part KX-\n4471", "kx-4471", True),
        ("physio-\ntherapy", "physiotherapy", True),
        ("年度报\n告", "报告", True),
        ("ΟΔΟΣ", "οδός", True),
        ("100% (net) .*", "% (net) .*", True),
        ("a - b", "-", True),
        ("the rapist", "therapist", False),
        ("10² cells", "102", False),
        ("KX4471", "KX-4471", False),
        ("간", "가", False),
    ],
)
def test_what_counts_as_the_same_text(library, folder, written, typed, matches):
    (folder / "a.txt").write_text(f"Before ß {written} after", "utf-8")
    library.add(folder)
    assert len(library.find(typed)) == matches


def test_a_phrase_is_found_across_pages(library, folder):
    canvas = Canvas(str(folder / "a.pdf"))
    for line in ("This page has enough words and ends with the blue", "whale that goes on to fill the next page too"):
        canvas.drawString(72, 400, line)
        canvas.showPage()
    canvas.save()
    library.add(folder)
    assert [hit.source.page for hit in library.find("blue whale")] == [1]


def test_the_count_is_that_of_a_plain_scan_wherever_passages_are_cut(library, folder):
    rng, words = random.Random(0), ["otter", "seal", "héron", "Walrus", "seals"]
    text = "".join(rng.choice(words) + rng.choice([" ", " ", "\n", ". ", "\n\n"]) for _ in range(3000))
    (folder / "a.txt").write_text(text, "utf-8")
    library.add(folder)
    for phrase in ("seal", "otter heron", "s walrus seal", "heron. otter seals"):
        expected = re.findall(re.escape(phrase), " ".join(text.lower().replace("é", "e").split()))
        assert len(library.find(phrase)) == len(expected) > 0


def test_it_follows_edits_and_refuses_nothing_to_find(office, folder):
    assert office.find("walrus") == []
    (folder / "handbook.md").write_text("walrus")
    office.add(folder)
    assert (len(office.find("walrus")), office.find("annual")) == (1, [])
    with pytest.raises(UsageError, match="some text"):
        office.find(" \u0301")
