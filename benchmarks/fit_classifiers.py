"""Fits the classifiers of seecite.agent.understanding again, on the files in examples/.

python benchmarks/fit_classifiers.py [--check]

With --check, a quarter of the examples are held out and scored, and nothing is written.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from seecite.agent.understanding import classifiers
from seecite.core.items import Floats, Span
from seecite.core.terms import stems
from seecite.models.text import word_vectors

EXAMPLES = Path(__file__).with_name("examples")
MARKED = re.compile(r"\[(\w+):([^\]]*)\]|[^\[]+")
ASKING_QUESTIONS = 4
"""A word serves only to ask if this many questions have it unmarked, and few have it marked."""
PENALTY = 50.0
WORD_WEIGHT = 6.0
"""How much the presence of a word counts beside a standardised entry of a vector."""


class Example(NamedTuple):
    kind: str
    value: str
    operation: str
    text: str
    roles: dict[Span, str]

    def role_at(self, word: Span) -> str:
        return next((role for span, role in self.roles.items() if span.start <= word.start < span.end), "-")


def questions() -> Iterator[Example]:
    for line in (EXAMPLES / "questions.txt").read_text("utf-8").splitlines():
        labels, marked = line.split(" | ", 1)
        text, roles = "", {}
        for part in MARKED.finditer(marked):
            start, text = len(text), text + (part[2] or part[0])
            roles[Span(start, len(text))] = part[1] or "-"
        yield Example(*labels.split(), text, roles)


def listed(name: str) -> list[tuple[str, str]]:
    lines = (line.split(": ", 1) for line in (EXAMPLES / name).read_text("utf-8").splitlines())
    return [(text, label) for label, texts in lines for text in texts.split(" | ")]


def asking_words(examples: Sequence[Example]) -> list[str]:
    unmarked, marked = Counter[str](), Counter[str]()
    # Explanations and verdicts leave their topics unmarked.
    for example in (each for each in examples if each.kind not in ("explanation", "verdict", "picture")):
        for span, role in example.roles.items():
            (unmarked if role in ("-", "above", "below") else marked).update(stems(example.text[slice(*span)]))
    return sorted(word for word, count in unmarked.items() if count >= max(ASKING_QUESTIONS, marked[word]))


def fitted(name: str, groups: Sequence[tuple[Floats, Sequence[str]]], check: bool) -> dict[str, Any]:
    """Each group is one example's rows of features with their labels."""
    features, labels = np.vstack([rows for rows, _ in groups]), np.concatenate([own for _, own in groups])
    held_out = np.repeat(np.arange(len(groups)) % 4 == 0, [len(own) for _, own in groups]) & check
    is_count = np.isin(features, (0, 1)).all(0)
    mean, scale = features.mean(0), np.where(is_count, 1 / WORD_WEIGHT, features.std(0))
    standard = ((features - mean) / scale).astype(np.float32)
    model = LogisticRegression(alpha=PENALTY, max_iter=150, tol=1e-3).fit(standard[~held_out], labels[~held_out])
    if check:
        truth, guess = labels[held_out], model.predict(standard[held_out])
        each = ", ".join(f"{label} {f1_score(truth == label, guess == label):.2f}" for label in np.unique(truth))
        print(f"{name}: {(truth == guess).mean():.1%} of {len(truth)} right. F1: {each}")
    weights = (model.coef_ / scale).T.astype(np.float16)
    bias = model.intercept_ - mean @ weights
    return {f"{name}.classes": model.classes_, f"{name}.weights": weights, f"{name}.bias": bias}


def main(check: bool) -> None:
    examples = list(questions())
    texts = {
        "kind": [(each.text, each.kind) for each in examples],
        "value": [(each.text, each.value) for each in examples if each.value != "-"],
        "operation": [(each.text, each.operation) for each in examples if each.kind in ("calculation", "choice")],
        "line": listed("lines.txt"),
        "label": listed("labels.txt"),
    }
    features = {text: classifiers.text_features(text) for pairs in texts.values() for text, _ in pairs}
    groups = {name: [(features[text][None], [label]) for text, label in pairs] for name, pairs in texts.items()}
    groups["role"] = [
        (classifiers.word_features(each.text), list(map(each.role_at, word_vectors.of(each.text)[0])))
        for each in examples
    ]
    arrays = {key: array for name, own in groups.items() for key, array in fitted(name, own, check).items()}
    if not check:
        np.savez_compressed(classifiers.FITTED, asking_words=asking_words(examples), **arrays)


if __name__ == "__main__":
    main("--check" in sys.argv)
