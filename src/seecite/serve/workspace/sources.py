"""The rows of the list of files: the open part of the tree, with each file's state."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePath
from typing import Any, Literal

from seecite.core.folding import folded
from seecite.core.paths import is_remote, is_under
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import file_id
from seecite.readers.kinds import kind_of
from seecite.serve.workspace.folders import Tree

ROWS_AT_ONCE = 100
State = Literal["waiting", "reading", "ready", "failed", "locked", "changed", "missing"]
Order = Literal["name", "newest", "largest", "kind"]


@dataclass(frozen=True)
class Condition:
    state: State
    cause: str = ""
    cure: str = ""


def condition_of(record: FileRecord) -> Condition:
    """How an indexed file stands. This looks at the disk, so it is for the files on show."""
    if record.problem:
        return _failure(record.problem)
    if record.pending and not record.digest:
        return Condition("waiting")
    if not is_remote(record.path) and not record.is_current():
        if os.path.lexists(record.path):
            return Condition("changed", "It has changed since it was read.", "It is left out until it is read again.")
        return Condition("missing", "It was moved or deleted, or its drive is not connected.", "It is left out.")
    if record.pending:
        return Condition("waiting")
    if not record.items:
        return Condition("failed", "It holds no words or pictures.", "Check that it is the right file.")
    return Condition("ready", " ".join(map(sentence, record.omissions)))


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:].rstrip('.')}." if words else ""


def _failure(problem: str) -> Condition:
    """A reader's message is a cause, and after a semicolon a cure, which may be meant for the command line."""
    cause, _, cure = problem.partition("; ")
    if "locked with a password" in cause:
        return Condition("locked", sentence(cause), "That password did not open it." * ("none of" in cure))
    return Condition("failed", sentence(cause), sentence(cure) or "Check that it opens in its own program.")


@dataclass
class Listing:
    """What a person has asked to see of a tree."""

    tree: Tree
    queued: Collection[str]
    reading: str | None
    toggled: Collection[str] = ()
    """Ids of folders. Tops start open, as does a folder that is alone in its parent; while filtering, all do."""
    more: Mapping[str, int] = field(default_factory=dict)
    """By folder id, how many times its further rows were asked for."""
    words: str = ""
    only_problems: bool = False
    order: Order = "name"

    def __post_init__(self) -> None:
        self._wanted = folded(self.words).split()
        self._count = cache(self._count_under)
        self._files = cache(self._matching_files)
        self._shown = 0

    def rows(self) -> list[dict[str, Any]]:
        return list(self._rows_in("", self.tree.tops, [], 0))

    def _rows_in(self, parent: str, folders: Collection[str], files: list[str], depth: int) -> Iterator[dict[str, Any]]:
        subfolders = sorted(filter(self._count, folders), key=lambda path: _natural(self.tree.name_of(path)))
        entries = [*subfolders, *sorted(files, key=self._rank)]
        most = ROWS_AT_ONCE * (1 + self.more.get(parent, 0))
        for number, path in enumerate(entries[:most]):
            self._shown += 1
            row = {"id": file_id(path), "name": self.tree.name_of(path), "depth": depth}
            if number < len(subfolders):
                yield from self._folder_rows(path, row, is_alone=len(entries) == 1)
            else:
                yield row | self._file_row(path)
        if len(entries) > most:
            yield {"id": parent, "kind": "more", "depth": depth, "files": len(entries) - most}

    def _folder_rows(self, path: str, row: dict[str, Any], is_alone: bool) -> Iterator[dict[str, Any]]:
        # A filter that matches most of a large library must not open all of it.
        is_filtered = (bool(self._wanted) or self.only_problems) and self._shown < ROWS_AT_ONCE
        starts_open = not row["depth"] or is_alone or is_filtered
        is_open = starts_open != (row["id"] in self.toggled)
        is_read = row["id"] in self.tree.catalogue.folders_by_id
        unread = 0 if is_open else sum(is_under(each, path) for each in self.tree.unread)
        yield row | {
            "kind": "folder",
            "open": is_open,
            "files": self._count(path),
            "unread": unread,
            "choosable": is_read,
        }
        if is_open:
            yield from self._rows_in(row["id"], self.tree.subfolders.get(path, ()), self._files(path), row["depth"] + 1)

    def _file_row(self, path: str) -> dict[str, Any]:
        record = self.tree.catalogue.files.get(path)
        condition = condition_of(record) if record else Condition("waiting")
        if condition.state != "ready" and path in self.queued:
            condition = Condition("waiting")
        if path == self.reading:
            condition = Condition("reading")
        is_readable = bool(record and record.items)
        return vars(condition) | {"kind": kind_of(Path(path)), "choosable": is_readable}

    def _count_under(self, folder: str) -> int:
        return len(self._files(folder)) + sum(map(self._count, self.tree.subfolders.get(folder, ())))

    def _matching_files(self, folder: str) -> list[str]:
        files, records = self.tree.files.get(folder, []), self.tree.catalogue.files
        if self._wanted and files:
            trail = folded(self.tree.trail_to(files[0]))
            rest = [word for word in self._wanted if word not in trail]
            files = [path for path in files if all(word in folded(path[len(folder) :]) for word in rest)]
        if self.only_problems:
            files = [path for path in files if path in records and condition_of(records[path]).cause]
        return files

    def _rank(self, path: str) -> tuple[Any, str]:
        record, name = self.tree.catalogue.files.get(path), _natural(os.path.basename(path))  # noqa: PTH119
        match self.order:
            case "newest":
                return -(record.saved if record and record.saved else float("inf")), name
            case "largest":
                return -(record.size if record else 0), name
            case "kind":
                return PurePath(path).suffix.lower(), name
        return 0, name


def _natural(name: str) -> str:
    """Sorts "2.pdf" before "10.pdf"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), folded(name))
