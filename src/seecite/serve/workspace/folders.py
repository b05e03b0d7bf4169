"""A library's files as a tree of folders, whose tops are the folders that were indexed."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path, PurePath
from typing import Any

from seecite.core.paths import folder_of, is_under, is_under_any
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.roots import load_roots
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.readers.kinds import kind_of


class Tree:
    """The files of one commit, with those that are still waiting to join it."""

    def __init__(self, catalogue: Catalogue, arriving: Collection[str], roots: Collection[str], uploads: str) -> None:
        self.catalogue, self.arriving = catalogue, arriving
        self.revision = secrets.token_hex(4)
        self.unread = [path for path, record in catalogue.files.items() if record.problem]
        self.files: dict[str, list[str]] = defaultdict(list)
        """By folder, as are the `subfolders`."""
        self.subfolders: dict[str, set[str]] = defaultdict(set)
        for path in [*catalogue.files, *arriving]:
            self.files[folder_of(path)].append(path)
        starts = {*roots, uploads, *self.files}
        tops = set()
        for folder in list(self.files):
            while (parent := folder_of(folder)) != folder and is_under_any(parent, starts):
                self.subfolders[parent].add(folder)
                folder = parent
            tops.add(folder)
        namesakes = Counter(PurePath(top).name for top in tops)
        self.tops = {
            top: "Uploads"
            if top == uploads
            else "/".join(PurePath(top).parts[-min(namesakes[PurePath(top).name], 2) :])
            for top in tops
        }
        """Each with its label, which takes in its parent's name where two have the same."""
        self.folders = {file_id(folder): folder for folder in [*self.files, *self.subfolders]}
        self._arriving_by_id = {file_id(path): path for path in arriving}

    def path_of(self, entry: str) -> str | None:
        """The file or folder that has this id."""
        record = self.catalogue.by_id.get(entry)
        return record.path if record else self.folders.get(entry) or self._arriving_by_id.get(entry)

    def name_of(self, path: str) -> str:
        return self.tops.get(path) or PurePath(path).name

    def label_of(self, entry: str) -> dict[str, Any]:
        """What to call the file or folder that has this id, even if it has gone."""
        if (path := self.path_of(entry)) is None:
            return {"id": entry, "name": "a removed file", "kind": None}
        return {
            "id": entry,
            "name": self.name_of(path),
            "kind": "folder" if entry in self.folders else kind_of(Path(path)),
        }

    def trail_to(self, path: str) -> str:
        """The folders that lead to a file, as in "contracts/acme"."""
        folder = folder_of(path)
        top = next((top for top in self.tops if is_under(folder, top)), folder)
        return "/".join([self.name_of(top), *PurePath(folder).relative_to(top).parts])

    def files_under(self, folder: str) -> Iterator[str]:
        yield from self.files.get(folder, ())
        for subfolder in self.subfolders.get(folder, ()):
            yield from self.files_under(subfolder)


class Trees:
    """Gives the current tree, which is built again only when the files have changed."""

    def __init__(self, library: Library, uploads: Path) -> None:
        self._library, self._uploads = library, str(uploads)
        self._latest: Tree | None = None

    def current(self, queued: Collection[str] | None = None) -> Tree:
        """`queued` is the files that are waiting to be added, for a caller that shows them."""
        catalogue, tree = self._library.scope().catalogue, self._latest
        arriving = {path for path in queued or () if path not in catalogue.files}
        if tree is None or tree.catalogue is not catalogue or (queued is not None and tree.arriving != arriving):
            self._latest = tree = Tree(catalogue, arriving, load_roots(self._library.location), self._uploads)
        return tree
