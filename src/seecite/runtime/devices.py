"""Telling whether there is a GPU, without importing PyTorch where there plainly is none."""

import sys
from functools import cache
from pathlib import Path

_DEVICE_FILES = ["nvhost*", "nvidia*", "kfd", "dxg", "dri", "accel*"]


@cache
def has_accelerator(device: str | None) -> bool:
    # Asking torch costs seconds and half a gigabyte. On Linux every GPU has a device file.
    has_no_device = sys.platform == "linux" and not any(any(Path("/dev").glob(name)) for name in _DEVICE_FILES)
    if device == "cpu" or (device is None and has_no_device):
        return False
    from seecite.runtime.networks import best_device

    return best_device(device).type != "cpu"
