"""Which model answers, for a person to read."""

from typing import Any
from urllib.parse import urlsplit

from seecite.library import Library
from seecite.models.choose import SMALL, local_name


def model_in_use(library: Library) -> dict[str, Any]:
    """Nothing is loaded or called. Of a server's address only the host is told, since the rest may hold a key."""
    settings = library.settings
    if settings.base_url:
        return {"name": settings.model, "host": urlsplit(settings.base_url).hostname, "small": False}
    name = local_name(settings)
    return {"name": name, "host": None, "small": name == SMALL}
