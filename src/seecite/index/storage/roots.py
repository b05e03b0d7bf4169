"""The paths that have been indexed, each with the patterns that it excludes."""

from pydantic import TypeAdapter, ValidationError

from seecite.core.errors import LibraryError
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.table import explaining_writes

Roots = dict[str, list[str]]
_JSON = TypeAdapter(Roots)


def load_roots(location: str) -> Roots:
    try:
        return _JSON.validate_json(b"{}" if (saved := BlobStore(location).read(layout.ROOTS)) is None else saved)
    except ValidationError:
        # Going on without it would take in what the user has excluded.
        raise LibraryError(
            f"{location}/{layout.ROOTS}, the list of indexed folders and their exclusions, is damaged. The content is "
            "intact. Delete that one file, and index each folder again with its --exclude options."
        ) from None


def save_roots(location: str, roots: Roots) -> None:
    with explaining_writes(location):
        BlobStore(location).write(layout.ROOTS, _JSON.dump_json(roots))
