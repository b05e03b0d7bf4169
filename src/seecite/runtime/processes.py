"""Running one of this package's modules in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def start_module(name: str, *arguments: str | Path, **options: Any) -> subprocess.Popen[bytes]:
    """Not multiprocessing, which would run the caller's script again."""
    # -P keeps the working folder, which may hold anyone's files, off the import path.
    search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(os.path.isabs, sys.path[1:])])
    command = [sys.executable, "-P", "-m", name, *arguments]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": search_path}, **options)
