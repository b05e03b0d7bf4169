"""Deciding which indexed files have gone, and are to leave the library."""

import os
import stat
from collections.abc import Iterable

from seecite.core.errors import UsageError
from seecite.core.paths import full_name, is_remote, is_under_any
from seecite.index.ingest.scan import FolderScan


def gone_among(indexed: Iterable[str], scan: FolderScan) -> list[str]:
    found = set(scan.found)

    def is_gone(path: str) -> bool:
        if is_under_any(path, scan.unlisted):
            return False
        if path not in found and (is_remote(path) or is_under_any(path, scan.unwanted)):
            return True
        # A hidden file that was named on its own stays. One that was deleted while being read goes.
        return not is_remote(path) and (_is_deleted(path) or (path not in found and _is_renamed(path)))

    return list(filter(is_gone, indexed))


def _is_deleted(path: str) -> bool:
    """Only the disk's plain word counts. A file that cannot be looked at may still be there."""
    try:
        return not stat.S_ISREG(os.lstat(path).st_mode)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def _is_renamed(path: str) -> bool:
    """Whether the path still opens only through a link, or because the disk ignores case."""
    try:
        return full_name(path) != path
    except UsageError:
        return True
