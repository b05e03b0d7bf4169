"""JSON Lines. Flat records make a table, with a row for each line; anything else is read as it is written."""

import json
from itertools import chain
from pathlib import Path
from typing import Any

from seecite.core.blocks import Row
from seecite.core.source import Source
from seecite.readers import text
from seecite.readers.decoding import decode
from seecite.readers.documents.flow import Flow, Grid
from seecite.readers.options import Options, Reading
from seecite.readers.text import code

count_pages = text.count_pages

_MOST_COLUMNS = 100
_LONGEST_CELL = 1000
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)


def read(path: Path, options: Options) -> Reading:
    lines = code.readable(decode(path.read_bytes())).split("\n")
    names: dict[str, None] = {}
    for line in filter(str.strip, lines):
        record = _flat(line)
        names |= dict.fromkeys(record)
        if not record or len(names) > _MOST_COLUMNS:
            yield from code.read(path, options)
            return
    records = ((number, _flat(line)) for number, line in enumerate(lines, 1) if line.strip())
    rows = (Row([_cell(record.get(name)) for name in names], number) for number, record in records)
    yield from Flow(options).items(Source(str(path)), [Grid(chain([Row(list(names))], rows), 1)])


def _flat(line: str) -> dict[str, Any]:
    """Its values by name, with numbers as they are written. Empty if it is not a flat record."""
    try:
        record = _DECODER.decode(line)
    except ValueError, RecursionError:
        return {}
    if not isinstance(record, dict) or any(isinstance(value, dict | list) for value in record.values()):
        return {}
    return record if all(len(str(value)) <= _LONGEST_CELL for value in record.values()) else {}


def _cell(value: str | bool | None) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can spell half a letter, which cannot be stored.
    return "" if value is None else str(value).lower()
