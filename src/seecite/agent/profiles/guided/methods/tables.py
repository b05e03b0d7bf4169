"""Counts, totals, extremes and look-ups in a table, by a query that code writes and the reply shows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from seecite.agent.answer import Conclusion
from seecite.agent.outcomes.premises import mentions
from seecite.agent.profiles.guided.methods.arithmetic import combined, with_unit
from seecite.agent.profiles.guided.methods.table_results import cited, notes
from seecite.agent.profiles.guided.methods.table_words import TableMatch, among, description, is_dated, is_numeric
from seecite.agent.profiles.guided.methods.values import Found
from seecite.agent.profiles.guided.reading import Reader
from seecite.agent.prompting.caller import Steps
from seecite.agent.understanding.question import Question
from seecite.core.blocks import Table
from seecite.core.errors import UsageError
from seecite.core.retrieval import RetrievedItem
from seecite.core.tables import Column, QueryResult, Scalar, TableInfo
from seecite.core.terms import stems
from seecite.models.text import reranker, word_vectors
from seecite.tools.toolbox import Toolbox

_TABLES_TRIED = 4
_FEW_FILES, _LONG_TABLES, _LONG = 500, 12, 15
_MOST_GROUPS = 12
_PRICE, _OF_PRICE = "price cost", 0.55
_EXTREMES = {"most": "DESC", "later": "DESC", "least": "ASC", "earlier": "ASC"}
_MONEY = "price cost charge amount revenue"
"""What a measure is compared with when the question names no column."""


@dataclass(frozen=True)
class _Plan:
    match: TableMatch
    measure: Column | None
    """None where rows are counted."""
    where: Sequence[str]
    caveats: Sequence[str]

    def run(self, tools: Toolbox, select: str, ending: str = "") -> tuple[str, QueryResult]:
        where = f" WHERE {' AND '.join(self.where)}" if self.where else ""
        sql = f"SELECT {select} FROM {self.match.table.name}{where} {ending}".strip()
        return sql, tools.sql.query(sql)


def answer(reader: Reader, question: Question, hits: Sequence[RetrievedItem]) -> Steps[Conclusion | None]:
    yield from ()
    tools = reader.episode.tools
    if question.kind == "fact":
        question = replace(question, operation=None)
    elif not (question.operation or question.kind == "calculation"):
        return None
    if question.operation == "count" and question.value not in ("number", "other"):
        return None
    tables = _tables_at(hits[: 3 if question.kind == "fact" and not question.of("subject") else None], tools)
    # A question seldom has the words of a long table's cells, so a search may miss it.
    if question.operation and tools.files.count <= _FEW_FILES:
        long = sorted((table for table in tools.sql.tables() if table not in tables), key=lambda table: -table.rows)
        tables += [table for table in long[:_LONG_TABLES] if table.rows >= _LONG]
    tables.sort(key=lambda table: -reranker.score(question.text, description(table)))
    # A table that is too large for a query's limits is left to be read like any text.
    with suppress(UsageError):
        plans = [plan for table in tables[:_TABLES_TRIED] if (plan := _planned(question, table, tools))]
        if (plan := min(plans, key=_misfit, default=None)) and not _is_told_in_words(plan, hits):
            return _by_sides(plan, tools) if question.sides and question.operation else _concluded(plan, tools)
    return None


def _tables_at(hits: Sequence[RetrievedItem], tools: Toolbox) -> list[TableInfo]:
    """Those that the hits hold a part of. A table without headings cannot be asked about."""
    parts = [(found.item.source, block) for found in hits for block in found.item.blocks if isinstance(block, Table)]
    held = {(source.path, source.member, block.header.cells[-1]) for source, block in parts if block.header}
    pages = {(source.path, source.page) for source, _ in parts}
    return [
        table
        for table in (tools.within({path for path, _, _ in held}).sql.tables() if held else [])
        if table.rows > 1
        and ((table.source.path, table.source.page) in pages or table.rows >= _LONG)
        and any((table.source.path, table.source.member, column.heading) in held for column in table.columns)
    ]


def _planned(question: Question, table: TableInfo, tools: Toolbox) -> _Plan | None:
    match = TableMatch.of(question, table, tools)
    operation, caveats = question.operation, []
    usable = [column for column in table.columns if _can_measure(column, question) and column.name not in match.values]
    measure = next(iter(match.columns_named(usable)), None)
    unknown_subjects, unknown_words = match.unexplained()
    is_likely = question.kinds[question.kind] >= max(question.kinds.values())
    # A sheet is a list of like things. A page's table may be a part of one, or a layout, so it gets no allowance.
    is_printed = table.source.page is not None and table.source.lines is None
    if is_printed and operation == "count" and measure is None:
        return None
    allowed = 0 if is_printed or question.kind == "fact" else is_likely + bool(match.values)
    if unknown_subjects or len(unknown_words) > allowed:
        return None
    if measure is None and operation != "count" and not _counts_rows(match):
        # A field that is named must be the table's own subject, as "sales" is of a sheet called Sales.
        if not (operation and usable) or stems(question.words("field")) & stems(" ".join(unknown_words)):
            return None
        if unknown_words and len(usable) > 1 and not _is_of_money(question, unknown_words):
            return None
        measure = max(usable, key=lambda column: reranker.score(_MONEY, column.heading) + 5 * bool(column.unit))
        caveats = [f"The column “{measure.heading}” was taken to be what is meant."] * (len(usable) > 1)
    if not (match.values or match.columns_named(table.columns) or stems(question.text) & stems(description(table))):
        return None
    if question.sides and operation:
        return _Plan(match, measure, [], caveats)
    if (where := match.conditions(measure)) is None:
        return None
    return _Plan(match, measure, where, caveats)


def _is_told_in_words(plan: _Plan, hits: Sequence[RetrievedItem]) -> bool:
    """Whether the best hit's prose has a word of the question that the table lacks, such as "busiest"."""
    blocks = (block for found in hits[:1] for block in found.item.blocks if not isinstance(block, Table))
    prose = " ".join(block.text for block in blocks)
    words = [word for word in plan.match.unexplained()[1] if word_vectors.similarity(word, _PRICE) <= _OF_PRICE]
    return not plan.match.values and any(mentions(prose, word) for word in words)


def _is_of_money(question: Question, words: Sequence[str]) -> bool:
    """A table's prices tell which is dearest, but no column need tell which is busiest."""
    return question.value in ("money", "total") or any(
        word_vectors.similarity(word, _PRICE) > _OF_PRICE for word in words
    )


def _misfit(plan: _Plan) -> int:
    match = plan.match
    sort = stems(match.question.words("document"))
    return len(match.unexplained()[1]) + 2 * bool(sort and not sort & stems(description(match.table)))


def _can_measure(column: Column, question: Question) -> bool:
    if question.operation in ("earlier", "later"):
        return is_dated(column)
    return is_numeric(column) or question.kind == "fact"


def _counts_rows(match: TableMatch) -> bool:
    """Whether what is compared is a number of rows, as in "which mechanic has the most jobs"."""
    question, table = match.question, match.table
    counted = stems(question.words("field") or question.text) - stems(
        " ".join(each.heading for each in table.columns[1:])
    )
    names_rows = counted & stems(f"{description(table).partition(':')[0]} {table.columns[0].heading}")
    return question.operation in ("most", "least") and bool(names_rows) and bool(_group(match, skip_first=True))


def _group(match: TableMatch, skip_first: bool = False) -> Column | None:
    """The text column that the question asks about, as "which shop" does."""
    columns = match.table.columns[skip_first:]
    return next(
        iter(match.columns_named(c for c in columns if c.type == "VARCHAR" and c.name not in match.values)), None
    )


def _concluded(plan: _Plan, tools: Toolbox) -> Conclusion | None:
    operation, measure = plan.match.question.operation, plan.measure
    if operation in _EXTREMES:
        return _extreme(plan, tools)
    if plan.match.question.kind == "calculation" and (listed := _by_group(plan, tools)):
        return listed
    if operation in ("difference", "percent") or not (operation or plan.where):
        return None
    function = "round(avg({}), 2)" if operation == "average" else "sum({})" if operation else "{}"
    sql, result = plan.run(tools, function.format(measure.name) if measure else "count(*)")
    if len(result.rows) != 1 or result.rows[0][0] is None:
        return None
    if not result.rows[0][0] and plan.match.unexplained()[1]:
        return None  # No row may only mean that the question was misread.
    text = _spelled(result.rows[0][0], measure)
    return Conclusion(text, sql, cited(result, text, plan.match.named, tools), caveats=[*plan.caveats, *notes(result)])


def _by_group(plan: _Plan, tools: Toolbox) -> Conclusion | None:
    """A line for each value of a column that is named, as in "revenue for each shop"."""
    group, measure = _group(plan.match), plan.measure
    if not (group and measure and is_numeric(measure)) or plan.match.values:
        return None
    amount = f"round(avg({measure.name}), 2)" if plan.match.question.operation == "average" else f"sum({measure.name})"
    sql, result = plan.run(tools, f"{group.name}, {amount}", f"GROUP BY 1 ORDER BY 2 DESC LIMIT {_MOST_GROUPS + 1}")
    text = "\n".join(f"- {name}: {_spelled(value, measure)}" for name, value in result.rows)
    if plan.match.question.operation == "total":
        text = f"{_spelled(plan.run(tools, amount)[1].rows[0][0], measure)} in all:\n{text}"
    is_short = 1 < len(result.rows) <= _MOST_GROUPS
    return (
        Conclusion(text, sql, cited(result, text, [str(name) for name, _ in result.rows], tools), caveats=notes(result))
        if is_short
        else None
    )


def _extreme(plan: _Plan, tools: Toolbox) -> Conclusion | None:
    match, measure = plan.match, plan.measure
    named = _group(match, skip_first=measure is None)
    texts = [column for column in match.table.columns if column.type == "VARCHAR" and column.name not in match.values]
    if not (label := named or _most_telling(match, texts, tools)):
        return None
    order = f"ORDER BY 2 {_EXTREMES[match.question.operation or '']} NULLS LAST LIMIT 2"
    if measure is None or (named and is_numeric(measure)):
        amount = f"sum({measure.name})" if measure else "count(*)"
        sql, result = plan.run(tools, f"{label.name}, {amount}", f"GROUP BY 1 {order}")
    else:
        sql, result = plan.run(tools, f"{label.name}, {measure.name}", order)
    if len(result.rows) < 2 or result.rows[0][1] == result.rows[1][1] or result.rows[0][0] is None:
        return None
    winner, amount = str(result.rows[0][0]), _spelled(result.rows[0][1], measure)
    rows = replace(plan, where=[*plan.where, among(label.name, [winner])]).run(tools, "*")[1]
    working = f"{sql} gives {winner}: {amount}, ahead of {result.rows[1][0]}: {_spelled(result.rows[1][1], measure)}"
    text = winner if named or match.question.value not in ("money", "number", "total") else f"{amount} ({winner})"
    return Conclusion(text, working, cited(rows, text, [winner], tools), caveats=[*plan.caveats, *notes(result)])


def _most_telling(match: TableMatch, columns: Sequence[Column], tools: Toolbox) -> Column | None:
    """The column that best names a row: the one with most distinct values that are words, and not codes."""
    if len(columns) < 2:
        return next(iter(columns), None)
    counts = ", ".join(f"count(DISTINCT regexp_replace({column.name}, '[0-9]', '', 'g'))" for column in columns)
    (distinct,) = tools.sql.query(f"SELECT {counts} FROM {match.table.name}").rows
    return max(zip(columns, map(str, distinct), strict=True), key=lambda pair: int(pair[1]))[0]


def _by_sides(plan: _Plan, tools: Toolbox) -> Conclusion | None:
    """One sum for each of the things or periods that are compared."""
    question, values, queries = plan.match.question, {}, []
    for side in question.sides:
        match = TableMatch.of(question.without_other_sides(side), plan.match.table, tools)
        usable = [column for column in match.table.columns if _can_measure(column, question)]
        measure = next(iter(match.columns_named(usable)), plan.measure)
        if (where := match.conditions(measure)) is None:
            return None
        function = "count(*)" if not measure else f"{'min' if is_dated(measure) else 'sum'}({measure.name})"
        sql, result = replace(plan, where=where).run(tools, function)
        if sql in queries or not isinstance(cell := result.rows[0][0], int | float | Decimal | date):
            return None
        queries.append(sql)
        name = next((own for each in match.values.values() for own in each if stems(own) & stems(side.text)), side.text)
        text, value = _spelled(cell, measure), cell if isinstance(cell, date) else Decimal(str(cell))
        values[name] = Found(text, cited(result, text, match.named, tools)[:2], value)
    conclusion = combined(question, values)
    working = conclusion and f"{'; '.join(queries)}. {conclusion.explanation}"
    return conclusion and replace(conclusion, explanation=working or "", caveats=plan.caveats)


def _spelled(cell: Scalar, column: Column | None) -> str:
    if isinstance(cell, bool) or not isinstance(cell, int | float | Decimal):
        return str(cell)
    # A year or an extension has no thousands to group.
    is_plain = isinstance(cell, int) and 0 <= cell < 10_000 and not (column and column.unit)
    return str(cell) if is_plain else with_unit(Decimal(str(cell)), column.unit if column else "")
