from seecite.agent.prompting.tables import spelled_out
from seecite.core.items import Span
from tests.conftest import EXAMPLES


def test_table_rows_are_spelled_out_with_their_headings(report):
    item = report.tools().read.page(str(EXAMPLES / "corpus" / "annual-report.pdf"), 2)
    text = spelled_out(item, Span(0, len(item.text)))
    assert "Old Town, Stations: 22. Old Town, Bikes: 310. Old Town, Repair cost (EUR): 41,300." in text
    assert "We added 120 electric bikes in April." in text
