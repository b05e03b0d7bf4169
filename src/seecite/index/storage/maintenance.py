"""Keeping the table's indexes and files in order, at a cost that suits its size."""

import warnings
from datetime import timedelta
from pathlib import Path
from typing import Any

from lancedb.index import Bitmap, BTree

from seecite.index.storage import layout

LARGE = 30_000
"""Rows from which a table is not rewritten for every change."""
BACKLOG = 1000
"""Rows of a large table that may wait outside its indexes. Lookups scan them."""
FRAGMENT_ROWS = 8000
"""Removing a file rewrites the fragments that held it."""
_LOOKED_UP = {"id": BTree, "item_id": BTree, "path": BTree, "kind": Bitmap}


def is_large(table: Any) -> bool:
    return bool(table.count_rows() >= LARGE)


def is_due(table: Any) -> bool:
    """Whether there is work to do, which shows even after a kill. A small table is to have one version only."""
    if not is_large(table):
        return len(table.list_versions()) > 1
    lookups = [index.name for index in table.list_indices() if index.columns == ["id"]]
    return not lookups or table.index_stats(lookups[0]).num_unindexed_rows > BACKLOG


def bring_up_to_date(table: Any, purge: bool, is_local: bool) -> None:
    """`purge` drops deleted rows, which Lance otherwise only hides."""
    _index_lookups(table)
    deleted_share = 0.0 if purge or not is_large(table) else 0.1
    compaction = {"target_rows_per_fragment": FRAGMENT_ROWS, "materialize_deletions_threshold": deleted_share}
    # Its default batches and buffer take gigabytes, since absent vectors need room too.
    _optimize(table, compaction | {"batch_size": 1024, "io_buffer_size": 64 << 20}, is_local)


def discard_failed_writes(table: Any, location: str) -> None:
    """Give back the room that a failed commit took, as on a full disk, where it would add up with each try."""
    if is_local := "://" not in location:
        # Lance's own clean-up spares files that are newer than the latest commit.
        folder = Path(location, layout.TABLE)
        committed = max(path.stat().st_mtime_ns for path in folder.glob("_versions/*.manifest"))
        for path in folder.glob("*/**/*"):
            if path.parent.name != "_versions" and path.is_file() and path.stat().st_mtime_ns > committed:
                path.unlink()
    _optimize(table, {"max_source_rows": 1}, is_local)  # With this budget nothing is rewritten.


def _optimize(table: Any, compaction: dict[str, float], is_local: bool) -> None:
    # Lance warns that this can fail a reader, which the store allows for.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        table.optimize(cleanup_older_than=timedelta(0), delete_unverified=is_local, compaction_options=compaction)


def _index_lookups(table: Any) -> None:
    """Any other index is of format 1, which searched through Lance."""
    wanted = _LOOKED_UP if is_large(table) else {}
    present = {index.columns[0]: index.name for index in table.list_indices()}
    for column in present.keys() - _LOOKED_UP.keys():
        table.drop_index(present[column])
    for column in wanted.keys() - present.keys():
        table.create_index(column, config=wanted[column]())
