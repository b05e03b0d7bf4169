import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seecite.core.blocks import Table
from tests.readers.tables.reading import cells_in, queried, read


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("content", "encoding", "line"),
    [
        ('Café,Price\n"Au port","3,50"\nGare,4\n', "utf-8", 3),
        ("Café;Price\r\nAu port;3,50\r\nGare;4\r\n", "cp1252", 3),
        ("Café\tPrice\nAu port\t3,50\nGare\t4", "utf-16", 3),
        ("sep=;\nCafé;Price\nAu port;3,50\nGare;4\n", "utf-8-sig", 4),
        ("Prices, as of May\n\nCafé;Price\nAu port;3,50\nGare;4\n;\n", "utf-8", 5),
        ('Café, Price\n"Au\nport", "3,50"\nGare,="4"\n', "utf-8", 4),
    ],
)
def test_it_reads_the_same_however_it_was_saved(saved, content, encoding, line):
    path = saved(content, encoding=encoding)
    assert cells_in(path) == [["Café", "Price"], ["Au port", "3,50"], ["Gare", "4"]]
    assert read(path)[0][0].source.lines[1] == line
    assert queried(path, "SELECT sum(price) FROM a").rows == [(7.5,)]


def test_a_figure_keeps_its_year_and_its_sign(saved):
    [item], _ = read(saved(',2024,2023\nRevenue,9000,7000\nNet income,"3,000","(1,250)"'))
    [table] = item.blocks
    values = {(cell.row_header, cell.column_header): cell.value.value for cell in table.cells() if cell.value}
    assert (values["Revenue", "2023"], values["Net income", "2023"]) == (7000, -1250)


@pytest.mark.parametrize("last", ["Hose", 'Hose 12"', '"Hose"'])
def test_a_stray_quote_does_not_swallow_later_rows(saved, last):
    rows = cells_in(saved(f'Item\tSum\n"Big tap\t1\nSink\t2\n{last}\t3\n', "a.tsv"))
    assert [row[1] for row in rows] == ["Sum", "1", "2", "3"]
    assert rows[1][0] == '"Big tap'


def test_a_cell_of_several_lines_is_still_read_after_a_stray_quote(saved):
    rows = cells_in(saved('Item,Sum\n"Tap,1\nSink,2\n"Long\nhose",3\n'))
    assert rows[1:] == [['"Tap', "1"], ["Sink", "2"], ["Long hose", "3"]]


def test_semicolons_suggest_a_decimal_comma_and_the_result_says_so(saved):
    result = queried(saved("Item;Sum\nRent;1.250\nFood;300"), "SELECT sum(sum) FROM a")
    assert result.rows == [(1550,)] and '"1.250" is read as 1250' in result.notes[0]


def test_one_column_of_decimal_commas_is_not_two_columns(saved):
    assert cells_in(saved("Price\n3,50\n4,25\n")) == [["Price"], ["3,50"], ["4,25"]]


def test_long_headings_do_not_multiply_the_text(saved):
    header = ",".join(f"How far do you agree with statement {at} about the service?" for at in range(200))
    path = saved("\n".join([header, *[",".join("3" * 200)] * 200]))
    items, _ = read(path)
    assert sum(len(item.text) for item in items) < 6 * path.stat().st_size
    assert sum(len(block.rows) for item in items for block in item.blocks if isinstance(block, Table)) == 200


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.text('ab,;"\t ', max_size=6), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_what_a_csv_writer_saves_is_read_back(tmp_path_factory, texts, delimiter):
    rows = [["Id", "Text", "Sum"], *([f"r{at}", text, "5"] for at, text in enumerate(texts))]
    with (path := tmp_path_factory.mktemp("csv") / "a.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert cells_in(path) == [[" ".join(cell.split()) for cell in row] for row in rows]
