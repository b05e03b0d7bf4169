"""Turning a torch network into an 8-bit ONNX graph. Only an `OnnxModel`'s exporter process imports this."""

import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from tokenizers import Tokenizer

from seecite.runtime.onnx_models import GRAPH_FILE
from seecite.runtime.prepared import TOKENIZER_FILE


def export(
    network: torch.nn.Module,
    tokenizer: Tokenizer | None,
    target: Path,
    example: dict[str, torch.Tensor],
    dynamic_shapes: dict[str, Any] | None = None,
    has_outliers: bool = False,
) -> None:
    """Writes any tokenizer and the graph into `target`. The keys of `example` are `forward`'s arguments, in order.

    With `has_outliers`, the second feed-forward layers scale their input block by block: slower, and closer.
    """
    if tokenizer:
        tokenizer.save(str(target / TOKENIZER_FILE), pretty=False)
    # The stages hand over through a file: the quantiser would copy a model that it was given in memory.
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        exported = Path(scratch, "exported.onnx")
        inputs = tuple(example.values())
        torch.onnx.export(network.eval(), inputs, exported, input_names=list(example), dynamic_shapes=dynamic_shapes)
        if has_outliers:
            _quantize_outlier_layers(exported)
        _quantize(exported, target / GRAPH_FILE)


def _quantize_outlier_layers(exported: Path) -> None:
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
