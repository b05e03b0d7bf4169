import json
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seecite.core.blocks import Row, Table
from seecite.core.rendering import item_of
from seecite.core.source import Source
from seecite.core.tables import TableInfo
from seecite.core.values import Notation, value_of
from seecite.index.tables import builder
from seecite.index.tables.cells import readings_of
from seecite.index.tables.names import column_name, table_names, unique
from tests.index.tables.building import stored, table_of


def columns_of(table):
    return pq.read_table(pa.BufferReader(table.load())).to_pydict()


@pytest.mark.parametrize(
    ("cells", "kind", "unit", "values"),
    [
        (["$3,000", "($1,250.10)", "n/a", "-", ""], "DECIMAL", "$", [3000, Decimal("-1250.1"), None, None, None]),
        (["1.250", "3,5"], "DECIMAL", "", [1250, Decimal("3.5")]),
        (["12%", "0%", "7 %"], "BIGINT", "%", [12, 0, 7]),
        (["5 m2", "10 m2"], "BIGINT", "m2", [5, 10]),
        (["$1.5m", "$20k"], "BIGINT", "$", [1_500_000, 20_000]),
        (["0.3333333333", "1e-03"], "DOUBLE", "", [0.3333333333, 0.001]),
        (["02134", "90210"], "VARCHAR", "", ["02134", "90210"]),
        (["01/02/2024", "13/02/2024"], "DATE", "", [date(2024, 2, 1), date(2024, 2, 13)]),
        (["2024-02-01T10:30", "2024-02-02"], "TIMESTAMP", "", [datetime(2024, 2, 1, 10, 30), datetime(2024, 2, 2)]),
        (["2024-02-01", "2024-02-31", "1 May 2024"], "DATE", "", [date(2024, 2, 1), None, date(2024, 5, 1)]),
        (["Ann", "7", ""], "VARCHAR", "", ["Ann", "7", None]),
    ],
)
def test_a_column_gets_the_type_of_its_cells(cells, kind, unit, values):
    table = table_of(" / ".join(["Name|X", *(f"a|{cell}" for cell in cells)]))["t"]
    assert (table.info.columns[1].type, table.info.columns[1].unit) == (kind, unit)
    assert columns_of(table)["x"] == values


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.from_regex(r"[-(]?[$€]?[0-9]{1,4}([., '][0-9]{1,3}){0,2}[)%k-]?", fullmatch=True), min_size=1),
    st.sampled_from([None, ".", ","]),
)
def test_a_batch_reads_as_its_cells_do_one_by_one(texts, mark):
    for text, reading in zip(texts, readings_of(pa.array(texts), Notation(mark)).to_pylist(), strict=True):
        expected = value_of(text, Notation(mark))
        if expected and isinstance(expected.value, Decimal):
            assert (Decimal(reading["plain"]), reading["unit"] or "", reading["assumed"]) == expected
        else:
            assert reading["kind"] != "number"


def test_what_is_assumed_or_does_not_fit_is_said():
    table = table_of("A|B|C|D / 1.250|01/02/2024|5 kg|1 / 2.500|03/04/2024|300 g|2 / 1|||ask Ann")["t"]
    notes = {column.name: " ".join(column.notes) for column in table.info.columns}
    assert '"1.250" is read as 1.250' in notes["a"] and "day or the month" in notes["b"]
    assert "c_unit" in notes["c"] and "d_text" in notes["d"]
    columns = columns_of(table)
    assert (columns["c_unit"], columns["d"], columns["d_text"]) == (
        ["kg", "g", None],
        [1, 2, None],
        [None, None, "ask Ann"],
    )


def test_a_heading_may_state_the_unit():
    table = table_of("Mass (kg)|Sales £m|Sum (net) / 1|2|3")["t"]
    assert [column.unit for column in table.info.columns] == ["kg", "£m", ""]


def test_one_column_settles_the_notation_of_another():
    table = table_of("A|B / 1.250|3,50")["t"]
    assert columns_of(table)["a"] == [1250] and not table.info.columns[0].notes


def test_one_table_settles_the_notation_of_another():
    parts = [Table(Row(["X"]), [Row([cell])], number) for number, cell in enumerate(["1.250", "3,50"])]
    assert columns_of(stored([item_of(Source("a.docx"), parts)])["a"])["x"] == [1250]


def test_a_percentage_among_amounts_is_marked():
    assert columns_of(table_of("Item|X / Sales|90 / Margin|5%")["t"])["x_unit"] == [None, "%"]


@pytest.mark.parametrize(
    ("text", "totals"),
    [
        ("Rent|900 / Food|300 / Total|1,200", [4]),
        ("Rent|900 / Food|300 / |1,200", [4]),
        ("Rent|900 / Food|300 / Total|1,500", [4]),
        ("Total|1,200 / Rent|900 / Food|300", [2]),
        ("a|1 / b|2 / North total|3 / c|4 / d|5 / South total|9 / Grand Total|12", [4, 7, 8]),
        ("2024-01-01|5 / 2024-01-02|-9 / Summe:|-4", [4]),
        ("a|1 / " * 300 + "TOTAL|300", [302]),
        ("Shell|50 / Total|40 / BP|30", []),
        ("Alien|50 / Heat|10 / Total Recall|90", []),
    ],
)
def test_printed_totals_are_flagged(text, totals):
    table = table_of(f"Item|Sum / {text}")["t"]
    columns = columns_of(table)
    assert [row for row, flag in zip(columns["_row"], columns["_total"], strict=True) if flag] == totals
    assert table.info.rows == len(columns["_row"]) - len(totals)
    assert any("left out" in note for note in table.info.notes) == bool(totals)


def test_a_firm_called_total_is_told_from_a_total():
    rows = [
        "Day|Payee|Count|Sum|Note",
        "2024-01-01|Shell|1|50|",
        "2024-01-02|Total Wine|1|9|",
        "2024-01-03|Total|1|40|",
    ]
    table = table_of(" / ".join([*rows, "|Total||90|", "2024-01-04|BP|1|30|late"]))["t"]
    assert columns_of(table)["_total"] == [False, False, False, True, False]
    assert "counted as data" in table.info.notes[1]


def test_parts_are_joined_and_typed_as_one_however_they_are_batched(monkeypatch):
    monkeypatch.setattr(builder, "_BATCH_CELLS", 0)
    header = Row(["Item", "Sum"])
    pages = [["a", "1.250"], ["b", "0,5", "late"], ["Total", "1.250,5"]]
    items = [item_of(Source("a.pdf", page), [Table(header, [Row(row)], 4)]) for page, row in enumerate(pages, 1)]
    table = stored([*items, item_of(Source("a.pdf", 3), [Table(None, [Row(["A note."])], 5)])])["a"]
    columns = columns_of(table)
    assert columns["sum"] == [1250, Decimal("0.5"), Decimal("1250.5")]
    assert (columns["column_3"], columns["_page"]) == ([None, "late", None], [1, 2, 3])
    assert columns["_total"] == [False, False, True]
    assert TableInfo.from_json(json.loads(json.dumps(table.info.to_json()))) == table.info


def test_columns_past_the_limit_are_said_to_be_left_out(monkeypatch):
    monkeypatch.setattr(builder, "_MOST_COLUMNS", 2)
    info = table_of("A|B|C / 1|2|3")["t"].info
    assert ([column.name for column in info.columns], info.notes) == (
        ["a", "b"],
        ["Only its first 2 columns can be queried."],
    )


def test_names_are_readable_and_unique():
    places = [
        ("", Source("/x/Café Sales.csv")),
        ("", Source("/x/2023/budget.csv")),
        ("", Source("/x/2024/budget.csv")),
        ("", Source("/x/book.xlsx", 1, lines=(1, 2), heading="Staff")),
        ("Vans", Source("/x/book.xlsx", 1, lines=(5, 6), heading="Staff")),
        ("", Source("/x/report.pdf", 3)),
        ("", Source("/x/report.pdf", 3)),
        ("", Source("/x/order.csv")),
    ]
    assert table_names([TableInfo(title, source, [], 0) for title, source in places]) == [
        "cafe_sales",
        "budget_2023",
        "budget_2024",
        "book_staff",
        "book_vans",
        "report_page_3",
        "report_page_3_2",
        "order_",
    ]
    headings = ["Unit price (€)", "2024", "", "Group", "数量", 'a"; --', "Growth %"]
    expected = ["unit_price", "year_2024", "column_3", "group_", "数量", "a", "growth_percent"]
    assert [column_name(heading, at) for at, heading in enumerate(headings, 1)] == expected
    assert unique(["a", "a", "a_2", "a"]) == ["a", "a_3", "a_2", "a_4"]
