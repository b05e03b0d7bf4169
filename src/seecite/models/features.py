"""Running the vision tower once for pictures that are shown again, as in a retry, another question or another epoch."""

import hashlib
from typing import Any

import torch
from cachetools import LRUCache


def remember_pictures(network: Any, capacity: int) -> None:
    """Keep up to `capacity` bytes of the network's picture features. The tower gets no gradient afterwards."""
    if (encode := getattr(network, "get_image_features", None)) is None:
        return
    kept: LRUCache[bytes, Any] = LRUCache(capacity, lambda output: min(capacity, sum(map(_bytes, output.values()))))

    def features(*arguments: Any, **options: Any) -> Any:
        digest = hashlib.blake2b()
        for tensor in filter(torch.is_tensor, [*arguments, *options.values()]):
            digest.update(repr(tensor.shape).encode())
            digest.update(tensor.cpu().flatten().view(torch.uint8).numpy().data)
        if (output := kept.get(digest.digest())) is None:
            with torch.no_grad():
                output = encode(*arguments, **options)
            # The tower's own states are many times larger than what the language model takes from them.
            output = type(output)(**{name: value for name, value in output.items() if "hidden_state" not in name})
            kept[digest.digest()] = output
        return output

    network.get_image_features = features


def _bytes(value: Any) -> int:
    return int(value.nbytes) if isinstance(value, torch.Tensor) else sum(map(_bytes, value))
