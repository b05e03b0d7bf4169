"""Reading JSON, JSON Lines and CSV as validated rows. Any of them may be in a .gz or a .zip."""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self, TextIO

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from seecite.core.errors import UsageError, first_line
from seecite.evaluation.dataset import first_fault

Text = Annotated[str, Field(pattern=r"\S")]

_CURE = "Correct it, or pass a file of this format that has answers"
_CHUNK = 1 << 22
_LONGEST_MEMBER = 1 << 26
_MEMBER_START = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*")\s*:\s*')


class Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @classmethod
    def checked(cls, value: object, where: str) -> Self:
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            raise UsageError(f"{where}: {first_fault(error, 'the row')}. {_CURE}.") from None

    @classmethod
    def from_json(cls, file: Path, under: str | None = None) -> Iterator[Self]:
        """The rows of a list, which is the whole file or one of its members."""
        with _opened(file) as stream:
            rows = _parsed(stream.read(), str(file))
        if under:
            rows = rows.get(under) if isinstance(rows, dict) else None
        if not isinstance(rows, list):
            raise UsageError(f"{file}: {under or 'the top level'} is not a list of rows. {_CURE}.")
        return (cls.checked(row, f"{file}, row {number}") for number, row in enumerate(rows, 1))

    @classmethod
    def from_lines(cls, file: Path) -> Iterator[Self]:
        with _opened(file) as stream:
            for number, line in enumerate(stream, 1):
                if line.strip():
                    where = f"{file}, line {number}"
                    yield cls.checked(_parsed(line, where), where)

    @classmethod
    def from_csv(cls, file: Path) -> list[Self]:
        with _opened(file) as stream:
            return [cls.checked(row, f"{file}, row {number}") for number, row in enumerate(csv.DictReader(stream), 1)]

    @classmethod
    def from_members(cls, file: Path) -> Iterator[tuple[str, Self]]:
        """The keys and rows of one JSON object, which may be larger than memory."""
        for key, row in _members(file):
            yield key, cls.checked(row, f"{file}, row {key!r}")


def _members(file: Path) -> Iterator[tuple[str, Any]]:
    decoder, text, at = json.JSONDecoder(), "", 0
    with _opened(file) as stream:
        while len(text) - at < _LONGEST_MEMBER and (chunk := stream.read(_CHUNK)):
            text, at = text[at:] + chunk, 0
            while start := _MEMBER_START.match(text, at):
                try:
                    key, (row, at) = json.loads(start[1]), decoder.raw_decode(text, start.end())
                except ValueError, RecursionError:
                    break  # Most likely it goes on in the next chunk.
                yield key, row
    if "".join(text[at:].split()) not in ("}", "{}"):
        raise UsageError(f"{file} is not a JSON object of rows, near {text[at : at + 40]!r}. {_CURE}.")


def _parsed(text: str, where: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{where}: it is not JSON ({first_line(error)}). {_CURE}.") from None


@contextmanager
def _opened(file: Path) -> Iterator[TextIO]:
    try:
        with file.open("rb") as stored:
            raw: Any = gzip.GzipFile(fileobj=stored) if file.suffix == ".gz" else stored
            if file.suffix == ".zip":
                archive = zipfile.ZipFile(raw)
                if not archive.infolist():
                    raise zipfile.BadZipFile("it is empty")
                raw = archive.open(max(archive.infolist(), key=lambda member: member.file_size))
            with io.TextIOWrapper(raw, "utf-8-sig", "replace") as stream:
                yield stream
    except (csv.Error, EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise UsageError(f"{file} is damaged ({first_line(error)}). Download it again.") from None
