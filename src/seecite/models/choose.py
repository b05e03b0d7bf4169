"""Choosing and loading the answering model."""

import logging
import threading
from functools import cache, lru_cache

from seecite.core.errors import UsageError
from seecite.core.settings import ProfileName, Settings
from seecite.models.adapters import base_of
from seecite.models.grids import Grid, PatchGrid, TileGrid
from seecite.models.lazy import LazyModel
from seecite.models.protocol import Model
from seecite.runtime.devices import has_accelerator

log = logging.getLogger(__name__)

_CHOOSING = threading.Lock()

LARGE = "Qwen/Qwen3-VL-4B-Instruct"
MEDIUM = "Qwen/Qwen3-VL-2B-Instruct"
SMALL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
_KNOWN: dict[str, tuple[ProfileName, Grid]] = {
    LARGE: ("free", PatchGrid(32)),
    MEDIUM: ("free", PatchGrid(32)),
    SMALL: ("guided", TileGrid()),
}


def default_model(accelerator_gb: float) -> str:
    """The best model that the hardware runs at a bearable speed."""
    return LARGE if accelerator_gb >= 11 else MEDIUM if accelerator_gb >= 7 else SMALL


def load_model(settings: Settings) -> Model:
    if settings.base_url and settings.adapter:
        raise UsageError("An adapter works only in process. Load it on the server, or leave out --base-url.")
    if settings.base_url:
        from seecite.models.remote import RemoteModel

        return RemoteModel(settings.base_url, settings.model, settings.timeout)
    with _CHOOSING:  # Two first questions at once must not load it twice.
        return _local_model(local_name(settings), settings.adapter, settings.device, not settings.model)


def load_judge(settings: Settings, name: str | None, base_url: str | None) -> Model | None:
    if not (name or base_url):
        return None
    return load_model(settings.model_copy(update={"model": name, "base_url": base_url, "adapter": None}))


def local_name(settings: Settings) -> str:
    """The model that is named, or that the adapter was trained on, or else the default."""
    if settings.model:
        return settings.model
    return base_of(settings.adapter) if settings.adapter else default_model(_accelerator_gb(settings.device))


@lru_cache(maxsize=1)
def _local_model(name: str, adapter: str | None, device: str | None, is_default: bool) -> Model:
    def load() -> Model:
        if is_default and not adapter:
            caveat = " It suits simple look-ups only; name a stronger one with --model or --base-url."
            log.info("Loading %s, the default for this hardware.%s", name, caveat if name == SMALL else "")
        from seecite.models.local import LocalModel

        return LocalModel(name, adapter, device)

    # Anything else is loaded at once: only that tells its profile and grid, and whether it works.
    return LazyModel(name, *_KNOWN[name], load) if name in _KNOWN and not adapter else load()


@cache
def _accelerator_gb(device: str | None) -> float:
    if not has_accelerator(device):
        return 0
    import torch

    from seecite.runtime.networks import best_device

    target = best_device(device)
    if target.type == "cuda":
        return torch.cuda.mem_get_info(target)[0] / 1e9
    return torch.mps.recommended_max_memory() / 1e9 if target.type == "mps" else 0
