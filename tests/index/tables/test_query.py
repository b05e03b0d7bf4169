import json
from datetime import date
from decimal import Decimal

import pytest

from seecite.core.errors import UsageError
from seecite.index.tables.query import Limits, StoredTable, run_query
from tests.index.tables.building import table_of


@pytest.fixture(scope="module")
def tables():
    costs = table_of("Item|Due|Cost / Roof|2025-03-01|£0.10 / Door|2025-04-01|£0.20 / Gate||£5 / Total||£5.30")
    return costs | {"other": StoredTable(costs["t"].info, lambda: pytest.fail("It was not named."))}


def test_money_totals_exactly_and_once(tables):
    result = run_query("SELECT sum(Cost) AS sum, count(*) AS n, max(due) AS last FROM T;", tables)
    assert (result.columns, result.rows) == (["sum", "n", "last"], [(Decimal("5.30"), 3, date(2025, 4, 1))])
    assert list(map(str, result.sources)) == ["t.csv, lines 2-5"]
    assert "printed totals" in result.notes[0]
    assert json.loads(json.dumps(result.to_json()))["rows"] == [[5.3, 3, "2025-04-01"]]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("FROM t LIMIT 1", [("Roof", date(2025, 3, 1), Decimal("0.10"))]),
        ("SELECT count(*) FROM t", [(3,)]),
        ("SELECT _row FROM t WHERE item = 'Door'", [(3,)]),
        ("SELECT cost FROM with_totals.t WHERE item = 'Total'", [(Decimal("5.30"),)]),
        ("WITH dear AS (SELECT item FROM t WHERE cost > 1) SELECT count(*) FROM dear JOIN t USING (item)", [(1,)]),
        ("SELECT cost * 2 AS twice FROM t WHERE twice > 1 -- dear", [(10,)]),
        ("SELECT 1 UNION ALL SELECT sum(range) FROM range(4)", [(1,), (6,)]),
        ("SELECT list(item ORDER BY item), INTERVAL 2 DAY FROM t", [("Door, Gate, Roof", "2 days")]),
    ],
)
def test_queries(tables, sql, rows):
    assert run_query(sql, tables).rows == rows


def test_a_filter_cites_the_rows_that_it_kept(tables):
    assert list(map(str, run_query("SELECT sum(cost) FROM t WHERE cost < 1", tables).sources)) == ["t.csv, lines 2-3"]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT price FROM t", "t has item, due, cost"),
        ("SELECT * FROM others", "Try other"),
        ("SELEC 1", "SELEC"),
        ("", "one SELECT"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("DROP VIEW t", "one SELECT"),
        ("WITH a AS (DELETE FROM t RETURNING *) FROM a", "one SELECT"),
        ("SET memory_limit = '9GB'", "one SELECT"),
        ("COPY t TO '{file}'", "one SELECT"),
        ("FROM '{file}'", "no table"),
        ("FROM read_csv('{file}')", "not available"),
        ("FROM duckdb_settings()", "not available"),
        ("SELECT current_setting('threads')", "not available"),
        ("SELECT item::INT FROM t", "Roof"),
        ("SELECT CASE WHEN range > 9000 THEN error('late') END FROM range(9999)", "late"),
        ("FROM range(10001)", "over 10,000 rows"),
        ("SELECT repeat('x', 30000000)", "over 20 MB"),
    ],
)
def test_what_cannot_run_gets_one_line_that_says_why(tables, tmp_path, sql, message):
    (file := tmp_path / "own.csv").write_text("a\n1\n")
    with pytest.raises(UsageError, match=message) as raised:
        run_query(sql.format(file=file), tables)
    assert "\n" not in str(raised.value) and file.read_text() == "a\n1\n"


@pytest.mark.parametrize(
    ("sql", "limits", "message"),
    [
        ("SELECT sum(hash(range)) FROM range(1000000000000)", Limits(seconds=0.3), "took over 0.3 s"),
        ("SELECT len(list(range::VARCHAR)) FROM range(30000000)", Limits(memory=10**8), "over 100 MB"),
    ],
)
def test_a_query_is_stopped_at_its_limits_and_the_next_one_runs(tables, sql, limits, message):
    with pytest.raises(UsageError, match=message):
        run_query(sql, tables, limits)
    assert run_query("SELECT 1", {}).rows == [(1,)]
