"""Files in S3-compatible storage. The endpoint and keys come from the AWS_* variables."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from seecite.core.errors import first_line
from seecite.core.paths import BUCKET_SCHEME, is_remote


def listing(root: str) -> list[str]:
    """The object at this address, or those under it."""
    store, key = _located(root)
    with _reaching(root):
        keys = [entry["path"] for batch in store.list(key or None) for entry in batch] or [store.head(key)["path"]]
    return [root.removesuffix(key).rstrip("/") + f"/{own}" for own in keys]


def facts(path: str) -> tuple[int, float, str]:
    """An object's size, the time that it was saved, and a tag that changes with its content."""
    store, key = _located(path)
    with _reaching(path):
        found = store.head(key)
    return found["size"], found["last_modified"].timestamp(), found["e_tag"]


def on_disk(path: str) -> Path:
    """The file itself, or a copy of the object under its own name. The last few copies are kept."""
    return Path(_copy(path, facts(path)[2]).name, PurePosixPath(path).name) if is_remote(path) else Path(path)


@lru_cache(maxsize=8)
def _copy(path: str, tag: str) -> tempfile.TemporaryDirectory[str]:
    store, key = _located(path)
    folder = tempfile.TemporaryDirectory(prefix="seecite-")
    with _reaching(path), Path(folder.name, PurePosixPath(path).name).open("wb") as file:
        file.writelines(store.get(key))
    return folder


def _located(path: str) -> tuple[Any, str]:
    bucket, _, key = path.removeprefix(BUCKET_SCHEME).partition("/")
    return _bucket(bucket), key


@cache
def _bucket(name: str) -> Any:
    return S3Store(name)


@contextmanager
def _reaching(path: str) -> Iterator[None]:
    try:
        yield
    except BaseError as error:
        raise ConnectionError(0, f"{path} cannot be reached: {first_line(error)}") from error
