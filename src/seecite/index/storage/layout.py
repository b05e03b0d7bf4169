"""The files and folders that make up a library, and who may read them."""

import stat
from contextlib import suppress
from pathlib import Path

from seecite.core.errors import LibraryError

TABLE = "content.lance"
MAP = "map"
SEARCH = "content.search"
CELLS = "extracted-cells"
ROOTS = "roots.json"
FOLDERS = "folders.json"
LOCK = "writer.lock"
PURGE_OWED = "purge-owed"
UNDO = "undo-to-version"
CREATED = "created"
# These are the server's own. They are named here only so that they are kept private, and never indexed.
ANSWERS, CONVERSATIONS, UPLOADS, QUEUE = "kept", "conversations", "uploads", "queue"

_SUBFOLDERS = [TABLE, MAP, SEARCH, CELLS, ANSWERS, CONVERSATIONS, UPLOADS, QUEUE]
ENTRIES = {*_SUBFOLDERS, ROOTS, FOLDERS, LOCK, PURGE_OWED, UNDO, CREATED}


def check_is_free(location: str) -> None:
    """Refuse to start a library among a user's own files of the same names, which it would clean up as its own."""
    if "://" not in location and not any(Path(location, name).exists() for name in (LOCK, TABLE)):
        for name in sorted(ENTRIES):
            if Path(location, name).exists():
                raise LibraryError(f"{location} holds {name}, a name that a library needs. Name a new folder for it.")


def keep_private(location: str) -> None:
    """Take all access from other users. A folder that also holds other files keeps its own permissions."""
    if "://" in location:
        return
    folder = Path(location)
    with suppress(OSError):  # A library that is read-only, or someone else's, can still be searched.
        is_all_ours = all(entry.name in ENTRIES for entry in folder.glob("[!.]*"))
        if is_all_ours:
            restrict(folder)
        else:
            for name in _SUBFOLDERS:
                (folder / name).mkdir(0o700, exist_ok=True)
        for name in ENTRIES:
            restrict(folder / name)


def restrict(path: Path) -> None:
    """Leave a file or folder to its owner alone, if it exists."""
    with suppress(FileNotFoundError):
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & ~0o077)
