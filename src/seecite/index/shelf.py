"""Small files that a library keeps beside its table, on disk or in an object store."""

import secrets
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from pyarrow import fs


class Shelf:
    def __init__(self, location: str, folder: str = "") -> None:
        self._location = f"{location.rstrip('/')}/{folder}".rstrip("/")

    def read(self, name: str) -> bytes | None:
        system, root = self._place
        with suppress(FileNotFoundError), system.open_input_stream(f"{root}/{name}") as file:
            return bytes(file.readall())
        return None

    def stamp(self, name: str) -> tuple[int | None, int | None]:
        """Changes whenever the file does."""
        system, root = self._place
        info = system.get_file_info(f"{root}/{name}")
        return info.mtime_ns, info.size

    def write(self, name: str, content: bytes) -> None:
        """Readers see the old content or the new, never a part."""
        system, root = self._place
        system.create_dir(root)
        draft = f"{root}/{secrets.token_hex(8)}.draft"
        with system.open_output_stream(draft) as file:
            file.write(content)
        system.move(draft, f"{root}/{name}")

    def size(self) -> int:
        system, root = self._place
        return sum(info.size or 0 for info in system.get_file_info(fs.FileSelector(root, recursive=True)))

    def names(self) -> set[str]:
        system, root = self._place
        return {info.base_name for info in system.get_file_info(fs.FileSelector(root, allow_not_found=True))}

    def delete(self, *names: str) -> None:
        system, root = self._place
        for name in names:
            with suppress(FileNotFoundError):
                system.delete_file(f"{root}/{name}")

    @cached_property
    def _place(self) -> tuple[Any, str]:
        if "://" in self._location:
            system, root = fs.FileSystem.from_uri(self._location)
            return system, root
        return fs.LocalFileSystem(), Path(self._location).as_posix()
