"""Private temporary folders, for copies of users' files."""

import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

_PREFIX = "seecite-scratch-"


class ScratchFolder:
    """A temporary folder that only this user can read. It is deleted by `remove`, when dropped, or at exit.

    A process that is killed can delete nothing, so making a folder also deletes those whose owners have died.
    """

    def __init__(self) -> None:
        root = Path(tempfile.mkdtemp(prefix=_PREFIX))
        lock = _locked(root)
        self.remove = weakref.finalize(self, _remove, root, lock)
        self.path = root / "files"
        self.path.mkdir()
        # The mark is made only once the lock is held, so a folder with the mark and a free lock is abandoned.
        (root / "claimed").touch()
        for mark in root.parent.glob(f"{_PREFIX}*/claimed"):
            with suppress(OSError):  # It is in use, or has just gone.
                if mark.parent.lstat().st_uid == root.stat().st_uid:
                    _remove(mark.parent, _locked(mark.parent))


def _locked(root: Path) -> BaseFileLock:
    lock = FileLock(root / "lock", thread_local=False, blocking=False)
    lock.acquire()
    return lock


def _remove(root: Path, lock: BaseFileLock) -> None:
    lock.release()  # Windows cannot delete an open file.
    shutil.rmtree(root, ignore_errors=True)
