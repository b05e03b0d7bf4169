"""Downloading and loading pretrained models, and choosing their device and precision."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError

from seecite.core.errors import ModelError, SeeciteError, UsageError, first_line

log = logging.getLogger(__name__)

# Repositories often carry the same weights in several formats. Safetensors cannot run code.
_NEEDED_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]
_IGNORED_FILES = ["onnx/*", "openvino/*"]
# oneDNN keeps a kernel and its scratch space for every input length that it has met, a thousand by default.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
_LOADING = threading.RLock()


def model_folder(name: str) -> str:
    """The folder that holds a model. The network is used only if the model is not on disk yet."""
    if Path(name).expanduser().is_dir():
        return str(Path(name).expanduser())
    download = partial(snapshot_download, name, allow_patterns=_NEEDED_FILES, ignore_patterns=_IGNORED_FILES)
    try:
        with suppress(LocalEntryNotFoundError):
            return str(download(local_files_only=True))
        files: Any = download(dry_run=True)
        size = sum(file.file_size or 0 for file in files if file.will_download)
        log.info("Downloading %s (%.1f GB); this happens once.", name, size / 1e9)
        return str(download())
    except Exception as error:
        unknown = any(isinstance(cause, HfHubHTTPError | HFValidationError) for cause in (error, error.__cause__))
        if unknown:
            raise ModelError(
                f"Unknown model {name!r}: it is not a folder, and Hugging Face does not offer it. "
                "Check the name, or add --base-url if it runs on a server."
            ) from error
        raise ModelError(
            f"Could not download the model {name!r} ({first_line(error)}). "
            "Check the name and the connection, or name a folder that holds the model."
        ) from error


@contextmanager
def loading(name: str) -> Iterator[str]:
    """Give a model's folder, and turn whatever goes wrong while loading from it into one line."""
    folder = model_folder(name)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        # Transformers changes torch's defaults while it builds a network.
        with _LOADING:
            yield folder
    except SeeciteError:
        raise
    except Exception as error:
        raise ModelError(
            f"Could not load {name!r} ({first_line(error)}). Name a Transformers model of the right kind."
        ) from error


def best_device(wanted: str | None = None) -> torch.device:
    """The device that is named, or else the accelerator if there is one, or else the CPU."""
    if wanted is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=wanted).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"The device {wanted!r} cannot be used ({first_line(error)}). Try 'cpu'.") from None


def best_dtype(device: torch.device) -> torch.dtype:
    """The precision to run in: half only where the hardware has it, since emulating it is slower than full."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu":
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    return torch.float16
