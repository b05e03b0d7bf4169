from dataclasses import replace

import pytest

from seecite.agent.prompting.tables import spelled_out
from seecite.core.items import Span
from tests.conftest import EXAMPLES
from tests.readers.reading import reading


def test_table_rows_are_spelled_out_with_their_headings(report):
    item = report.tools().read.page(str(EXAMPLES / "corpus" / "annual-report.pdf"), 2)
    text = spelled_out(item, Span(0, len(item.text)))
    assert "Old Town, Stations: 22. Old Town, Bikes: 310. Old Town, Repair cost (EUR): 41,300." in text
    assert "We added 120 electric bikes in April." in text


@pytest.mark.parametrize(
    ("name", "content", "last_line"),
    [
        ("a.csv", ",2024,2023\nRevenue,9000,7000\n", "Revenue, 2024: 9000. Revenue, 2023: 7000."),
        ("a.csv", "Item,2024,2023\nSales,10,20\n,9000,7000\n", "2024: 9000. 2023: 7000."),
        ("a.csv", "Item,2024,2023\nSales,10,20\nFees,,7000\n", "Fees, 2023: 7000."),
        ("a.csv", "Item,Note,Price\nTea,hot | iced,4\n", "Tea, Note: hot | iced. Tea hot | iced, Price: 4."),
        (
            "a.html",
            "<table><tr><th><th>2024<th>2023<tr><td>Revenue<td>9000<td>7000</table>",
            "Revenue, 2024: 9000. Revenue, 2023: 7000.",
        ),
        ("a.html", "<p>Home | About | Contact<p>Tel | 555 | 0199", "Tel | 555 | 0199"),
    ],
)
def test_each_cell_keeps_its_own_column(tmp_path, name, content, last_line):
    (item,), _ = reading(tmp_path / name, content)
    assert spelled_out(item, Span(0, len(item.text))).splitlines()[-1] == last_line


def test_only_the_rows_that_a_span_touches_are_spelled_out_and_none_without_blocks(tmp_path):
    (item,), _ = reading(tmp_path / "a.csv", "Item,Price\nTea,4\nJam,5\nEgg,6\n")
    jam = Span(start := item.text.index("Jam"), start + 3)
    assert spelled_out(item, jam) == "Jam, Price: 5."
    assert spelled_out(replace(item, blocks=()), Span(0, len(item.text))) == item.text
