"""A query's result as a person is shown it: the rows that it rests on, and what was assumed."""

from collections.abc import Sequence

from seecite.agent.grounding.quotes import quoted
from seecite.agent.trace import Evidence
from seecite.core.blocks import CELL_BAR, Table
from seecite.core.items import Span
from seecite.core.tables import QueryResult
from seecite.tools.toolbox import Toolbox

_CITED_ROWS = 5


def cited(result: QueryResult, finding: str, values: Sequence[str], tools: Toolbox) -> list[Evidence]:
    """The first few rows that it kept. On a page they have no numbers, and are known by the values that were sought."""
    evidence = []
    for source in result.sources[:_CITED_ROWS]:
        if (item := tools.read.containing(source)) is None:
            continue
        rows = [row for block in item.blocks if isinstance(block, Table) for row in block.rows]
        own = [row for row in rows if source.lines == (row.number, row.number)]
        own = own or [row for row in rows if not source.lines and set(values) & set(row.cells)]
        spans = [Span(row.start, row.start + len(CELL_BAR.join(row.cells))) for row in own]
        evidence += [quoted(item, span, finding) for span in spans] or [Evidence(source, finding)]
    return evidence[:_CITED_ROWS]


def notes(result: QueryResult) -> list[str]:
    """Without the SQL name that each starts with."""
    return [note.partition(": ")[2] or note for note in result.notes]
