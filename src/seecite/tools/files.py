"""The tool that lists the files in scope, and tells which of them cannot be searched."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from weakref import WeakKeyDictionary

from seecite.core.paths import is_remote
from seecite.index.ingest.scan import FolderScan
from seecite.index.retrieval.scope import Scope
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.records import Stage
from seecite.index.storage.roots import load_roots
from seecite.readers.kinds import kind_of

_MOST_TO_SCAN = 3000
_LACKING: dict[Stage, str] = {
    "words": "all",
    "vectors": "all but the keywords",
    "pictures": "the scans, speech and pictures",
}


@dataclass(frozen=True)
class File:
    """An indexed file. Fields that do not apply are None."""

    path: str
    kind: str
    title: str
    """Its own, or else its name."""
    pages: int | None
    seconds: float | None
    size: int
    modified: datetime
    metadata: Mapping[str, str]
    """Such as author, subject, sender, recipients and date."""
    omissions: Sequence[str]
    """The parts that could not be read, each with its cause."""


_described: WeakKeyDictionary[Catalogue, dict[str, File]] = WeakKeyDictionary()


class Files:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __call__(self) -> list[File]:
        """The files in scope that have been read and are unchanged, by path."""
        scope, described = self._scope, _described.setdefault(self._scope.catalogue, {})
        read = (path for path in scope.ordered_paths if scope.catalogue.files[path].digest and scope.is_current(path))
        return [described.get(path) or described.setdefault(path, self._describe(path)) for path in read]

    @property
    def count(self) -> int:
        scope = self._scope
        return len(scope.catalogue.files if scope.paths is None else scope.paths)

    @property
    def paths(self) -> list[str]:
        """Of all in scope, without a look at whether they have changed."""
        return self._scope.ordered_paths

    @property
    def in_library(self) -> int:
        return len(self._scope.catalogue.files)

    def unread(self) -> dict[str, str]:
        """The files that a search cannot see, each with the cause. Those that were excluded on purpose are left out."""
        scope, location = self._scope, self._scope.searcher.store.location
        records = scope.catalogue.files
        unread = {path: own.problem for path, own in records.items() if own.problem and scope.includes(path)}
        # Listing a bucket or a very large folder would take longer than the question.
        if scope.paths is None and len(records) <= _MOST_TO_SCAN:
            roots = load_roots(location)
            scan = FolderScan.of([root for root in roots if not is_remote(root)], roots, location, ())
            unread |= {each.path: each.reason for each in scan.unsupported}
            unread |= {path: "it is not indexed yet" for path in scan.found if path not in records}
        return unread

    @property
    def stale(self) -> list[str]:
        """The files that have been left out so far, because they have changed or gone."""
        return self._scope.stale

    @property
    def to_come(self) -> str:
        """What indexing has yet to add, in a sentence. Empty if nothing."""
        scope = self._scope
        counts = Counter(record.pending for record in scope.catalogue.unfinished if scope.includes(record.path))
        parts = [
            f"{what} of {counts[stage]} file{'s' * (counts[stage] > 1)}"
            for stage, what in _LACKING.items()
            if counts[stage]
        ]
        return f"Indexing has not finished. Still to come: {'; '.join(parts)}." if parts else ""

    def _describe(self, path: str) -> File:
        catalogue, name = self._scope.catalogue, Path(path)
        record, (pages, seconds) = catalogue.files[path], catalogue.lengths.get(path, (None, None))
        modified = datetime.fromtimestamp(record.saved).astimezone()
        title, kind = record.title or name.stem, kind_of(name) or ""
        return File(path, kind, title, pages, seconds, record.size, modified, record.metadata, record.omissions)
