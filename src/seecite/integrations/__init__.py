"""A library as a retriever for other frameworks. Each module needs the extra of its name."""

from dataclasses import asdict
from typing import Any

from seecite.core.items import Hit


def metadata_of(hit: Hit) -> dict[str, Any]:
    """The fields of a hit's source that apply, and `source`, which names the place in words."""
    return {name: value for name, value in asdict(hit.source).items() if value is not None} | {
        "source": str(hit.source)
    }
