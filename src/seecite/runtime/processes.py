"""Starting one of this package's modules as a process, and ending what a process has started."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil


def start_module(
    name: str, *arguments: str | Path, temp_folder: Path | None = None, **options: Any
) -> subprocess.Popen[bytes]:
    """Runs `python -m name`. Multiprocessing would run the caller's script again."""
    # -P keeps the working folder, which may hold anyone's files, off the import path.
    search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(os.path.isabs, sys.path[1:])])
    environment = os.environ | {"PYTHONPATH": search_path}
    if temp_folder:
        environment |= dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(temp_folder))
    return subprocess.Popen([sys.executable, "-P", "-m", name, *arguments], env=environment, **options)


def kill_descendants(pid: int) -> None:
    """Kills every process that this one has started, and those that they have."""
    with suppress(psutil.NoSuchProcess):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                descendant.kill()
