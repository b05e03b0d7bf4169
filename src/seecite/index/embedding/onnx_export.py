"""The exporter of the default text encoders, which run two to three times as fast as 8-bit ONNX graphs."""

import shutil
import sys
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers import AutoModel, SiglipTextModel

from seecite.index.embedding.onnx_encoders import SIGLIP, SIGLIP_PIECES, SIGLIP_TOKENS
from seecite.runtime.onnx_export import export

_E5_TOKENS = 512


class _PooledEncoder(torch.nn.Module):
    """Token ids to one vector."""

    def __init__(self, network: Any, by_mean: bool) -> None:
        super().__init__()
        self.network, self._by_mean = network, by_mean

    def forward(self, ids: torch.Tensor) -> Any:
        output = self.network(input_ids=ids)
        return output.last_hidden_state.mean(1) if self._by_mean else output.pooler_output


def _convert_e5(source: str, target: Path) -> None:
    tokenizer = Tokenizer.from_file(f"{source}/tokenizer.json")
    tokenizer.enable_truncation(_E5_TOKENS)
    tokenizer.no_padding()
    network = _PooledEncoder(AutoModel.from_pretrained(source, attn_implementation="eager"), by_mean=True)
    example = {"ids": torch.tensor([tokenizer.encode("an example").ids])}
    export(network, tokenizer, target, example, {"ids": {1: torch.export.Dim("tokens", max=_E5_TOKENS)}})


def _convert_siglip(source: str, target: Path) -> None:
    shutil.copyfile(Path(source, SIGLIP_PIECES), target / SIGLIP_PIECES)
    network = SiglipTextModel.from_pretrained(source, attn_implementation="eager")
    network.get_input_embeddings().half()  # Its 256,000 words are most of its size.
    example = {"ids": torch.zeros(1, SIGLIP_TOKENS, dtype=torch.int64)}
    export(_PooledEncoder(network, by_mean=False), None, target, example, has_outliers=True)


if __name__ == "__main__":
    (_convert_siglip if sys.argv[1] == SIGLIP else _convert_e5)(sys.argv[2], Path(sys.argv[3]))
