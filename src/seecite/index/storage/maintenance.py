"""Keeping the table's indexes and files in order, at a cost that suits its size."""

import math
import warnings
from datetime import timedelta
from pathlib import Path
from typing import Any

from lancedb.index import FTS, Bitmap, BTree, IvfRq

from seecite.index.storage import layout
from seecite.index.storage.rows import VECTOR_COLUMNS

LARGE = 30_000
"""Rows from which a table is not rewritten for every change."""
BACKLOG = 1000
"""Rows of a large table that may wait outside its indexes. Searches scan them."""
WORTH_AN_INDEX = 10_000
"""Vectors from which an index is quicker than a scan."""
_PARTITION = 8192
_LOOKED_UP = {"id": BTree, "item_id": BTree, "path": BTree, "kind": Bitmap}


def index_keywords(table: Any) -> None:
    table.create_index("text", config=FTS(base_tokenizer="icu", stem=True, remove_stop_words=True), name="keywords")


def is_large(table: Any) -> bool:
    return bool(table.count_rows() >= LARGE)


def is_due(table: Any) -> bool:
    """Whether there is work to do, which shows even after a kill. A small table is to have one version only."""
    if not is_large(table):
        return len(table.list_versions()) > 1
    has_lookups = any(index.columns == ["id"] for index in table.list_indices())
    return not has_lookups or table.index_stats("keywords").num_unindexed_rows > BACKLOG


def bring_up_to_date(table: Any, purge: bool, is_local: bool) -> None:
    """`purge` drops deleted rows and their words, which Lance otherwise only hides.

    A small table is always treated so, which keeps its ranks from depending on its history.
    """
    if afresh := purge or not is_large(table):
        index_keywords(table)
    if is_large(table):
        _index_for_scale(table)
    compaction = {"target_rows_per_fragment": 2 * LARGE, "materialize_deletions_threshold": 0.0 if afresh else 0.1}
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


def _index_for_scale(table: Any) -> None:
    present = {index.columns[0]: index.name for index in table.list_indices()}
    for column, kind in _LOOKED_UP.items():
        if column not in present:
            table.create_index(column, config=kind())
    for column in VECTOR_COLUMNS:
        if (count := table.count_rows(f"{column} IS NOT NULL")) < WORTH_AN_INDEX:
            continue
        # The name records the size that it was trained at. Partitions are drawn again at each doubling.
        if (name := f"{column}_{int(math.log2(count))}") != present.get(column):
            config = IvfRq("dot", max(1, count // _PARTITION), num_bits=5, max_iterations=20, sample_rate=128)
            table.create_index(column, config=config, name=name)
            if column in present:
                table.drop_index(present[column])
