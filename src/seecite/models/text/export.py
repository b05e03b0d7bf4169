"""The exporter of the small text models. It runs in a process of its own, once for each."""

import sys
from pathlib import Path
from typing import Any

import torch
from ctranslate2.converters import TransformersConverter
from transformers import AutoModel, AutoModelForQuestionAnswering, AutoModelForSequenceClassification, AutoTokenizer

from seecite.models.text import extractor, instructed, reranker, word_vectors
from seecite.runtime.onnx_export import export
from seecite.runtime.prepared import TOKENIZER_FILE

_MOST_TOKENS = 512


class _Reranker(torch.nn.Module):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.network = AutoModelForSequenceClassification.from_pretrained(source, attn_implementation="eager")

    def forward(self, ids: torch.Tensor, types: torch.Tensor) -> Any:
        return self.network(input_ids=ids, token_type_ids=types).logits


class _Extractor(torch.nn.Module):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.network = AutoModelForQuestionAnswering.from_pretrained(source, attn_implementation="eager")

    def forward(self, ids: torch.Tensor) -> Any:
        output = self.network(input_ids=ids)
        return output.start_logits, output.end_logits


class _TokenVectors(torch.nn.Module):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.network = AutoModel.from_pretrained(source, attn_implementation="eager")

    def forward(self, ids: torch.Tensor) -> Any:
        layers = self.network(input_ids=ids, output_hidden_states=True).hidden_states
        return torch.stack([layers[number] for number in word_vectors.LAYERS], dim=2)


_GRAPHS = {
    reranker.MODEL.name: (_Reranker, ["ids", "types"]),
    extractor.MODEL.name: (_Extractor, ["ids"]),
    word_vectors.MODEL.name: (_TokenVectors, ["ids"]),
}


def convert(name: str, source: str, target: Path) -> None:
    tokenizer = AutoTokenizer.from_pretrained(source).backend_tokenizer
    tokenizer.no_padding()
    if name == instructed.MODEL.name:
        TransformersConverter(source).convert(str(target), quantization="int8", force=True)
        tokenizer.no_truncation()
        tokenizer.save(str(target / TOKENIZER_FILE), pretty=False)
        return
    tokenizer.enable_truncation(_MOST_TOKENS)
    (wrapper, inputs), encoded = _GRAPHS[name], tokenizer.encode("an example")
    example = {key: torch.tensor([encoded.ids if key == "ids" else encoded.type_ids]) for key in inputs}
    shapes = dict.fromkeys(inputs, {1: torch.export.Dim("tokens", max=_MOST_TOKENS)})  # noqa: RUF024
    export(wrapper(source), tokenizer, target, example, shapes, has_outliers=wrapper is _Extractor)


if __name__ == "__main__":
    convert(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
