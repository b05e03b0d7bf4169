"""Running the vision tower once for pictures that are shown again, as in a retry, a zoom out or another epoch."""

import hashlib
from typing import Any

import torch
from cachetools import LRUCache


def remember_pictures(network: Any, capacity: int) -> None:
    """Keep up to `capacity` bytes of the network's picture features. The tower gets no gradient afterwards."""
    encode = network.get_image_features
    kept: LRUCache[bytes, Any] = LRUCache(capacity, lambda output: min(capacity, sum(map(_bytes, output.values()))))

    def features(pixels: torch.Tensor, layout: torch.Tensor | None = None, *more: Any, **options: Any) -> Any:
        digest = hashlib.blake2b(repr(pixels.shape).encode())
        for tensor in (pixels,) if layout is None else (pixels, layout):
            digest.update(tensor.cpu().contiguous().view(torch.uint8).numpy().data)
        if (output := kept.get(digest.digest())) is None:
            with torch.no_grad():
                output = encode(pixels, layout, *more, **options)
            # The tower's own output is many times larger than what the language model takes from it.
            output = type(output)(**{name: value for name, value in output.items() if name != "last_hidden_state"})
            kept[digest.digest()] = output
        return output

    network.get_image_features = features


def _bytes(value: Any) -> int:
    return int(value.nbytes) if isinstance(value, torch.Tensor) else sum(map(_bytes, value))
