"""Faster implementations of the two default encoders: 8-bit ONNX graphs for text, and SigLIP's vision half alone.

Their accuracy has been checked for these two models only.
"""

import logging
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from PIL.Image import Image, Resampling
from platformdirs import user_cache_path

from seecite.core.errors import ModelError
from seecite.core.items import Floats
from seecite.runtime.cpu_limits import usable_cores
from seecite.runtime.processes import start_module

log = logging.getLogger(__name__)

E5 = "intfloat/e5-small-v2"
SIGLIP = "google/siglip2-base-patch16-224"
WIDTHS = {E5: 384, SIGLIP: 768}
_EXPORT_VERSION = 2
"""Raised whenever the conversion changes."""
_LOADING = {name: threading.Lock() for name in WIDTHS}


def encode_texts(name: str, texts: Sequence[str], role: str) -> Floats:
    """Vectors for texts whose `role` is "query" or "passage". Each goes alone, so none depends on its batch."""
    tokenizer, session = _text_encoder(name)

    def encode(text: str) -> Floats:
        ids = tokenizer.encode(f"{role}: {text}" if name == E5 else text.lower()).ids
        return np.asarray(session.run(None, {"ids": np.array([ids], np.int64)})[0][0])

    if len(texts) == 1:
        return encode(texts[0])[None]
    with ThreadPoolExecutor(usable_cores()) as pool:
        return np.array(list(pool.map(encode, texts)))


def count_tokens(name: str, text: str) -> int:
    return len(_text_encoder(name)[0].encode(text, add_special_tokens=False).ids)


def encode_pictures(pictures: Sequence[Image], device: str | None) -> Floats:
    import torch

    network = _vision_encoder(device)
    edge = network.config.image_size
    resized = [picture.convert("RGB").resize((edge, edge), Resampling.BILINEAR) for picture in pictures]
    pixels = torch.from_numpy(np.array(resized))
    with torch.inference_mode():
        scaled = (pixels.to(network.device).permute(0, 3, 1, 2) / 127.5 - 1).to(network.dtype)
        return np.asarray(network(scaled).pooler_output.float().cpu())


def converted(name: str) -> Path:
    """The folder of a text encoder's graph and tokenizer, made if need be."""
    folder = user_cache_path("seecite", ensure_exists=True) / f"{name.replace('/', '--')}-{_EXPORT_VERSION}"
    if not folder.exists():
        with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                (draft := Path(scratch, "draft")).mkdir()
                _convert(name, draft)
                draft.rename(folder)
    return folder


def _convert(name: str, target: Path) -> None:
    """Runs the export in another process: it takes gigabytes for a moment, and the quantiser takes over logging."""
    from seecite.runtime.networks import model_folder

    arguments = model_folder(name), target, "siglip" if name == SIGLIP else "e5"
    log.info("Preparing %s for this processor; this happens once.", name)
    with start_module(
        "seecite.index.embedding.onnx_export", *arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as run:
        errors = run.communicate()[1].decode(errors="replace").strip().splitlines()
    if run.returncode:
        cause = errors[-1] if run.returncode > 0 and errors else "it may have run out of memory"
        raise ModelError(f"Could not prepare {name} in {target.parents[1]} ({cause}).")


def _text_encoder(name: str) -> tuple[Any, Any]:
    with _LOADING[name]:
        return _load_text_encoder(name)


@cache
def _load_text_encoder(name: str) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer

    folder, options = converted(name), onnxruntime.SessionOptions()
    # E5 is given many texts, a core to each. SigLIP is given one, and is four times the size.
    options.intra_op_num_threads = 1 if name == E5 else min(usable_cores(), 8)
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(folder / "graph.onnx", options, providers=["CPUExecutionProvider"])
    return Tokenizer.from_file(str(folder / "tokenizer.json")), session


@cache
def _vision_encoder(device: str | None) -> Any:
    from transformers import SiglipVisionModel

    from seecite.runtime import networks, quantization

    target = networks.best_device(device)
    with networks.loading(SIGLIP) as folder:
        network = SiglipVisionModel.from_pretrained(folder, dtype=networks.best_dtype(target), device_map=target)
    quantization.pack_for_inference(network)
    return network
