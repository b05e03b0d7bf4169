"""Turning the default text towers into 8-bit ONNX graphs, once for each user.

They then run two to three times as fast on a processor, and a search needs no import of torch.
"""

import sys
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from tokenizers import Tokenizer
from transformers import AutoModel, SiglipTextModel

_SIGLIP_TOKENS = 64


class _Pooled(torch.nn.Module):
    def __init__(self, network: Any, by_mean: bool) -> None:
        super().__init__()
        self.network, self._by_mean = network, by_mean

    def forward(self, ids: torch.Tensor) -> Any:
        output = self.network(input_ids=ids)
        return output.last_hidden_state.mean(1) if self._by_mean else output.pooler_output


def convert(source: str, target: Path, is_siglip: bool) -> None:
    tokenizer = Tokenizer.from_file(f"{source}/tokenizer.json")
    tokenizer.enable_truncation(_SIGLIP_TOKENS if is_siglip else 512)
    tokenizer.enable_padding(length=_SIGLIP_TOKENS) if is_siglip else tokenizer.no_padding()
    tokenizer.save(str(target / "tokenizer.json"), pretty=False)
    network = (SiglipTextModel if is_siglip else AutoModel).from_pretrained(source, attn_implementation="eager")
    if is_siglip:
        network.get_input_embeddings().half()  # Its 256,000 words are most of its size.
    example, exported = torch.tensor([tokenizer.encode("an example").ids]), target / "exported.onnx"
    axes = {} if is_siglip else {"ids": {1: "tokens"}}
    pooled = _Pooled(network, by_mean=not is_siglip).eval()
    torch.onnx.export(pooled, (example,), exported, dynamo=False, input_names=["ids"], dynamic_axes=axes)
    del network, pooled
    _quantise(onnx.load(exported), target / "graph.onnx", has_outliers=is_siglip)
    exported.unlink()


def _quantise(model: Any, graph: Path, has_outliers: bool) -> None:
    if has_outliers:
        # One scale for a whole tensor is quickest, but in SigLIP's second feed-forward layers it loses too much.
        others = [node.name for node in model.graph.node if "fc2" not in node.name]
        in_blocks = MatMulNBitsQuantizer(model, bits=8, is_symmetric=True, accuracy_level=4, nodes_to_exclude=others)
        in_blocks.process()
        model = in_blocks.model.model
    # The reduced range keeps sums from overflowing on processors without VNNI.
    options = {"per_channel": True, "reduce_range": True, "use_external_data_format": True}
    quantize_dynamic(model, graph, ["MatMul"], extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT}, **options)


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]), is_siglip=sys.argv[3] == "siglip")
