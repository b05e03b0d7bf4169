"""Turning the default text towers into 8-bit ONNX graphs, once for each user.

They then run two to three times as fast on a processor, and a search needs no import of torch.
"""

import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from tokenizers import Tokenizer
from transformers import AutoModel, SiglipTextModel

from seecite import runtime

_SIGLIP_TOKENS = 64


class _Pooled(torch.nn.Module):
    def __init__(self, network: Any, by_mean: bool) -> None:
        super().__init__()
        self.network, self._by_mean = network, by_mean

    def forward(self, ids: torch.Tensor) -> Any:
        output = self.network(input_ids=ids)
        return output.last_hidden_state.mean(1) if self._by_mean else output.pooler_output


def convert(name: str, is_siglip: bool, graph: Path, tokens: Path) -> None:
    exported = graph.with_name("exported.onnx")
    with runtime.loading(name) as folder, warnings.catch_warnings(action="ignore"):
        tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        tokenizer.enable_truncation(_SIGLIP_TOKENS if is_siglip else 512)
        tokenizer.enable_padding(length=_SIGLIP_TOKENS) if is_siglip else tokenizer.no_padding()
        tokenizer.save(str(tokens), pretty=False)
        network = (SiglipTextModel if is_siglip else AutoModel).from_pretrained(folder, attn_implementation="eager")
        if is_siglip:
            network.get_input_embeddings().half()  # Its 256,000 words are most of its size.
        example = torch.tensor([tokenizer.encode("an example").ids])
        shapes = {"input_names": ["ids"], "dynamic_axes": {} if is_siglip else {"ids": {1: "tokens"}}}
        torch.onnx.export(_Pooled(network, not is_siglip).eval(), (example,), exported, dynamo=False, **shapes)
        del network
        logging.disable(logging.WARNING)
        try:
            _quantise(exported, graph, in_blocks=is_siglip)
        finally:
            logging.disable(logging.NOTSET)
    exported.unlink()


def _quantise(exported: Path, graph: Path, in_blocks: bool) -> None:
    if in_blocks:
        # SigLIP's activations have outliers, which one scale for a whole tensor would let drown the rest.
        quantiser = MatMulNBitsQuantizer(str(exported), bits=8, block_size=128, is_symmetric=True, accuracy_level=4)
        quantiser.process()
        quantiser.model.save_model_to_file(str(graph), use_external_data_format=True)
    else:
        # The reduced range keeps sums from overflowing on processors without VNNI.
        quantize_dynamic(exported, graph, ["MatMul"], per_channel=True, reduce_range=True)
