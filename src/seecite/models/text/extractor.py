"""An extractive question-answering model, which marks which words of a passage answer a question.

It offers candidates to a small answering model, and its agreement is the test of that model's answers.
"""

from functools import lru_cache

import numpy as np

from seecite.core.items import Span
from seecite.runtime.onnx_models import OnnxModel

MODEL = OnnxModel("deepset/roberta-base-squad2", "seecite.models.text.export", 1)
_LONGEST_ANSWER_TOKENS = 30
_LONGEST_QUESTION_CHARACTERS = 400
_SPANS = 30


@lru_cache(maxsize=256)
def extract(question: str, passage: str) -> dict[Span, float]:
    """The likely answers in a passage, best first. The probability left over is that it has none."""
    encoded = MODEL.tokenizer.encode(question[:_LONGEST_QUESTION_CHARACTERS], passage)
    in_passage = np.array([sequence == 1 for sequence in encoded.sequence_ids])
    # The first token stands for "no answer": it takes its share of the probability, and is then left out.
    competing = np.r_[True, in_passage[1:]]
    odds = (np.exp(logits[0] - logits[0][competing].max()) * competing for logits in MODEL.run(ids=[encoded.ids]))
    starts, ends = (each / each.sum() * in_passage for each in odds)
    pairs = np.tril(np.triu(np.outer(starts, ends)), _LONGEST_ANSWER_TOKENS)
    found: dict[Span, float] = {}
    for index in np.argsort(-pairs, axis=None)[:_SPANS]:
        first, last = divmod(int(index), len(starts))
        if pairs[first, last] > 0:
            found.setdefault(Span(encoded.offsets[first][0], encoded.offsets[last][1]), float(pairs[first, last]))
    return found
