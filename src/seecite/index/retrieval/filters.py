"""Which indexed files a user means: by path, folder or glob, by kind, date and metadata."""

import glob
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.folding import folded
from seecite.core.paths import PathLike, is_under_any, prefix_of, printable, spellings
from seecite.index.storage.records import FileRecord
from seecite.readers.kinds import KINDS, kind_of

Within = PathLike | Sequence[PathLike]


@dataclass(frozen=True)
class Filters:
    """Conditions on files. Dates are those on which they were last saved, in local time. Both ends count."""

    kinds: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None
    where: Mapping[str, str] = field(default_factory=dict)
    """By the name of a piece of metadata, or "title": some text that it must hold, in any case."""

    @classmethod
    def of(
        cls,
        kind: str | Sequence[str] | None,
        since: date | str | None,
        until: date | str | None,
        where: Mapping[str, str] | None,
    ) -> Filters:
        kinds = (kind,) if isinstance(kind, str) else tuple(kind or ())
        if unknown := [name for name in kinds if name not in KINDS]:
            raise UsageError(f"Unknown kind {unknown[0]!r}. Choose from {', '.join(KINDS)}.")
        return cls(
            kinds, _day(since), _day(until), {name.lower(): folded(str(text)) for name, text in (where or {}).items()}
        )

    def admit(self, record: FileRecord) -> bool:
        day = date.fromtimestamp(record.saved)
        of_kind = not self.kinds or kind_of(Path(record.path)) in self.kinds
        known = {"title": record.title or Path(record.path).stem, **record.metadata}
        has_metadata = all(name in known and text in folded(known[name]) for name, text in self.where.items())
        return of_kind and has_metadata and (self.since or day) <= day <= (self.until or day)


def _day(given: date | str | None) -> date | None:
    try:
        day = date.fromisoformat(given) if isinstance(given, str) else given
    except ValueError:
        raise UsageError(f"{given!r} is not a date. Write one like 2025-03-31.") from None
    return day.date() if isinstance(day, datetime) else day


def files_within(within: Within, indexed: Collection[str]) -> list[str]:
    places = [within] if isinstance(within, str | os.PathLike) else list(within)
    if not places or not all(map(os.fspath, places)):
        raise UsageError("`within` is empty. Name a file, a folder or a glob, or leave it out.")
    return sorted({path for place in places for path in _named(os.fspath(place), indexed)})


def indexed_name(place: PathLike, indexed: Collection[str]) -> str:
    """A path's name in the library. A link that is left where an indexed folder was names that folder's entries."""
    *as_typed, resolved = dict.fromkeys(spellings(place))
    return next((name for name in as_typed if _under(name, indexed)), resolved)


def _under(root: str, indexed: Collection[str]) -> list[str]:
    inside = prefix_of(root)
    return [root] if root in indexed else [path for path in indexed if path.startswith(inside)]


def _named(place: str, indexed: Collection[str]) -> list[str]:
    if place in indexed:
        return [place]
    # As a path first: brackets are legal in file names.
    paths = _under(root := indexed_name(place, indexed), indexed)
    if not paths and not Path(root).exists():
        pattern = str(Path(place).expanduser())
        matches = (path for path in glob.glob(pattern, recursive=True) if printable(path) == path)  # noqa: PTH207
        on_disk = {indexed_name(path, indexed) for path in matches}
        paths = [path for path in indexed if is_under_any(path, on_disk)]
        # Failing that, as the end of a path: "report.pdf" or "*.pdf" from any working folder.
        paths = paths or [path for path in indexed if Path(path).match(pattern)]
    if not paths:
        raise MissingPathError(f"Nothing in the library is at {place}. Check the path, or index it first.")
    return paths
