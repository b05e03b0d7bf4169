"""Prompts as tensors, with their pictures already encoded, and their collation into a batch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Features:
    """What the vision tower made of some pictures: a tensor for each, and for Qwen3-VL more at its first layers."""

    embeddings: list[torch.Tensor]
    by_layer: list[list[torch.Tensor]]

    @property
    def nbytes(self) -> int:
        return sum(tensor.nbytes for tensor in chain(self.embeddings, *self.by_layer))


@dataclass(frozen=True, eq=False)
class Prompt:
    """A request as the language model takes it. All the replies to it share this one object."""

    columns: Tensors
    """A value for each token: `input_ids`, and whatever marks the pictures' tokens."""
    positions: torch.Tensor
    """The last axis is the tokens'. Qwen-VL has several positions for each."""
    features: Features | None

    def __len__(self) -> int:
        return len(self.columns["input_ids"])


@dataclass(frozen=True)
class Row:
    """A prompt followed by replies that each go on from its end."""

    prompt: Prompt
    replies: Sequence[Sequence[int]] = ()

    def __len__(self) -> int:
        return len(self.prompt) + sum(map(len, self.replies))

    def column(self, name: str) -> torch.Tensor:
        added = torch.tensor(list(chain(*self.replies)), dtype=torch.long)
        return torch.cat([self.prompt.columns[name], added if name == "input_ids" else torch.zeros_like(added)])

    def positions(self, length: int) -> torch.Tensor:
        """Padded to a length by counting on, since Transformers takes a jump for the start of another sequence."""
        steps = [step for reply in self.replies for step in range(1, len(reply) + 1)]
        steps += range(len(steps) + 1, len(steps) + 1 + length - len(self))
        own = self.prompt.positions
        return torch.cat([own, own[..., -1:] + torch.tensor(steps, dtype=torch.long)], -1)

    def owners(self) -> torch.Tensor:
        """For each token, 0 in the prompt or else its reply's number."""
        return torch.repeat_interleave(torch.tensor([len(self.prompt), *map(len, self.replies)]))


def encoded(network: Any, pictures: Sequence[Tensors]) -> list[Features]:
    """Run the vision tower once, over several prompts' picture inputs."""
    inputs = {name: torch.cat([each[name] for each in pictures]) for name in pictures[0]}
    output = network.get_image_features(**inputs, return_dict=True)
    # Qwen-VL has a row of pixels for each patch, but a row of sizes for each picture.
    ends = accumulate((min(map(len, each.values())) for each in pictures), initial=0)

    def copied(tensors: Sequence[torch.Tensor], start: int, end: int) -> list[torch.Tensor]:
        return [tensor.clone() for tensor in tensors[start:end]]  # A view would keep the whole batch in memory.

    layers = output.get("deepstack_features") or ()
    return [
        Features(copied(output.pooler_output, *span), [copied(layer, *span) for layer in layers])
        for span in pairwise(ends)
    ]


def collated(rows: Sequence[Row], device: torch.device, pad_left: bool = False) -> dict[str, Any]:
    """The network's inputs for some rows, but for the attention mask."""
    side, length = "left" if pad_left else "right", max(map(len, rows))
    inputs: dict[str, Any] = {
        name: pad_sequence([row.column(name) for row in rows], True, padding_side=side).to(device)
        for name in rows[0].prompt.columns
    }
    positions = [row.positions(length).roll((length - len(row)) * pad_left, -1) for row in rows]
    inputs["position_ids"] = torch.cat(positions, -2).to(device)
    if features := [row.prompt.features for row in rows if row.prompt.features]:
        inputs["mm_encoder_outputs"] = {"image": _joined(features)}
    return inputs


def attention_mask(queries: torch.Tensor, keys: torch.Tensor, dtype: torch.dtype, causal: bool) -> torch.Tensor:
    """An additive mask by which a token sees the prompt and its own reply. Both are given as `Row.owners`."""
    seen = (keys[:, None] == 0) | (keys[:, None] == queries[..., None])
    seen = seen.tril() if causal else seen
    return torch.zeros_like(seen, dtype=dtype).masked_fill_(~seen, torch.finfo(dtype).min)[:, None]


def by_length[Thing](sized: Iterable[tuple[int, Thing]], tokens: int, padding: float = 1.0) -> list[list[Thing]]:
    """Batch things, longest first, so that a batch has at most so many tokens and at most that share of padding."""
    batches: list[list[Thing]] = []
    longest = 0
    for length, thing in sorted(sized, key=lambda pair: -pair[0]):
        if not batches or longest * (len(batches[-1]) + 1) > tokens or length < longest * (1 - padding):
            batches.append([])
            longest = length
        batches[-1].append(thing)
    return batches


def _joined(features: Sequence[Features]) -> Any:
    from transformers.models.qwen3_vl.modeling_qwen3_vl import BaseModelOutputWithDeepstackFeatures

    return BaseModelOutputWithDeepstackFeatures(
        pooler_output=[tensor for each in features for tensor in each.embeddings],
        deepstack_features=[list(chain(*layer)) for layer in zip(*(each.by_layer for each in features), strict=True)],
    )
