import textwrap
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.platypus import PageBreak

from seecite.core.blocks import Field, Heading, ListItem
from seecite.core.source import WHOLE, Source
from seecite.readers.pages.geometry import Page, Rect, Word
from seecite.readers.pages.layout.document import DocumentLayout
from seecite.readers.pages.words import item_from
from tests.files import FILLER, items_in
from tests.readers.pages.printing import blocks_of, drawn, pages_of, scanned, text, typeset

STORIES = [
    "The ferry will sail twice a day until the new pier is open and then on every hour from dawn until dusk.",
    "A second baker has taken the shop by the church and hopes to sell rye loaves there before the winter.",
    "Walkers are asked to keep to the upper path while the sea wall is being mended after the spring tides.",
]


def in_columns(count):
    """Drawn row by row."""
    lines = [
        (50 + 170 * column, 780 - 13 * row, line)
        for column, story in enumerate(STORIES[:count])
        for row, line in enumerate(textwrap.wrap(story, 30))
    ]
    return sorted(lines, key=lambda line: -line[1])


@pytest.mark.parametrize("count", [2, 3])
def test_columns_are_read_in_turn_however_they_were_drawn(folder, count):
    (page,) = pages_of(drawn(folder / "a.pdf", [(50, 600, FILLER), *in_columns(count)]))
    assert [block.text.replace("\n", " ") for block in page.blocks] == [*STORIES[:count], FILLER]


def test_a_scans_three_columns_are_read_in_turn(folder):
    (page,) = items_in(scanned(drawn(folder / "a.pdf", in_columns(3))))
    assert page.text.split() == " ".join(STORIES).split()


def test_wide_spaces_that_fall_beneath_one_another_make_no_table(folder):
    lines = [
        ("mauris.", "Nam arcu libero nonummy eget"),
        ("lectus.", "Donec vehicula augue eu neque"),
        ("magna.", "Sed"),
    ]
    page = [(x, 700 - 12 * at, part) for at, line in enumerate(lines) for x, part in zip((60, 103), line, strict=True)]
    assert pages_of(drawn(folder / "a.pdf", page))[0].text.split("\n") == [" ".join(line) for line in lines]


def test_headings_lists_and_paragraphs_are_told_apart(folder):
    story = [
        text("Harbour rules", "Heading1"),
        text(" ".join(STORIES)),
        text("Mooring", "Heading2"),
        text(" ".join(STORIES[:2]), "Bullet", bulletText="•"),
        text("Pay at the office.", "Bullet", bulletText="2."),
        text("Fishing", "Heading2"),
        text("Appendix", "Heading1"),
    ]
    blocks = pages_of(typeset(folder / "a.pdf", *story))[0].blocks
    headings = [(block.text, block.level) for block in blocks if isinstance(block, Heading)]
    assert headings == [("Harbour rules", 1), ("Mooring", 2), ("Fishing", 2), ("Appendix", 1)]
    assert (blocks[1].kind, blocks[1].text.split()) == ("paragraph", " ".join(STORIES).split())
    entries = [(block.marker, block.text.split()[-1]) for block in blocks if isinstance(block, ListItem)]
    assert entries == [("•", "winter."), ("2.", "office.")]


@pytest.mark.parametrize("footer", ["{}", "- {} -", "Page {} of 40", "Harbour Trust | {}"])
def test_running_headers_and_footers_are_margins_and_give_the_label(folder, footer):
    def decorate(canvas, document):
        canvas.drawString(72, 810, "Annual report 2024")
        canvas.drawString(280, 30, footer.format(document.page + 10))

    story = [flow for words in STORIES for flow in (text(words), PageBreak())]
    pages = pages_of(typeset(folder / "a.pdf", *story, on_page=decorate))
    assert [page.label for page in pages] == ["11", "12", "13"]
    assert [kind for kind, _ in blocks_of(pages[1])] == ["margin", "paragraph", "margin"]


@pytest.mark.parametrize(("title", "first"), [("Markets ({})", 1), ("{} results", 2005)])
def test_a_title_that_counts_up_gives_no_label(folder, title, first):
    def decorate(canvas, document):
        canvas.drawString(72, 810, title.format(first + document.page))

    story = [flow for words in STORIES for flow in (text(words), PageBreak())]
    assert [page.label for page in pages_of(typeset(folder / "a.pdf", *story, on_page=decorate))] == [None] * 3


def test_labels_stay_with_their_values(folder):
    rows = [("Surname:", "Okafor", "First name:", "Ada"), ("Town:", "Leeds", "Postcode:", "LS1 4AP")]
    form = [
        (x, 700 - 16 * at, cell)
        for at, row in enumerate(rows)
        for x, cell in zip((60, 150, 320, 400), row, strict=True)
    ]
    (page,) = pages_of(drawn(folder / "a.pdf", [*sorted(form), (60, 500, "Total due"), (400, 500, "£12.50")]))
    fields = {block.label.text: block.text for block in page.blocks if isinstance(block, Field)}
    assert fields == {
        "Surname": "Okafor",
        "First name": "Ada",
        "Town": "Leeds",
        "Postcode": "LS1 4AP",
        "Total due": "£12.50",
    }


@pytest.mark.parametrize(
    ("end", "start", "whole"),
    [
        ("physio-", "therapy", "physiotherapy"),
        ("ZR-", "2210", "ZR-2210"),
        ("2019-", "2020", "2019-2020"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("self-", "employed", "self-employed"),
        ("co-", "owner", "co-owner"),
        ("short-", "and", "short-\nand"),
    ],
)
def test_a_hyphen_at_a_lines_end_is_kept_only_if_it_belongs_to_the_word(folder, end, start, whole):
    page = [(60, 700, f"The co-owner wrote at length about the {end}"), (60, 688, f"{start} matter in the letter.")]
    assert f"the {whole}" in pages_of(drawn(folder / "a.pdf", page))[0].text


TOKENS = ["Total", "rent", "Name:", "12", "3,400", "2024", "(5)", "$", ")", "•", "1.", "co-", "م", "[x]", "Long-lived"]
WORDS = st.tuples(st.sampled_from(TOKENS), st.integers(0, 14), st.integers(0, 14), st.sampled_from([6, 10, 10, 10, 18]))
RULES = st.tuples(st.integers(0, 7), st.booleans())


@settings(max_examples=150)
@given(st.lists(WORDS, max_size=70), st.lists(RULES, max_size=10), st.booleans())
def test_no_word_is_lost_wherever_it_stands(placed, ruled, recognised):
    words = [
        Word(token, WHOLE, 30 * x, 12 * y, 30 * x + 4 * len(token), 12 * y + size, y < 2)
        for token, x, y, size in placed
    ]
    rules = [
        Rect(-2, 24 * at - 1, 470, 24 * at - 1) if level else Rect(60 * at - 2, -1, 60 * at - 2, 190)
        for at, level in ruled
    ]
    pages = [(Page(words, 480, 200, rules, recognised), None)] * 2
    for blocks, _, _ in DocumentLayout().pages(pages):
        item = item_from(Source("a.pdf"), blocks)
        assert len(item.word_boxes) == len(item.text.split())
        assert not letters(" ".join(word.text for word in words)) - letters(item.text)


def letters(words):
    return Counter(letter for letter in words.translate(str.maketrans("⁰¹²³⁴⁵", "012345")) if letter.isalnum())
