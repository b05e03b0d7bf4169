"""How a library names files: by an absolute path, or by an address in a bucket."""

import os
from pathlib import Path

PathLike = str | os.PathLike[str]
BUCKET_SCHEME = "s3://"


def is_remote(path: object) -> bool:
    return str(path).startswith(BUCKET_SCHEME)


def absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def full_name(path: PathLike) -> str:
    """What the library calls a file or folder: its absolute path, or its address in a bucket."""
    return os.fspath(path).rstrip("/") if is_remote(path) else str(absolute(path))


def prefix_of(folder: PathLike) -> str:
    """What the path of everything inside it starts with."""
    separator = "/" if is_remote(folder) else os.sep
    return str(folder).rstrip(separator) + separator


def is_under(path: str, root: PathLike) -> bool:
    return path == str(root) or path.startswith(prefix_of(root))
