"""The tool that tells which files are in scope, and which of them cannot be searched."""

from collections import Counter

from seecite.index.retrieval.scope import Scope
from seecite.index.storage.records import Stage

_LACKING: dict[Stage, str] = {
    "words": "all",
    "vectors": "all but the keywords",
    "pictures": "the scans, speech and pictures",
}


class Files:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    @property
    def count(self) -> int:
        scope = self._scope
        return len(scope.catalogue.files if scope.paths is None else scope.paths)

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
