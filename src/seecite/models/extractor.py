"""An extractive question-answering model, which marks which words of a passage answer a question.

It offers candidates to a small answering model, and its agreement is the test of that model's answers.
"""

import threading
from functools import cache, lru_cache
from typing import Any

from seecite.core.items import Span

EXTRACTOR = "deepset/roberta-base-squad2"
_LONGEST_ANSWER_TOKENS = 30
_LONGEST_QUESTION_CHARACTERS = 400
_SPANS = 30
_IN_USE = threading.Lock()


@lru_cache(maxsize=256)
def extract(question: str, passage: str, device: str | None = None) -> dict[Span, float]:
    """The likely answers in a passage, best first. The probability left over is that it has none."""
    with _IN_USE:
        return _extract(question, passage, device)


def _extract(question: str, passage: str, device: str | None) -> dict[Span, float]:
    import torch

    tokenizer, network = _load(device)
    inputs = tokenizer(
        question[:_LONGEST_QUESTION_CHARACTERS],
        passage,
        truncation=True,
        max_length=512,
        return_offsets_mapping=True,
        return_tensors="pt",
    )
    offsets = inputs.pop("offset_mapping")[0].tolist()
    in_passage = torch.tensor([sequence == 1 for sequence in inputs.sequence_ids()])
    # The first token stands for "no answer": it takes its share of the probability, and is then left out.
    competing = in_passage.clone().index_fill(0, torch.tensor(0), True)
    with torch.inference_mode():
        output = network(**inputs.to(network.device))
    starts, ends = (
        logits[0].float().cpu().masked_fill(~competing, -torch.inf).softmax(-1) * in_passage
        for logits in (output.start_logits, output.end_logits)
    )
    best = torch.outer(starts, ends).triu().tril(_LONGEST_ANSWER_TOKENS).flatten().topk(min(_SPANS, len(offsets)))
    found: dict[Span, float] = {}
    for probability, index in zip(best.values.tolist(), best.indices.tolist(), strict=True):
        first, last = divmod(index, len(offsets))
        if probability > 0:
            found.setdefault(Span(offsets[first][0], offsets[last][1]), probability)
    return found


@cache
def _load(device: str | None) -> tuple[Any, Any]:
    from transformers import AutoModelForQuestionAnswering, AutoTokenizer

    from seecite.runtime import networks, quantization

    target = networks.best_device(device)
    with networks.loading(EXTRACTOR) as folder:
        tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True)
        network = AutoModelForQuestionAnswering.from_pretrained(
            folder, dtype=networks.best_dtype(target), device_map=target
        )
    quantization.pack_for_inference(network)
    return tokenizer, network
