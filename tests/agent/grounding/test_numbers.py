from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seecite.agent.grounding.numbers import numbers, printed_in, values_in
from seecite.agent.grounding.quotes import occurrences, quoted
from seecite.core.items import Item
from seecite.core.source import Source
from tests.readers.reading import reading


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("3 949.75 or 3'949.75 or 3’949.75 or 3\u202f949,75", "3949.75 3949.75 3949.75 3949.75"),
        ("3,50 or -0,125 or €1.234,5 or 1.234.567.", "3.5 -0.125 1234.5 1234567"),
        ("1,250 or 1,234,567.80 or 12,34,567 or .5", "1250 1234567.8 1234567 0.5"),
        ("pages 1,2,3 or 4, 5 or May 6,2020", "1 2 3 4 5 6 2020"),
        ("on 01.02.2024, in 2019-2020, agent 007", "1 2 2024 2019 2020 7"),
        ("sizes 1.5,2.5 or 0,2015", "1.5 2.5 0.2015"),
        ("a lap of 1:07.5", "1 7.5"),
        ("(1,250)", "-1250"),
        ("a result of $(1,250) and two more", "-1250 2"),
        ("Net income (468) 3,000 (1,250)", "-468 3000 -1250"),
        ("most bikes (265), says Lee (2021), at 12.3 (0.4) or 120 (45%)", "265 2021 12.3 0.4 120 45"),
    ],
)
def test_numbers_in_running_text(written, read):
    assert numbers(written) == list(map(Decimal, read.split()))


def test_a_cell_is_one_number_in_its_columns_notation(tmp_path):
    (item,), _ = reading(tmp_path / "a.csv", "Item;Sum\nTea;3,50\nJam;1.250\nEgg;(12)\nOat;3 949,75\n")
    assert [number.value for number in printed_in(item)] == [Decimal("3.5"), 1250, -12, Decimal("3949.75")]


def test_outside_a_table_a_space_may_group_thousands_or_part_two_numbers():
    assert set(values_in(Item(Source("a.txt"), "Docklands 18 265"))) == {18, 265, 18265}


@given(st.text("0123456789 .,'()-$%\n\xa0a"))
def test_any_text_gives_numbers_that_stand_in_it(text):
    item = Item(Source("a.txt"), text)
    assert all(any(map(str.isdecimal, item[number.span])) for number in printed_in(item))


@pytest.mark.parametrize("row", ["- | (468) | -", "Margin | 12 % | 14 %", "Fees | 5 | 7"])
def test_a_quoted_row_keeps_the_signs_at_its_ends(tmp_path, row):
    (item,), _ = reading(tmp_path / "a.csv", f"Item,Old,New\nSales,1,2\n{row.replace(' | ', ',')}\nTax,3,4\n")
    assert quoted(item, occurrences(row, item.text)[0], "").quote == row
