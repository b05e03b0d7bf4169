"""Choosing and loading the answering model."""

import logging
import threading
from functools import cache, lru_cache

from seecite.core.errors import UsageError
from seecite.core.settings import Settings
from seecite.models.protocol import Model
from seecite.runtime.cpu_limits import usable_cores

log = logging.getLogger(__name__)

_CHOOSING = threading.Lock()

LARGE = "Qwen/Qwen3-VL-4B-Instruct"
MEDIUM = "Qwen/Qwen3-VL-2B-Instruct"
SMALL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"


def default_model(accelerator_gb: float, cores: int, memory_gb: float) -> str:
    """The best model that the hardware runs at a bearable speed."""
    if accelerator_gb >= 11:
        return LARGE
    if accelerator_gb >= 7 or (not accelerator_gb and cores >= 8 and memory_gb >= 15):
        return MEDIUM
    return SMALL


def load_model(settings: Settings) -> Model:
    if settings.base_url and settings.adapter:
        raise UsageError("An adapter works only in process. Load it on the server, or leave out --base-url.")
    if settings.base_url:
        from seecite.models.remote import RemoteModel

        return RemoteModel(settings.base_url, settings.model, settings.timeout)
    with _CHOOSING:  # Two first questions at once must not load it twice.
        return _local_model(local_name(settings), settings.adapter, settings.device)


def load_judge(settings: Settings, name: str | None, base_url: str | None) -> Model | None:
    if not (name or base_url):
        return None
    return load_model(settings.model_copy(update={"model": name, "base_url": base_url, "adapter": None}))


def local_name(settings: Settings) -> str:
    """The model that is named, or that the adapter was trained on, or else the default."""
    from seecite.models.local import base_of

    return settings.model or (base_of(settings.adapter) if settings.adapter else _announced_default(settings.device))


@lru_cache(maxsize=1)
def _local_model(name: str, adapter: str | None, device: str | None) -> Model:
    from seecite.models.local import LocalModel

    return LocalModel(name, adapter, device)


@cache
def _announced_default(device: str | None) -> str:
    name = default_model(*_hardware(device))
    caveat = " It suits simple look-ups only; name a stronger one with --model or --base-url."
    log.info("Answering with %s, the default for this hardware.%s", name, caveat if name == SMALL else "")
    return name


def _hardware(device: str | None) -> tuple[float, int, float]:
    import psutil
    import torch

    from seecite.runtime.networks import best_device

    target, accelerator_bytes = best_device(device), 0
    if target.type == "cuda":
        accelerator_bytes = torch.cuda.mem_get_info(target)[0]
    elif target.type == "mps":
        accelerator_bytes = torch.mps.recommended_max_memory()
    return accelerator_bytes / 1e9, usable_cores(), psutil.virtual_memory().total / 1e9
