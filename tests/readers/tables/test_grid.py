from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seecite.core.blocks import Row, Table
from seecite.readers.tables.grid import parts_of, tables_in


def found(text, **hints):
    """Each table's title, header and number of rows, from rows that are written as "a,b / c,d"."""
    tables = tables_in((line.strip().split(",") for line in text.split(" /")), count(), **hints)
    return [(table.title, table.header and ",".join(table.header.cells), len(table.rows)) for table in tables]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",2024,2023 / Revenue,9000,7000", [("", ",2024,2023", 1)]),
        ("Item,2024,2023 / Revenue,2000,1950", [("", "Item,2024,2023", 1)]),
        ("Item,2024 / Revenue,9000 / Costs,300", [("", "Item,2024", 2)]),
        (",Amount / Rent,900 / Food,300", [("", ",Amount", 2)]),
        ("Item,Owner,Due,Cost / Roof,Ann,TBD, / Boiler,Bob,2025-03-01,900", [("", "Item,Owner,Due,Cost", 2)]),
        (",Q1,Q2 / Roof,TBD,TBD / Boiler,1,2", [("", ",Q1,Q2", 2)]),
        ("Name,Town / Ann,Leeds / Bob,York", [("", "Name,Town", 2)]),
        ("Name / Ann / Bob", [("", "Name", 2)]),
        ("Ann,1990,12.5 / Bob,1985,13", [("", None, 2)]),
        ("2024-01-05,Rent,900 / 2024-01-06,Food,30", [("", None, 2)]),
        ("Name:,Ann / Town:,Leeds", [("", None, 2)]),
        ("Sales,, / ,, / Town,Q1,Q2 / Leeds,1,2", [("Sales", "Town,Q1,Q2", 1)]),
        ("Sales,Sales,Sales / Town,Q1,Q2 / Leeds,1,2", [("Sales", "Town,Q1,Q2", 1)]),
        ("Account,1234 / Date,Payee,Sum / 2024-01-05,Rent,900", [("Account 1234", "Date,Payee,Sum", 1)]),
        (",,Sales / ,,Town,Q1 / ,,Leeds,1,,", [("Sales", "Town,Q1", 1)]),
        (",2024,,2023, / Town,H1,H2,H1,H2 / Leeds,1,2,3,5", [("", "Town,2024 H1,2024 H2,2023 H1,2023 H2", 1)]),
        ("Town,Sales,Sales / Town,H1,H2 / Leeds,1,2", [("", "Town,Sales H1,Sales H2", 1)]),
        ("Town,Sales, / ,H1,H2 / Leeds,1,2", [("", "Town,Sales H1,Sales H2", 1)]),
        ("Part,Mass,Price / ,(kg),£ / Bolt,1,2", [("", "Part,Mass (kg),Price £", 1)]),
        ("Item,Sum / Assets, / Cash,5 /  / Debts, / Loan,7 / Tax,2", [("", "Item,Sum", 5)]),
        ("Item,Sum /  / Cash,5 /  / Loan,7 /  / Tax,2", [("", "Item,Sum", 3)]),
        ("Name,Town / Ann,Leeds /  / Bob,York / Cy,Hull", [("", "Name,Town", 3)]),
        ("Item,Sum / Cash,5 / Item,Sum / Loan,7", [("", "Item,Sum", 2)]),
        ("Name,Pay / Ann,5 /  / Vans / Van,Miles / Luton,7", [("", "Name,Pay", 1), ("Vans", "Van,Miles", 1)]),
        ("May / Name,Pay / Ann,5 /  / June / Name,Pay / Ann,7", [("May", "Name,Pay", 1), ("June", "Name,Pay", 1)]),
        ("Name,Pay / Ann,5 /  / Source: the payroll", [("", "Name,Pay", 1), ("", None, 1)]),
        ("Name,Pay / Ann,5 / Source: the payroll", [("", "Name,Pay", 1), ("", None, 1)]),
        ("Name,Pay / Ann,5 / Bob,", [("", "Name,Pay", 2)]),
        ("Name,Pay / Ann,5 / Bob,6 /  / Cy,unpaid / Di,7", [("", "Name,Pay", 4)]),
        ("Name,Pay / Ann,5 / Bob,6 /  / Van,Miles / Kia,7", [("", "Name,Pay", 2), ("", "Van,Miles", 1)]),
        ("Who,Who,Pay / Name,Town,Net / Ann,York,5", [("", "Who Name,Who Town,Pay Net", 1)]),
        ("Day,Count,Pay / ,-,$ / 2024-01-05,1,2", [("", "Day,Count,Pay $", 1)]),
        ("Size,10 kg,20 kg / Small,5,6 / Big,7,8", [("", "Size,10 kg,20 kg", 2)]),
        ("Rank,Team,1,2,3 / 1,Leeds,5,6,9 / 2,York,4,4,1", [("", "Rank,Team,1,2,3", 2)]),
        (" / ,", []),
    ],
)
def test_titles_headers_and_further_tables_are_found(text, expected):
    assert found(text) == expected


def test_a_format_may_say_which_rows_are_headings():
    assert found("1,2 / 3,4 /  / a,b / 5,6", header_rows=1, title="Sums") == [("Sums", "1,2", 3)]
    assert found("a,b / 3,4", header_rows=0) == [("", None, 2)]


def test_blank_cells_keep_their_place_and_rows_their_number():
    [table] = tables_in([Row(["a", "b", "c"], 4), Row(["", " 2\n"], 5)], count(7))
    assert table == Table(Row(["a", "b", "c"], 4), [Row(["", "2", ""], 5)], 7)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["", "", "a", "B", "Name:", "5", "2024", "2025", "(kg)"]), max_size=5), max_size=9
    ),
    st.sampled_from([None, None, 0, 1, 2]),
)
def test_any_grid_keeps_all_its_words_in_rows_of_one_length(rows, header_rows):
    words = set()
    for table in tables_in(rows, count(), header_rows):
        own = [row.cells for row in filter(None, [table.header, *table.rows])]
        assert len(set(map(len, own))) == 1
        words.update(" ".join([table.title, *(cell for cells in own for cell in cells)]).split())
    assert words == {cell for cells in rows for cell in cells} - {""}


def test_an_endless_table_comes_in_pieces():
    rows = (["Name", "Sum"] if at == 0 else ["x", str(at)] for at in count())
    tables = tables_in(rows, count())
    first, second = next(tables), next(tables)
    assert (first.number, first.header) == (second.number, second.header)
    assert int(second.rows[0].cells[1]) == int(first.rows[-1].cells[1]) + 1


def test_each_part_has_the_header_and_a_long_header_is_not_most_of_the_text():
    table = Table(Row(["a long heading of six words"] * 200), [Row(["1"] * 200, at) for at in range(60)], 3, "Survey")
    parts = list(parts_of(table))
    assert [row for part in parts for row in part.rows] == table.rows
    assert {(part.title, part.number, part.header is table.header) for part in parts} == {("Survey", 3, True)}
    assert 1 < len(parts) <= 10
