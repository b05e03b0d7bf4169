"""Results cut and trimmed to fit a model's context. Every cut is marked."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic_core import to_json

from seecite.core.errors import UsageError
from seecite.serve.documents import as_json

MOST_LISTED, MOST_CHARACTERS = 100, 40_000
_ONLY_IF_FILLED = {"heading", "marks", "metadata", "notes", "omissions", "title", "unit"}


def trimmed(value: Any) -> Any:
    """JSON without the fields that say nothing, and with three decimals to a score or a box."""
    if isinstance(value, dict):
        kept = (name for name, child in value.items() if child or not (child is None or name in _ONLY_IF_FILLED))
        return {name: trimmed(value[name]) for name in kept}
    if isinstance(value, list):
        return list(map(trimmed, value))
    return round(value, 3) if isinstance(value, float) else value


def listed(
    name: str,
    found: Sequence[Any],
    offset: int,
    *notes: str,
    convert: Callable[[Any], Any] = lambda found: trimmed(as_json(found)),
) -> dict[str, Any]:
    """As much of a list as fits, from `offset` on, with a `note` of what else there is to know."""
    entries, size = list[Any](), 0
    for entry in convert(found[offset : offset + MOST_LISTED]):
        if (size := size + len(to_json(entry))) > MOST_CHARACTERS and entries:
            break
        entries.append(entry)
    note = " ".join(filter(None, [go_on(offset + len(entries), len(found)), *notes]))
    return {name: entries} | ({"note": note} if note else {})


def go_on(offset: int, total: int) -> str:
    return f"There are {total} in all. Go on with offset={offset}." * (total > offset)


def within_file(value: Any) -> Any:
    """Trimmed JSON of things with a `source`, less the file's name and id, which the caller has already."""
    entries = trimmed(as_json(value))
    for entry in entries:
        del entry["source"]["path"], entry["source"]["document"]
    return entries


def cut_text(text: str, offset: int) -> str:
    if offset > len(text):
        raise UsageError(f"The text has only {len(text)} characters. Give a smaller offset.")
    end = offset + MOST_CHARACTERS
    mark = f"\n\n<!-- Cut here, of {len(text)} characters. Go on with offset={end}. -->"
    return text[offset:end] + mark * (len(text) > end)
