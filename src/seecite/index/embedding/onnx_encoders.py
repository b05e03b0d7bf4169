"""Faster implementations of the two default encoders: 8-bit ONNX graphs for text, and SigLIP's vision half alone.

Their accuracy has been checked for these two models only.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from PIL.Image import Image, Resampling

from seecite.core.items import Floats
from seecite.runtime.cpu_limits import usable_cores
from seecite.runtime.onnx_models import OnnxModel

E5 = "intfloat/e5-small-v2"
SIGLIP = "google/siglip2-base-patch16-224"
WIDTHS = {E5: 384, SIGLIP: 768}
_EXPORTER = "seecite.index.embedding.onnx_export"
# E5 is given many texts, a core to each. SigLIP is given one, and is four times the size.
TEXT_MODELS = {E5: OnnxModel(E5, _EXPORTER, version=2, threads=1), SIGLIP: OnnxModel(SIGLIP, _EXPORTER, version=3)}
SIGLIP_TOKENS, SIGLIP_PIECES = 64, "tokenizer.model"


def encode_texts(name: str, texts: Sequence[str], role: str) -> Floats:
    """Vectors for texts whose `role` is "query" or "passage". Each goes alone, so none depends on its batch."""
    model = TEXT_MODELS[name]

    def encode(text: str) -> Floats:
        ids = model.tokenizer.encode(f"{role}: {text}").ids if name == E5 else _siglip_ids(text)
        return np.asarray(model.run(ids=[ids])[0][0])

    if len(texts) == 1:
        return encode(texts[0])[None]
    with ThreadPoolExecutor(usable_cores()) as pool:
        return np.array(list(pool.map(encode, texts)))


def count_tokens(name: str, text: str) -> int:
    return len(TEXT_MODELS[name].tokenizer.encode(text, add_special_tokens=False).ids)


def encode_pictures(pictures: Sequence[Image], device: str | None) -> Floats:
    import torch

    network = _vision_encoder(device)
    edge = network.config.image_size
    resized = [picture.convert("RGB").resize((edge, edge), Resampling.BILINEAR) for picture in pictures]
    pixels = torch.from_numpy(np.array(resized))
    with torch.inference_mode():
        scaled = (pixels.to(network.device).permute(0, 3, 1, 2) / 127.5 - 1).to(network.dtype)
        return np.asarray(network(scaled).pooler_output.float().cpu())


def _siglip_ids(text: str) -> list[int]:
    pieces = _siglip_pieces()
    ids = [*pieces.encode(text.lower())[: SIGLIP_TOKENS - 1], pieces.eos_id()]
    return ids + [pieces.pad_id()] * (SIGLIP_TOKENS - len(ids))


@cache
def _siglip_pieces() -> Any:
    """`tokenizers` would take a second and a half to load the same 256,000 pieces."""
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=(TEXT_MODELS[SIGLIP].exported() / SIGLIP_PIECES).read_bytes())


@cache
def _vision_encoder(device: str | None) -> Any:
    from transformers import SiglipVisionModel

    from seecite.runtime import networks, quantization

    target = networks.best_device(device)
    with networks.loading(SIGLIP) as folder:
        network = SiglipVisionModel.from_pretrained(folder, dtype=networks.best_dtype(target), device_map=target)
    quantization.pack_for_inference(network)
    return network
