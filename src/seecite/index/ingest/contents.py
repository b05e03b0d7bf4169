"""Gathering what a reader gives into a file's content: its entries, outline and tables."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from seecite.core.blocks import FileInfo, Heading, Section
from seecite.core.items import Item
from seecite.core.passages import ITEM_WORDS, passages
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Content, Entry
from seecite.index.tables.builder import TableBuilder
from seecite.readers.kinds import kind_of

DATA_KINDS = ("sheet", "data")
DATA_ITEMS_WITH_VECTORS = 1000
"""Further rows of a long sheet, or lines of a long log, are found by keyword alone. By meaning they are all alike."""


class ContentBuilder:
    def __init__(self, record: FileRecord) -> None:
        self.info = FileInfo()
        self._record = record
        self._entries: list[Entry] = []
        self._headings: list[Section] = []
        self._tables = TableBuilder()
        self._data_items = 0

    def add(self, item: Item) -> Entry:
        """Take the file's next item, and give its entry, which has passages but no vectors yet."""
        item = replace(item, source=replace(item.source, path=self._record.path))
        self._tables.add(item)
        self._headings += [
            Section(" ".join(block.text.split()), block.level, item.locate(block.span), item.label)
            for block in item.blocks
            if isinstance(block, Heading) and block.span
        ]
        is_data = kind_of(Path(item.source.member or item.source.path)) in DATA_KINDS and not item.visual
        self._data_items += is_data
        if is_data and self._data_items > DATA_ITEMS_WITH_VECTORS:
            spans = []
        else:
            # An item of flowing text was cut to be one passage already, with room for a table's header.
            spans = passages(item.text) if item.visual else passages(item.text, 3 * ITEM_WORDS // 2)
        self._entries.append(entry := Entry.of(item, spans))
        return entry

    def finish(self) -> Content:
        info = self.info
        record = replace(self._record, title=info.title, metadata=dict(info.metadata), omissions=tuple(info.omissions))
        tables = list(self._tables.finish())
        if len(self._entries) > DATA_ITEMS_WITH_VECTORS:
            pa.default_memory_pool().release_unused()  # Arrow would hold on to what typing a long table took.
        return Content(record, self._entries, info.outline or self._headings, tables)
