"""A keyed file of results that survives being killed."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_json

Value = TypeVar("Value")


class Journal[Value]:
    """JSON Lines, appended to as values come."""

    def __init__(self, path: Path, kind: type[Value]) -> None:
        self._path = path
        self._adapter = TypeAdapter(kind)
        self._values: dict[str, Value] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        stored = path.read_bytes() if path.exists() else b""
        self._torn = bool(stored) and not stored.endswith(b"\n")
        for line in stored.splitlines():
            with suppress(ValueError):  # A line that a kill cut short is worked out again.
                row = json.loads(line)
                self._values[row["key"]] = self._adapter.validate_python(row)

    def get(self, key: str) -> Value | None:
        return self._values.get(key)

    def put(self, key: str, value: Value) -> Value:
        row = {"key": key, **self._adapter.dump_python(value, mode="json")}
        with self._path.open("ab") as file:
            file.write(b"\n" * self._torn + to_json(row) + b"\n")
        self._values[key], self._torn = value, False
        return value


def key_of(*parts: Any) -> str:
    return hashlib.sha256(to_json(parts)).hexdigest()[:32]
