"""Text and pictures to unit vectors, through sentence-transformers."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np
from PIL.Image import Image

from seecite.core.items import Floats

DEFAULT_TEXT_ENCODER = "intfloat/e5-small-v2"
DEFAULT_PICTURE_ENCODER = "google/siglip2-base-patch16-224"
_BATCH = 16
# Tokenizers cannot be shared between threads.
_IN_USE = threading.Lock()


class Encoder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def width(self) -> int: ...

    def documents(self, content: Sequence[str] | Sequence[Image]) -> Floats: ...

    def query(self, content: str | Image) -> Floats: ...


@dataclass(frozen=True)
class PretrainedEncoder:
    """An encoder that is loaded when it is first needed."""

    name: str
    device: str | None = None

    @property
    def width(self) -> int:
        return len(self.query("width"))

    def documents(self, content: Sequence[str] | Sequence[Image]) -> Floats:
        vectors = []
        # Longest first, so that a batch is evenly padded; and a batch at a time, so that a search can slip in between.
        order = sorted(range(len(content)), key=lambda at: -len(one) if isinstance(one := content[at], str) else 0)
        for start in range(0, len(order), _BATCH):
            batch = [content[at] for at in order[start : start + _BATCH]]
            with _IN_USE:
                vectors += list(_load(self.name, self.device).encode_document(batch, show_progress_bar=False))
        return unit_length(vectors)[np.argsort(order)]

    def query(self, content: str | Image) -> Floats:
        with _IN_USE:
            network = _load(self.name, self.device)
            if isinstance(content, str) and _is_siglip(network):
                content = content.lower()
            return unit_length(network.encode_query([content], show_progress_bar=False)[0])


def unit_length(vectors: Any) -> Floats:
    vectors = np.asarray(vectors, dtype=np.float32)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _is_siglip(network: Any) -> bool:
    return network.transformers_model is not None and network.transformers_model.config.model_type.startswith("siglip")


@cache
def _load(name: str, device: str | None) -> Any:
    from sentence_transformers import SentenceTransformer

    from seecite import runtime

    target = runtime.best_device(device)
    with runtime.loading(name) as folder:
        network = SentenceTransformer(folder, device=str(target), model_kwargs={"dtype": runtime.best_dtype(target)})
    # These two families were trained on input in a set form that their repositories do not declare.
    if re.search(r"\be5-(small|base|large)", name) and not any(network.prompts.values()):
        network.prompts = {"query": "query: ", "document": "passage: "}
    if _is_siglip(network):
        network[0].processing_kwargs["text"] = {"padding": "max_length", "max_length": 64, "truncation": True}
    runtime.pack_for_inference(network)
    return network
