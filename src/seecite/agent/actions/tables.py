"""The tools that compute: `query` on tables, and `calculate` on the numbers of the evidence."""

from typing import Literal

from seecite.agent.actions.tool import ToolCall, first_of, report
from seecite.agent.episode import Episode, Observation
from seecite.agent.grounding.arithmetic import UnsoundError, work_out
from seecite.agent.grounding.claims import operands_in
from seecite.agent.prompting.fields import Statements, Thought
from seecite.core.blocks import CELL_BAR
from seecite.core.errors import UsageError
from seecite.core.tables import TableInfo

_MOST_ROWS, _MOST_COLUMNS = 60, 40
_LONGEST_ROW = 600


class Query(ToolCall):
    tool: Literal["query"]
    sql: Thought

    def __str__(self) -> str:
        return self.sql

    def use(self, episode: Episode) -> Observation:
        result = episode.tools.sql.query(self.sql)
        rows = [CELL_BAR.join("" if cell is None else str(cell) for cell in row) for row in result.rows]
        rows = [row[:_LONGEST_ROW] + "…" * (len(row) > _LONGEST_ROW) for row in rows]
        lines = [CELL_BAR.join(result.columns), *first_of(rows, _MOST_ROWS, "Filter or aggregate.")]
        return report([*lines, f"Rows: {len(rows)}", *result.notes], result.sources)


class Calculate(ToolCall):
    tool: Literal["calculate"]
    calculations: Statements

    def __str__(self) -> str:
        return "; ".join(self.calculations)

    def use(self, episode: Episode) -> Observation:
        state = episode.state
        evidence = [(entry, state.items[entry.source]) for entry in state.trace.evidence]
        try:
            results = work_out(self.calculations, operands_in(state.question, evidence), state.results)
        except UnsoundError as error:
            raise UsageError(str(error)) from None
        state.results += results
        state.node.summary = "; ".join(map(str, results))
        return Observation()


def described_table(table: TableInfo) -> str:
    columns = [" ".join(filter(None, [each.name, each.type, each.unit and f"({each.unit})"])) for each in table.columns]
    listed = ", ".join(first_of(columns, _MOST_COLUMNS, "Select one row to see them."))
    page = f" on page {table.source.page}" if table.source.page else ""
    return f"SQL table {table.name}{page}, {table.rows} rows: {listed}"
