"""A document's title and metadata, as the file declares them."""

import re
from collections.abc import Mapping

from seecite.core.blocks import FileInfo

_UNTITLED = re.compile(r"(untitled|(word )?document|(powerpoint )?presentation|slide|title|unknown|index)[ \d]*", re.I)


def file_info(declared: Mapping[str, str | None], opening_heading: str | None) -> FileInfo:
    """Where the declared title is missing, or is a program's default, the opening heading stands in."""
    known = {name: " ".join(value.split()) for name, value in declared.items() if value and value.strip()}
    title = known.pop("title", None)
    metadata = {name: value for name, value in known.items() if name in ("author", "subject", "keywords", "date")}
    if not re.match(r"\d{4}(-\d\d|$)", metadata.get("date", "")):
        metadata.pop("date", None)
    return FileInfo(opening_heading if not title or _UNTITLED.fullmatch(title) else title, metadata)
