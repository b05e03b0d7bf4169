"""Encoders of text and pictures. The defaults run through `onnx_encoders`, any other through sentence-transformers."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, cast

import numpy as np
from PIL.Image import Image

from seecite.core.items import Floats
from seecite.index.embedding import onnx_encoders
from seecite.runtime.devices import has_accelerator

DEFAULT_TEXT_ENCODER = onnx_encoders.E5
DEFAULT_PICTURE_ENCODER = onnx_encoders.SIGLIP
_BATCH = 16
# Tokenizers cannot be shared between threads.
_TOKENIZER_LOCK = threading.Lock()


class Encoder(Protocol):
    """Turns documents and queries into unit vectors of `width` numbers."""

    @property
    def name(self) -> str: ...

    @property
    def width(self) -> int: ...

    def documents(self, content: Sequence[str] | Sequence[Image]) -> Floats: ...

    def query(self, content: str | Image) -> Floats: ...

    def knows(self, word: str) -> bool:
        """Whether it reads a word as one, rather than as a jumble of letters. True if that cannot be told."""


@dataclass(frozen=True)
class PretrainedEncoder:
    """An encoder that is loaded when it is first needed."""

    name: str
    device: str | None = None

    @property
    def width(self) -> int:
        return onnx_encoders.WIDTHS.get(self.name) or len(self.query("width"))

    def documents(self, content: Sequence[str] | Sequence[Image]) -> Floats:
        if self.name == onnx_encoders.SIGLIP and not isinstance(content[0], str):
            return unit_length(onnx_encoders.encode_pictures(cast(Sequence[Image], content), self.device))
        if self.name in onnx_encoders.WIDTHS and (len(content) <= _BATCH or not has_accelerator(self.device)):
            # A few texts are done before torch would have been imported.
            return unit_length(onnx_encoders.encode_texts(self.name, cast(Sequence[str], content), "passage"))
        vectors = []
        # Longest first, so that a batch is evenly padded; and a batch at a time, so that a search can slip in between.
        order = sorted(range(len(content)), key=lambda at: -len(one) if isinstance(one := content[at], str) else 0)
        for start in range(0, len(order), _BATCH):
            batch = [content[at] for at in order[start : start + _BATCH]]
            with _TOKENIZER_LOCK:
                vectors += list(_load(self.name, self.device).encode_document(batch, show_progress_bar=False))
        return unit_length(vectors)[np.argsort(order)]

    def query(self, content: str | Image) -> Floats:
        if self.name in onnx_encoders.WIDTHS and isinstance(content, str):
            return unit_length(onnx_encoders.encode_texts(self.name, [content], "query")[0])
        if self.name == onnx_encoders.SIGLIP and not isinstance(content, str):
            return unit_length(self.documents([content])[0])
        with _TOKENIZER_LOCK:
            network = _load(self.name, self.device)
            if isinstance(content, str) and _is_siglip(network):
                content = content.lower()
            return unit_length(network.encode_query([content], show_progress_bar=False)[0])

    def knows(self, word: str) -> bool:
        return self.name != onnx_encoders.E5 or onnx_encoders.count_tokens(self.name, word) <= max(1, len(word) / 4)


def unit_length(vectors: Any) -> Floats:
    vectors = np.asarray(vectors, dtype=np.float32)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _is_siglip(network: Any) -> bool:
    return network.transformers_model is not None and network.transformers_model.config.model_type.startswith("siglip")


@cache
def _load(name: str, device: str | None) -> Any:
    from sentence_transformers import SentenceTransformer

    from seecite.runtime import networks, quantization

    target = networks.best_device(device)
    with networks.loading(name) as folder:
        network = SentenceTransformer(folder, device=str(target), model_kwargs={"dtype": networks.best_dtype(target)})
    # These two families were trained on input in a set form that their repositories do not declare.
    if re.search(r"\be5-(small|base|large)", name) and not any(network.prompts.values()):
        network.prompts = {"query": "query: ", "document": "passage: "}
    if _is_siglip(network):
        network[0].processing_kwargs["text"] = {"padding": "max_length", "max_length": 64, "truncation": True}
    quantization.pack_for_inference(network)
    return network
