"""An account of every file under the indexed paths."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from seecite.core.paths import is_under_any
from seecite.index.ingest.scan import FolderScan
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.offline import offline_folders
from seecite.index.storage.records import Failure
from seecite.index.storage.roots import load_roots
from seecite.index.storage.store import Store
from seecite.readers.kinds import kind_of


@dataclass(frozen=True)
class Status:
    location: str
    format_version: int
    text_encoder: str
    picture_encoder: str
    files: int
    kinds: dict[str, int]
    """How many of the files are of each kind."""
    items: int
    file_bytes: int
    library_bytes: int
    failed: list[Failure]
    skipped: list[Failure]
    partial: list[Failure]
    """Parts of files that could not be read."""
    unstructured: list[str]
    """Files that an earlier version read, without their outlines and tables. Indexing reads them again if it can."""
    empty: list[str]
    """Files that were read, but hold no words or pictures."""
    stale: list[str]
    """Files that have changed or gone since they were indexed."""
    new: list[str]
    """Files that are not indexed yet."""
    unfinished: list[str]
    """Files that a run has not taken through every stage yet."""
    away: list[str]
    """Indexed folders that are missing altogether, or not mounted. Their files are kept."""

    @classmethod
    def of(cls, store: Store) -> Status:
        records, roots, away = store.files(), load_roots(store.location), offline_folders(store)
        scan = FolderScan.of(list(roots), roots, store.location, away)
        indexed = [record for record in records.values() if record.digest]
        return cls(
            store.location,
            **vars(store.manifest),
            files=len(indexed),
            kinds=dict(Counter(str(kind_of(Path(record.path))) for record in indexed)),
            items=sum(record.items for record in indexed),
            file_bytes=sum(record.size for record in indexed),
            library_bytes=BlobStore(store.location).size(),
            failed=[Failure(path, record.problem) for path, record in records.items() if record.problem]
            + [failure for failure in scan.failed if failure.path not in away],
            skipped=scan.skipped,
            partial=[Failure(record.path, omission) for record in indexed for omission in record.omissions],
            unstructured=[record.path for record in indexed if record.lacks_structure],
            empty=[record.path for record in indexed if not (record.items or record.pending)],
            stale=[r.path for r in indexed if not is_under_any(r.path, away) and not r.is_current()],
            new=[path for path in scan.found if path not in records],
            unfinished=[record.path for record in store.catalogue.unfinished],
            away=away,
        )
