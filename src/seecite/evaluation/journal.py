"""Files of results and replies that are appended to as a run goes, so that it can be killed and resumed."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from seecite.core.errors import UsageError
from seecite.core.keys import key_of
from seecite.models.protocol import Model, Reply, Request


class JsonLines:
    """A JSON Lines file to append to. One that holds anything but our own rows is refused, and left as it is."""

    def __init__(self, path: Path, first_field: str, load: Callable[[dict[str, Any]], None]) -> None:
        """`load` is given each row that is there, and raises ValueError for a foreign one."""
        self._path, self._pending = path, b""
        make_private_folder(path.parent)
        if not path.exists():
            path.touch(0o600)
        opening, whole = b'{"%s":' % first_field.encode(), 0
        with path.open("r+b") as file:
            for line in file:
                try:
                    if not opening.startswith(line[: len(opening)].rstrip(b"\n")):
                        raise ValueError("a foreign line")
                    if (row := _parsed(line)) is not None:
                        load(row)
                except ValueError:
                    raise not_ours(path) from None
                if row is None and not line.endswith(b"\n"):
                    file.truncate(whole)  # A line that a kill cut short is worked out again.
                    break
                whole, self._pending = whole + len(line), b"" if line.endswith(b"\n") else b"\n"

    def append(self, row: bytes) -> None:
        with self._path.open("ab") as file:
            file.write(self._pending + row + b"\n")
        self._pending = b""


class Journal[Value]:
    """Values by their keys, kept in a JSON Lines file."""

    def __init__(self, path: Path, kind: type[Value]) -> None:
        self._adapter = TypeAdapter(kind)
        self._values: dict[str, Value] = {}
        self._file = JsonLines(path, "key", self._load)

    def get(self, key: str) -> Value | None:
        return self._values.get(key)

    def put(self, key: str, value: Value) -> Value:
        self._file.append(to_json({"key": key, **self._adapter.dump_python(value, mode="json")}))
        self._values[key] = value
        return value

    def _load(self, row: dict[str, Any]) -> None:
        if not re.fullmatch("[0-9a-f]{32}", str(row["key"])):
            raise ValueError("a foreign key")
        with suppress(ValidationError):  # A value in an older shape is worked out again.
            self._values[row["key"]] = self._adapter.validate_python(row)


def make_private_folder(folder: Path) -> None:
    """Create a folder and its missing parents for their owner alone, since results quote the user's files."""
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir(0o700, exist_ok=True)


def not_ours(path: Path) -> UsageError:
    return UsageError(f"{path} exists, and is not from an earlier run. Move it, or name another place with --out.")


def _parsed(line: bytes) -> dict[str, Any] | None:
    try:
        return dict(json.loads(line))
    except ValueError:
        return None


class ReplayingModel:
    """A model with a cache of replies. `seconds_saved` lets an answer be charged the time that it first took."""

    def __init__(self, model: Model, path: Path | None, identity: str = "") -> None:
        self.name, self.profile, self.grid = model.name, model.profile, model.grid
        self.seconds_saved = 0.0
        self._model = model
        self._identity = identity
        self._replies = Journal(path, Reply) if path else None

    def generate(self, request: Request) -> Reply:
        if self._replies is None:
            return self._model.generate(request)
        constraint = request.format.json_schema or request.format.grammar
        key = key_of(self.name, self._identity, request.fingerprint, constraint, request.max_tokens, request.candidates)
        if reply := self._replies.get(key):
            self.seconds_saved += reply.seconds
            return reply
        return self._replies.put(key, self._model.generate(request))
