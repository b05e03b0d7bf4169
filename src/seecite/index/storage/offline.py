"""Telling a folder that is offline, such as an unmounted drive, from one whose files were deleted.

Indexing records the identity of each outermost indexed folder, and of each mount point that has indexed files under it.
Only those can be offline. Any other missing file or folder has been deleted.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from pydantic import TypeAdapter, ValidationError

from seecite.core.paths import is_remote, is_under, is_under_any
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.roots import load_roots
from seecite.index.storage.store import Store
from seecite.index.storage.table import explaining_writes


class _Folder(NamedTuple):
    identity: str | None
    is_mount: bool


_JSON = TypeAdapter(dict[str, _Folder])


def offline_folders(store: Store) -> list[str]:
    """The folders that have indexed files, and are missing or stand empty in place of a drive."""
    recorded = _load(store.location)
    if recorded is None:
        recorded = _inferred(store)
    suspects = (path for path, folder in recorded.items() if _looks_offline(path, folder))
    files = {path: store.files_under([path]) for path in suspects}
    return sorted(path for path, own in files.items() if own and not any(map(os.path.lexists, own)))


def record_folders(store: Store, roots: Collection[str], offline: Collection[str]) -> None:
    """Note what the indexed folders and their mount points are now. Those that are offline keep their record."""
    on_disk = {root for root in roots if not is_remote(root)}
    mounts = {part.mountpoint for part in psutil.disk_partitions(all=True)} - {"/"}
    near = {mount for mount in mounts if is_under_any(mount, on_disk) or any(is_under(root, mount) for root in on_disk)}
    folders = {
        path: _Folder(_identity(path), path in mounts)
        for path in {*filter(os.path.isdir, near), *_outermost(filter(os.path.isdir, on_disk))}
    }
    before = _load(store.location)
    earlier = _inferred(store) if before is None else before
    # What cannot be looked at for now, as under a folder that may not be entered, keeps its record too.
    folders |= {path: folder for path, folder in earlier.items() if is_under_any(path, offline) or _is_barred(path)}
    if folders != before:
        with explaining_writes(store.location):
            BlobStore(store.location).write(layout.FOLDERS, _JSON.dump_json(folders))


def _looks_offline(path: str, folder: _Folder) -> bool:
    if _is_barred(path) or (folder.identity and _identity(path) == folder.identity):
        return False
    # Files that were saved into an unmounted drive's folder do not make it that drive.
    return folder.is_mount or _is_empty(path)


def _inferred(store: Store) -> dict[str, _Folder]:
    """For a library with no record: its missing roots, and empty folders that nothing has been deleted from.

    Deleting a file changes its folder's time, so an empty folder that is older than the last commit is a mount point.
    """
    files = [path for path in store.files() if not is_remote(path)]
    roots = _outermost(root for root in load_roots(store.location) if not is_remote(root) and root not in store.files())
    folders = {root: _Folder(None, False) for root in roots if not Path(root).exists()}
    for parent in {Path(path).parent for path in files}:
        nearest = next((folder for folder in (parent, *parent.parents) if folder.exists()), parent)
        with suppress(OSError):
            if _is_empty(str(nearest)) and nearest.stat().st_mtime < store.committed_at:
                folders[str(nearest)] = _Folder(None, True)
    return folders


def _outermost(folders: Iterable[str]) -> set[str]:
    every = set(folders)
    return {folder for folder in every if not is_under_any(str(Path(folder).parent), every - {folder})}


def _identity(path: str) -> str | None:
    """The volume and the inode. A device's number can change from one mount to the next; a volume's id seldom does."""
    with suppress(OSError):
        status = Path(path).stat()
        return f"{os.statvfs(path).f_fsid if hasattr(os, 'statvfs') else status.st_dev}:{status.st_ino}"
    return None


def _is_empty(path: str) -> bool:
    return not any(Path(path).glob("[!.]*"))


def _is_barred(path: str) -> bool:
    try:
        os.scandir(path).close()
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _load(location: str) -> dict[str, _Folder] | None:
    with suppress(ValidationError):
        return _JSON.validate_json(BlobStore(location).read(layout.FOLDERS) or b"")
    return None
