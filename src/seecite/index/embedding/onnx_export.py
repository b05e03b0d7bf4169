"""The exporter of the default text encoders, which run two to three times as fast as 8-bit ONNX graphs."""

import sys
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoModel, SiglipTextModel

from seecite.index.embedding.onnx_encoders import SIGLIP
from seecite.runtime.onnx_export import export

_SIGLIP_TOKENS = 64
_E5_TOKENS = 512


class _PooledEncoder(torch.nn.Module):
    """Token ids to one vector."""

    def __init__(self, network: Any, by_mean: bool) -> None:
        super().__init__()
        self.network, self._by_mean = network, by_mean

    def forward(self, ids: torch.Tensor) -> Any:
        output = self.network(input_ids=ids)
        return output.last_hidden_state.mean(1) if self._by_mean else output.pooler_output


def convert(source: str, target: Path, is_siglip: bool) -> None:
    tokenizer = Tokenizer.from_file(f"{source}/tokenizer.json")
    tokenizer.enable_truncation(_SIGLIP_TOKENS if is_siglip else _E5_TOKENS)
    tokenizer.enable_padding(length=_SIGLIP_TOKENS) if is_siglip else tokenizer.no_padding()
    network = (SiglipTextModel if is_siglip else AutoModel).from_pretrained(source, attn_implementation="eager")
    if is_siglip:
        network.get_input_embeddings().half()  # Its 256,000 words are most of its size.
    example = {"ids": torch.tensor([tokenizer.encode("an example").ids])}
    shapes = None if is_siglip else {"ids": {1: torch.export.Dim("tokens", max=_E5_TOKENS)}}
    export(_PooledEncoder(network, by_mean=not is_siglip), tokenizer, target, example, shapes, has_outliers=is_siglip)


if __name__ == "__main__":
    convert(sys.argv[2], Path(sys.argv[3]), is_siglip=sys.argv[1] == SIGLIP)
