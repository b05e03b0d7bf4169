"""Where a server keeps its answers and conversations."""

import logging
from collections.abc import Iterable
from contextlib import nullcontext, suppress

from seecite.core.errors import first_line
from seecite.index.storage.blobs import BlobStore

log = logging.getLogger(__name__)


class KeptFiles(BlobStore):
    """A folder of the library. One that cannot be written to can still be asked, so then memory stands in for it."""

    def __init__(self, location: str, folder: str) -> None:
        super().__init__(location, folder)
        self._in_memory: dict[str, bytes] = {}

    def read(self, name: str) -> bytes | None:
        return self._in_memory.get(name) or super().read(name)

    def write(self, name: str, content: bytes) -> None:
        try:
            super().write(name, content)
            self._in_memory.pop(name, None)
        except OSError as error:
            if not self._in_memory:
                log.warning("Answers are kept only until the server stops: %s.", first_line(error))
            self._in_memory[name] = content

    def names(self) -> set[str]:
        return super().names() | set(self._in_memory)

    def delete(self, *names: str) -> None:
        for name in names:
            was_in_memory = self._in_memory.pop(name, None) is not None
            with suppress(OSError) if was_in_memory else nullcontext():
                super().delete(name)

    def take(self, names: Iterable[str]) -> dict[str, bytes]:
        """Delete some files, and give their content."""
        contents = {name: content for name in names if (content := self.read(name))}
        self.delete(*contents)
        return contents
