"""Which items a library holds and how they refer to each other, without their content."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import PurePath

import pyarrow as pa
import pyarrow.compute as pc

from seecite.core.source import Source
from seecite.core.terms import TERM, term, terms
from seecite.index import rows
from seecite.index.files import FileRecord

_LONGEST_TITLE = 8
_NAMESAKES = 4
"""A title that more items share, such as "Introduction", names none of them."""


class Catalogue:
    """Each view of it is worked out when first needed."""

    def __init__(self, table: pa.Table) -> None:
        self._files = table.filter(pc.field("kind") == "file").select(rows.FILE_COLUMNS)
        self._items = table.filter(pc.field("kind") == "item").sort_by("id")

    @cached_property
    def files(self) -> dict[str, FileRecord]:
        return {row["path"]: FileRecord(**row) for row in self._files.sort_by("path").to_pylist()}

    @cached_property
    def by_id(self) -> dict[str, FileRecord]:
        return {rows.file_id(path): record for path, record in self.files.items()}

    @cached_property
    def sizes(self) -> set[int]:
        return set(self._files["size"].to_pylist())

    @cached_property
    def by_content(self) -> dict[tuple[str, str], str]:
        """A file's path, by its digest and its suffix."""
        return {(record.digest, PurePath(path).suffix.lower()): path for path, record in self.files.items()}

    @cached_property
    def sources(self) -> dict[str, Source]:
        """By item id. A file's items are in their order."""
        return {row["id"]: rows.source_in(row) for row in self._items.select(["id", *rows.SOURCE_COLUMNS]).to_pylist()}

    @cached_property
    def ids(self) -> dict[Source, str]:
        return {source: item_id for item_id, source in self.sources.items()}

    @cached_property
    def by_file(self) -> dict[str, list[str]]:
        grouped = defaultdict(list)
        for path, item_id in zip(self._items["path"].to_pylist(), self._items["id"].to_pylist(), strict=True):
            grouped[path].append(item_id)
        return dict(grouped)

    @cached_property
    def files_with_pixels(self) -> set[str]:
        return set(self._items.filter(pc.field("visual"))["path"].unique().to_pylist())

    @cached_property
    def pictures(self) -> dict[str, list[str]]:
        """For each text that embeds pictures, those of them that are indexed. No other file is ever opened."""
        embedding = self._items.filter(pc.list_value_length(pc.field("embeds")) > 0).select(["id", "path", "embeds"])
        found = {row["id"]: self._embedded(row["path"], row["embeds"]) for row in embedding.to_pylist()}
        return {item_id: pictures for item_id, pictures in found.items() if pictures}

    @cached_property
    def owners(self) -> dict[str, list[str]]:
        """For each embedded picture, the texts that it belongs to."""
        owners = defaultdict(list)
        for item_id, pictures in self.pictures.items():
            for picture in pictures:
                owners[picture].append(item_id)
        return dict(owners)

    def titled(self, text: str) -> list[str]:
        """The items whose heading or file name the text mentions. Of overlapping titles, the longest counts."""
        found = list(TERM.finditer(text))
        words = tuple(map(term, found))
        named, reached = [], 0
        for start in range(len(words)):
            ends = range(min(start + _LONGEST_TITLE, len(words)), max(start, reached), -1)
            end = next((end for end in ends if words[start:end] in self._titles), None)
            # One word is a title only with its capital.
            if end and (end - start > 1 or found[start][0][0].isupper()):
                named += self._titles[words[start:end]]
                reached = end
        return list(dict.fromkeys(named))

    @cached_property
    def _titles(self) -> dict[tuple[str, ...], list[str]]:
        firsts = {(source.path, source.heading): item_id for item_id, source in reversed(self.sources.items())}
        titles = defaultdict(list)
        for (path, heading), item_id in firsts.items():
            if item_id not in self.owners:
                # "Lush (company)" and "Boston, Lincolnshire" are mentioned by their first part.
                titles[tuple(terms(re.sub(r"\(.*\)$|,.*", "", heading or PurePath(path).stem)))].append(item_id)
        return {title: ids for title, ids in titles.items() if len(ids) <= _NAMESAKES}

    def _embedded(self, path: str, references: list[str]) -> list[str]:
        found = []
        for reference in references:
            if reference.startswith("#"):
                found += [own for own in self.by_file[path] if self.sources[own].part == int(reference[1:])]
            elif (target := os.path.normpath(PurePath(path).parent / reference)) in self.files_with_pixels:
                found += self.by_file[target][:1]
        return list(dict.fromkeys(found))
