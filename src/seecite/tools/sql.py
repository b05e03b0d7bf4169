"""The tools that list the tables in scope, and query them."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from seecite.core.tables import QueryResult, TableInfo
from seecite.index.retrieval.scope import Scope
from seecite.index.tables.query import StoredTable, run_query


class Sql:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def tables(self) -> list[TableInfo]:
        return list(self._in_scope().values())

    def query(self, sql: str) -> QueryResult:
        """One read-only statement. A table that is out of scope does not exist for it."""
        store, files = self._scope.searcher.store, self._scope.catalogue.files
        stored = {
            info.name: StoredTable(info, partial(store.parquet, row_id, files[info.source.path].digest))
            for row_id, info in self._in_scope().items()
        }
        result = run_query(sql, stored)
        # Rows that are hidden, for one, are in no total.
        read = dict.fromkeys(source.path for source in result.sources)
        omitted = [f"{Path(path).name}: {omission}." for path in read for omission in files[path].omissions]
        return replace(result, notes=[*result.notes, *omitted])

    def _in_scope(self) -> dict[str, TableInfo]:
        scope = self._scope
        return {row_id: info for row_id, info in scope.catalogue.tables.items() if scope.admits(info.source)}
