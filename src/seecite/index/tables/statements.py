"""Checking an SQL statement, by DuckDB's own parse of it, and finding what it names."""

import json
from collections.abc import Iterator
from typing import Any

from duckdb import DuckDBPyConnection

from seecite.core.errors import UsageError
from seecite.core.tables import PLACE_COLUMNS

type Node = dict[str, Any]

_TABLE_FUNCTIONS = {"range", "generate_series", "unnest"}
_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_ABOUT_THE_ENGINE = {"current_setting", "getvariable", "getenv", "write_log", "json_serialize_plan"}
_ONE_SELECT = "A query is one SELECT statement; it cannot change anything."


class Statement:
    """One SELECT that reads nothing but tables."""

    def __init__(self, connection: DuckDBPyConnection, sql: str) -> None:
        kinds = [statement.type.name for statement in connection.extract_statements(sql)]
        if kinds != ["SELECT"]:
            raise UsageError(_ONE_SELECT + " A PIVOT lists its values with IN." * ("pivot" in sql.lower()))
        self._connection = connection
        self._tree = json.loads(connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])
        if self._tree["error"]:
            raise UsageError(_ONE_SELECT)
        self._nodes = list(_nodes_in(self._tree))
        for node in self._nodes:
            _check(node)

    @property
    def tables(self) -> dict[str, bool]:
        """The names that it reads from, each with whether it defines that name itself, in a WITH."""
        own = {entry["key"].lower() for node in self._nodes for entry in node.get("cte_map", {}).get("map", ())}
        names = [node["table_name"].lower() for node in self._nodes if node.get("type") == "BASE_TABLE"]
        return {name: name in own for name in names}

    @property
    def with_totals(self) -> set[str]:
        """The tables that it asks for with their printed totals."""
        named = (node for node in self._nodes if node.get("type") == "BASE_TABLE")
        return {node["table_name"].lower() for node in named if node["schema_name"].lower() == "with_totals"}

    @property
    def columns(self) -> set[str]:
        """Every name in it that may be a column's."""
        lists = (node.get(key, ()) for node in self._nodes for key in ("column_names", "using_columns"))
        return {name.lower() for names in lists for name in names}

    @property
    def takes_any_column(self) -> bool:
        """Whether it may read columns that it does not name."""
        aliases = {(node["alias"] or node["table_name"]).lower() for node in self._nodes if "table_name" in node}
        whole_rows = {node["column_names"][-1].lower() for node in self._nodes if node.get("class") == "COLUMN_REF"}
        return bool(aliases & whole_rows) or any(
            node.get("class") in ("STAR", "POSITIONAL_REFERENCE")
            or node.get("ref_type") == "NATURAL"
            or node.get("type") == "PIVOT"
            or node.get("column_name_alias")
            for node in self._nodes
        )

    def filter_on_places(self) -> str | None:
        """For a plain SELECT with a WHERE on one table, SQL for the places of the rows that it keeps."""
        node = self._tree["statements"][0]["node"]
        if not node.get("where_clause") or node["from_table"]["type"] != "BASE_TABLE" or node["cte_map"]["map"]:
            return None
        if sum(each.get("type") == "BASE_TABLE" for each in self._nodes) > 1:
            return None
        places = Statement(self._connection, f"SELECT {', '.join(PLACE_COLUMNS)}")._tree
        places["statements"][0]["node"].update(from_table=node["from_table"], where_clause=node["where_clause"])
        return str(self._connection.execute("SELECT json_deserialize_sql(?)", [json.dumps(places)]).fetchall()[0][0])


def _nodes_in(tree: object) -> Iterator[Node]:
    waiting = [tree]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            yield each
            waiting += reversed(each.values())
        elif isinstance(each, list):
            waiting += reversed(each)


def _check(node: Node) -> None:
    kind = str(node.get("type"))
    if kind.endswith("_NODE") and kind not in _READING_NODES:
        raise UsageError(_ONE_SELECT)
    if kind == "SHOW_REF" and not node["query"]:
        raise UsageError("SHOW is not available; `tables` lists the tables.")
    name = node.get("function", node).get("function_name", "").lower()
    if (kind == "TABLE_FUNCTION" and name not in _TABLE_FUNCTIONS) or name in _ABOUT_THE_ENGINE:
        raise UsageError(f"{name}() is not available: a query reads only the tables that `tables` lists.")
