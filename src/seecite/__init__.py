"""Ask a folder of files a question; get an answer that points at where it came from."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from seecite.core.errors import SeeciteError
from seecite.core.source import Source

if TYPE_CHECKING:
    from seecite.agent.answer import Answer, Citation, Usage
    from seecite.agent.trace import Trace
    from seecite.core.blocks import Section
    from seecite.core.items import Hit
    from seecite.core.tables import QueryResult, TableInfo
    from seecite.index.ingest.status import Status
    from seecite.index.ingest.sync import Report
    from seecite.index.storage.records import Failure
    from seecite.library import Library
    from seecite.models.protocol import Model, Reply, Request
    from seecite.tools.files import File
    from seecite.tools.topics import Topic

# ONNX Runtime, which runs OCR and the text encoders, otherwise reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Answer",
    "Citation",
    "Failure",
    "File",
    "Hit",
    "Library",
    "Model",
    "QueryResult",
    "Reply",
    "Report",
    "Request",
    "Section",
    "SeeciteError",
    "Source",
    "Status",
    "TableInfo",
    "Topic",
    "Trace",
    "Usage",
]

# Imported on first use, so that `seecite --help` does not wait for the store.
_HOMES = ["core.items", "models.protocol", "index.storage.records", "agent.answer", "library"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"seecite.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'seecite' has no attribute {name!r}")
