"""Telling whether there is a GPU, without importing PyTorch where there plainly is none."""

import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

_DEVICE_FILES = ["nvhost*", "nvidia*", "kfd", "dxg", "accel*"]


@cache
def has_accelerator(device: str | None) -> bool:
    # Asking torch costs seconds and half a gigabyte.
    if device == "cpu" or (device is None and not _may_have_a_gpu()):
        return False
    from seecite.runtime.networks import best_device

    return best_device(device).type != "cpu"


def _may_have_a_gpu() -> bool:
    build = version("torch").partition("+")[2]
    if sys.platform == "linux":
        # Every GPU has a device file. Nearly every laptop has `dri`, which only torch's build for Intel can use.
        return any(any(Path("/dev").glob(name)) for name in [*_DEVICE_FILES, *(["dri"] if build == "xpu" else [])])
    # On Windows, PyPI's torch is for the processor alone, and any other build is tagged.
    return sys.platform != "win32" or build not in ("", "cpu")
