"""Choosing and loading the answering model."""

import logging
import platform
import threading
from functools import cache, lru_cache

import psutil
from cachetools.func import ttl_cache

from seecite.core.errors import ModelError, UsageError
from seecite.core.settings import Settings
from seecite.models.adapters import base_of
from seecite.models.families import grid_of, profile_of
from seecite.models.lazy import LazyModel
from seecite.models.llama_cpp import LlamaCppModel, is_gguf
from seecite.models.protocol import Model
from seecite.models.regions import with_usual_regions
from seecite.models.text.instructed import TextFirst
from seecite.runtime.devices import has_accelerator

log = logging.getLogger(__name__)

_CHOOSING = threading.Lock()

LARGE = "Qwen/Qwen3-VL-4B-Instruct"
MEDIUM = "Qwen/Qwen3-VL-2B-Instruct"
QUANTISED = "Qwen/Qwen3-VL-2B-Instruct-GGUF"
SMALL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"


def default_model(gpu_gb: float, apple_gb: float) -> str:
    """The best model whose look-up is estimated at under 30 s. A processor alone reads prompts too slowly for 2B."""
    if gpu_gb >= 7:
        return LARGE if gpu_gb >= 11 else MEDIUM
    return QUANTISED if apple_gb >= 15 else SMALL


def load_model(settings: Settings) -> Model:
    if settings.base_url and settings.adapter:
        raise UsageError(
            "An adapter works only in process. Load it on the server, or leave out --base-url "
            "(`seecite model --reset` forgets a saved one)."
        )
    if settings.base_url:
        return _remote_model(settings.base_url, settings.model, settings.timeout)
    with _CHOOSING:  # Two first questions at once must not load it twice.
        return _local_model(
            local_name(settings), settings.adapter, settings.device, not settings.model, settings.attention
        )


def load_judge(settings: Settings, name: str | None, base_url: str | None) -> Model | None:
    if not (name or base_url):
        return None
    return load_model(settings.model_copy(update={"model": name, "base_url": base_url, "adapter": None}))


def local_name(settings: Settings) -> str:
    """The model that is named, or that the adapter was trained on, or else the default."""
    if settings.model:
        return settings.model
    return base_of(settings.adapter) if settings.adapter else default_model(*_hardware(settings.device))


def trainable_name(settings: Settings) -> str:
    """As `local_name`, but quantised weights cannot be trained."""
    if settings.model and is_gguf(settings.model):
        raise UsageError(f"{settings.model} is quantised, and cannot be trained. Name its Transformers original.")
    return SMALL if (name := local_name(settings)) == QUANTISED else name


@ttl_cache(ttl=600)
def _remote_model(base_url: str, name: str | None, timeout: float) -> Model:
    """Kept for a while, so that each question does not learn the server's dialect again."""
    from seecite.models.remote import RemoteModel

    return with_usual_regions(RemoteModel(base_url, name, timeout))


@lru_cache(maxsize=1)
def _local_model(name: str, adapter: str | None, device: str | None, is_unnamed: bool, attention: bool) -> Model:
    def load(name: str) -> Model:
        if is_unnamed and not adapter:
            caveat = " It suits simple look-ups only; `seecite model` connects a stronger one."
            log.info("Loading %s, the default for this hardware.%s", name, caveat if name == SMALL else "")
        return with_usual_regions(_loaded(name, adapter, device, attention))

    # Any other model is loaded at once: it is needed for every question, and a fallback changes the profile.
    if name != SMALL or adapter:
        try:
            return load(name)
        except ModelError as error:
            if adapter or not is_unnamed:
                raise
            log.warning("%s Meanwhile, answering with %s.", error, SMALL)
    small = LazyModel(SMALL, profile_of(SMALL), grid_of(SMALL), lambda: load(SMALL))
    return TextFirst(small) if is_unnamed else small


def _loaded(name: str, adapter: str | None, device: str | None, attention: bool) -> Model:
    if not is_gguf(name):
        from seecite.models.attention import AttentiveModel
        from seecite.models.local import LocalModel

        return (AttentiveModel if attention else LocalModel)(name, adapter, device)
    if adapter:
        raise UsageError(f"An adapter needs the weights that it was trained on, not {name}. Leave out --model.")
    return LlamaCppModel(name, device)


@cache
def _hardware(device: str | None) -> tuple[float, float]:
    """The gigabytes that are free on a graphics card, and that an Apple chip has."""
    if (platform.system(), platform.machine()) == ("Darwin", "arm64"):
        return 0, 0 if device == "cpu" else psutil.virtual_memory().total / 1e9
    if not has_accelerator(device):
        return 0, 0
    import torch

    from seecite.runtime.networks import best_device

    target = best_device(device)
    return torch.cuda.mem_get_info(target)[0] / 1e9 if target.type == "cuda" else 0, 0
