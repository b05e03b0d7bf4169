"""A library as a retriever or answerer in other frameworks. Each module needs the extra of its name."""

from dataclasses import asdict
from typing import Any

from seecite.core.source import Source


def metadata_of(source: Source) -> dict[str, Any]:
    """The fields of a source that apply, and `source`, which names the place in words."""
    return {name: value for name, value in asdict(source).items() if value is not None} | {"source": str(source)}
