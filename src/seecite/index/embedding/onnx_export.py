"""Converts the default text encoders to 8-bit ONNX graphs, once for each user.

They then run two to three times as fast on a processor, and a search needs no import of torch.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from tokenizers import Tokenizer
from transformers import AutoModel, SiglipTextModel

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
    """Writes `tokenizer.json` and `graph.onnx` into `target`, from the model in the folder `source`."""
    tokenizer = Tokenizer.from_file(f"{source}/tokenizer.json")
    tokenizer.enable_truncation(_SIGLIP_TOKENS if is_siglip else _E5_TOKENS)
    tokenizer.enable_padding(length=_SIGLIP_TOKENS) if is_siglip else tokenizer.no_padding()
    tokenizer.save(str(target / "tokenizer.json"), pretty=False)
    # The stages hand over through a file: the quantiser would copy a model that it was given in memory.
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        exported = Path(scratch, "exported.onnx")
        _export(source, tokenizer.encode("an example").ids, exported, is_siglip)
        if is_siglip:
            _quantize_outlier_layers(exported)
        _quantize(exported, target / "graph.onnx")


def _export(source: str, example: list[int], exported: Path, is_siglip: bool) -> None:
    network = (SiglipTextModel if is_siglip else AutoModel).from_pretrained(source, attn_implementation="eager")
    if is_siglip:
        network.get_input_embeddings().half()  # Its 256,000 words are most of its size.
    encoder = _PooledEncoder(network, by_mean=not is_siglip).eval()
    shapes = None if is_siglip else {"ids": {1: torch.export.Dim("tokens", max=_E5_TOKENS)}}
    torch.onnx.export(encoder, (torch.tensor([example]),), exported, input_names=["ids"], dynamic_shapes=shapes)


def _quantize_outlier_layers(exported: Path) -> None:
    """One scale for a whole input is quickest, but in SigLIP's second feed-forward layers it loses too much."""
    model = onnx.load(exported, load_external_data=False)
    # The exporter numbers nodes and weights, so those layers are known by their shape: they alone narrow.
    narrowing = {
        weight.name: weight
        for weight in model.graph.initializer
        if len(weight.dims) == 2 and weight.dims[0] > weight.dims[1]
    }
    others = []
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in narrowing:
            onnx.external_data_helper.load_external_data_for_tensor(narrowing[node.input[1]], str(exported.parent))
        else:
            others.append(node.name)
    in_blocks = MatMulNBitsQuantizer(model, bits=8, is_symmetric=True, accuracy_level=4, nodes_to_exclude=others)
    in_blocks.process()
    onnx.save(in_blocks.model.model, exported)


def _quantize(exported: Path, graph: Path) -> None:
    # The reduced range keeps sums from overflowing on processors without VNNI.
    options = {"per_channel": True, "reduce_range": True, "use_external_data_format": True}
    quantize_dynamic(
        exported, graph, ["MatMul"], extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT}, **options
    )


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]), is_siglip=sys.argv[3] == "siglip")
