"""A vector for each word of a short text, in its context. Small fitted classifiers work on these."""

import re
from functools import lru_cache

import numpy as np

from seecite.core.items import Floats, Span
from seecite.runtime.onnx_models import OnnxModel

MODEL = OnnxModel("intfloat/e5-small-v2", "seecite.models.text.export", "words-1", threads=2)
LAYERS = (4, 8, 11)
"""The last layer is given over to search. Those before it keep more of each word's own part in the sentence."""
_WORD = re.compile(r"\w+|[^\w\s]")


@lru_cache(maxsize=1024)
def of(text: str) -> tuple[list[Span], Floats]:
    """The words and signs of a text that has some, each with a unit vector from every one of `LAYERS`, joined."""
    encoded = MODEL.tokenizer.encode(text)
    (tokens,) = MODEL.run(ids=[encoded.ids])[0]
    starts, ends = np.array(encoded.offsets).T
    words = [Span(*word.span()) for word in _WORD.finditer(text)]
    # The first token stands in for a word that the tokenizer drops, as it does all past its limit.
    shares = np.array([(starts < word.end) & (word.start < ends) for word in words], np.float32)
    shares[:, 0] = 1e-6
    vectors = np.tensordot(shares, tokens, 1)
    return words, (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).reshape(len(words), -1)


def similarity(one: str, other: str) -> float:
    """The cosine of two phrases' mean vectors."""
    first, second = (of(text)[1].mean(0) for text in (one, other))
    return float(first @ second / np.linalg.norm(first) / np.linalg.norm(second))
