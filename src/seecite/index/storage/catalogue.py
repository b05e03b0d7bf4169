"""Which items a library holds and how they refer to each other, without their content."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

import pyarrow as pa

from seecite.core.items import short_title
from seecite.core.paths import folder_of
from seecite.core.source import Source
from seecite.core.tables import TableInfo
from seecite.core.terms import TERM, term, terms
from seecite.index.storage import rows
from seecite.index.storage.records import FileRecord
from seecite.index.tables.names import table_names
from seecite.readers.kinds import has_words

_LONGEST_TITLE = 8
_NAMESAKES = 4
"""A title that more items share, such as "Introduction", names none of them."""


@dataclass(frozen=True)
class Selection:
    """Some of the files, or with no `paths` all of them, and what there is to search in them."""

    paths: Collection[str] | None
    items: int
    has_text_vectors: bool
    has_pictures: bool


class Catalogue:
    """The files and items of one commit. Each view is worked out when first needed, so opening reads only records."""

    def __init__(self, files: pa.Table, scan: Callable[[str, list[str]], pa.Table]) -> None:
        self.files = rows.records_in(files)
        self._scan = scan

    def selection(self, paths: Collection[str] | None) -> Selection:
        return self._everything if paths is None else self._selected(paths)

    @cached_property
    def item_count(self) -> int:
        return sum(record.items for record in self.files.values())

    @cached_property
    def unfinished(self) -> list[FileRecord]:
        return [record for record in self.files.values() if record.pending and not record.problem]

    @cached_property
    def by_id(self) -> dict[str, FileRecord]:
        return {rows.file_id(path): record for path, record in self.files.items()}

    @cached_property
    def folders_by_id(self) -> dict[str, str]:
        """Every folder above an indexed file."""
        folders, found = set[str](), set(self.files)
        while found := set(map(folder_of, found)) - folders:
            folders |= found
        return {rows.file_id(folder): folder for folder in folders}

    @cached_property
    def sources(self) -> dict[str, Source]:
        """By item id. A file's items are in their order."""
        return {row["id"]: rows.source_in(row) for row in self._items.select(["id", *rows.SOURCE_COLUMNS]).to_pylist()}

    @cached_property
    def item_ids(self) -> list[str]:
        return list(self._items["id"].to_pylist())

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
    def keywords_only(self) -> set[str]:
        """The items that have no vectors."""
        return set(self._items["id"].filter(self._items["keywords_only"].cast(pa.bool_())).to_pylist())

    @cached_property
    def lengths(self) -> dict[str, tuple[int | None, float | None]]:
        """Each file's pages and seconds, where it has them."""
        own = self._items.filter(self._items["member"].is_null())
        ends = own.group_by("path").aggregate([("page", "max"), ("end", "max")]).to_pylist()
        return {row["path"]: (row["page_max"], row["end_max"]) for row in ends}

    @cached_property
    def tables(self) -> dict[str, TableInfo]:
        """By row id, each with its name in SQL."""
        found = self._scan("kind = 'table'", ["id", "path", "table_info"])
        stored = found.sort_by([("path", "ascending"), ("id", "ascending")]).to_pylist()
        infos = {row["id"]: rows.table_info_in(row) for row in stored}
        named = zip(infos.items(), table_names(list(infos.values())), strict=True)
        return {row_id: replace(info, name=name) for (row_id, info), name in named}

    @cached_property
    def pictures(self) -> dict[str, list[str]]:
        """For each text that embeds pictures, those of them that are indexed. No other file is ever opened."""
        embedding = self._scan("kind = 'item' AND array_length(embeds) > 0", ["id", "path", "embeds"]).sort_by("id")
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

    def sources_of(self, item_ids: Iterable[str]) -> list[Source]:
        """The sources of those of these items that are still there."""
        return [self.sources[item_id] for item_id in item_ids if item_id in self.sources]

    def file_of(self, item_id: str) -> FileRecord | None:
        return self.by_id.get(item_id.partition(".")[0])

    def stands_alone(self, item_id: str) -> bool:
        """Whether it is a picture or a shot that is part of no document."""
        record = self.file_of(item_id)
        return record is not None and not has_words(record.path) and item_id not in self.owners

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
                # "Boston, Lincolnshire" is mentioned by its first part.
                title = short_title(heading or PurePath(path).stem).partition(",")[0]
                titles[tuple(terms(title))].append(item_id)
        return {title: ids for title, ids in titles.items() if len(ids) <= _NAMESAKES}

    @cached_property
    def _items(self) -> pa.Table:
        return self._scan("kind = 'item'", ["id", "keywords_only", *rows.SOURCE_COLUMNS]).sort_by("id")

    @cached_property
    def _everything(self) -> Selection:
        return replace(self._selected(self.files), paths=None)

    def _selected(self, paths: Collection[str]) -> Selection:
        records = [self.files[path] for path in paths if path in self.files]
        return Selection(
            paths,
            sum(record.items for record in records),
            any(record.items and record.pending != "vectors" for record in records),
            any(record.pictures for record in records),
        )

    def _embedded(self, path: str, references: list[str]) -> list[str]:
        found = []
        for reference in references:
            if reference.startswith("#"):
                found += [own for own in self.by_file.get(path, []) if self.sources[own].part == int(reference[1:])]
            elif (target := self.files.get(_beside(path, reference))) and target.pictures:
                found.append(rows.item_id(target.path, 0))
        return list(dict.fromkeys(found))


def _beside(path: str, reference: str) -> str:
    scheme, joint, rest = path.rpartition("://")
    target = PurePath(rest).parent / reference
    return scheme + joint + (posixpath.normpath(target.as_posix()) if joint else os.path.normpath(target))
