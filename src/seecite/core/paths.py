"""How a library names files: by an absolute path, or by an address in a bucket."""

import os
import unicodedata
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from seecite.core.errors import UsageError

PathLike = str | os.PathLike[str]
BUCKET_SCHEME = "s3://"


def is_remote(path: object) -> bool:
    return str(path).startswith(BUCKET_SCHEME)


def absolute(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()


def full_name(path: PathLike) -> str:
    """The library's one name for a file or folder: its absolute path as the disk spells it, or its address."""
    name = os.fspath(path).rstrip("/") if is_remote(path) else str(_as_on_disk(absolute(path)))
    if printable(name) != name:
        raise UsageError(f"The name {printable(name)} is not valid UTF-8. Rename it.")
    return name


def spellings(path: PathLike) -> Iterator[str]:
    """The names that a path may be indexed under: first as it is typed, then following one more link each time."""
    if not is_remote(path):
        typed = Path(path).expanduser().absolute()
        yield from (str(Path(full_name(folder), typed.relative_to(folder))) for folder in reversed(typed.parents))
    yield full_name(path)


def printable(path: PathLike) -> str:
    return os.fspath(path).encode(errors="replace").decode()


def folder_of(path: str) -> str:
    """The folder that holds it. A root or a bucket is its own."""
    if not is_remote(path):
        return os.path.dirname(path)  # noqa: PTH120
    return path.rpartition("/")[0] if path.count("/") > 2 else path


def prefix_of(folder: PathLike) -> str:
    """What the path of everything inside it starts with."""
    separator = "/" if is_remote(folder) else os.sep
    return str(folder).rstrip(separator) + separator


def is_under(path: str, root: PathLike) -> bool:
    return path == str(root) or path.startswith(prefix_of(root))


def is_under_any(path: str, roots: Container[str]) -> bool:
    """Like `is_under`, in a time that does not grow with the number of roots."""
    separator = "/" if is_remote(path) else os.sep
    while path and path not in roots and path + separator not in roots:
        path = path.rpartition(separator)[0]
    return bool(path) or separator in roots


def _as_on_disk(path: Path) -> Path:
    """macOS opens a file under any case or Unicode form of its name, and `resolve` keeps the form that it was given."""
    if path.parent == path:
        return path
    parent, name = _as_on_disk(path.parent), path.name
    other_forms = {name.swapcase(), *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))} - {name}
    with suppress(OSError):
        if any(os.path.lexists(parent / form) for form in other_forms) and name not in (names := os.listdir(parent)):  # noqa: PTH208
            name = next((own for own in names if _folded(own) == _folded(name)), name)
    return parent / name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
