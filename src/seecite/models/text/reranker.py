"""A cross-encoder, which reads a question and a passage together and says how well the one answers the other."""

from functools import lru_cache

from seecite.runtime.onnx_models import OnnxModel

MODEL = OnnxModel("cross-encoder/ms-marco-MiniLM-L6-v2", "seecite.models.text.export", 1)


@lru_cache(maxsize=2048)
def score(question: str, passage: str) -> float:
    """A logit: about -11 for a passage on another subject, and above 0 for one that answers."""
    encoded = MODEL.tokenizer.encode(question, passage)
    return float(MODEL.run(ids=[encoded.ids], types=[encoded.type_ids])[0].item())
