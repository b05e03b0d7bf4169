"""Past answers, kept in the library."""

import secrets
import time
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from seecite.agent.answer import Answer
from seecite.core.errors import MissingPathError
from seecite.index.keepsakes import Keepsakes
from seecite.library import Library

KEPT = 200
_ANSWER = TypeAdapter(Answer)


class History:
    def __init__(self, library: Library) -> None:
        self._kept = Keepsakes(library.scope().searcher.store)

    def keep(self, answer: Answer) -> str:
        name, trace = f"{time.time_ns() // 10**6}{secrets.token_hex(4)}", answer.trace
        sources = [*trace.retrieved, *(hit.source for node in trace.graph for hit in node.hits)]
        with suppress(OSError):  # A library that cannot be written to can still be asked.
            self._kept.keep(name, _ANSWER.dump_python(answer, mode="json"), {source.path for source in sources})
            for old in self._kept.names()[:-KEPT]:
                self._kept.discard(old)
        return name

    def get(self, name: str) -> Answer:
        if name not in self._kept.names():
            raise MissingPathError("That answer is not kept. A file that it rested on may have changed; ask again.")
        return _ANSWER.validate_python(self._kept.get(name))

    def discard(self, name: str) -> None:
        self.get(name)
        self._kept.discard(name)

    def listing(self) -> list[dict[str, Any]]:
        """Newest first."""
        return [
            {"id": name, "question": kept["trace"]["question"], "text": kept["text"], "answered": kept["answered"]}
            for name in reversed(self._kept.names())
            if (kept := self._kept.get(name))
        ]
