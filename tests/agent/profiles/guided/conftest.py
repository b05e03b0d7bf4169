import re

import pytest

from seecite.agent.understanding import classifiers
from seecite.core.items import Span
from tests.doubles import plain_classes


@pytest.fixture
def marked(monkeypatch):
    """Takes a question as benchmarks/examples/questions.txt labels them, has it understood so, and gives its text."""
    classes, roles = {}, {}

    def understand_as(line):
        labels, markup = line.split(" | ")
        text, words = "", {}
        for part in re.finditer(r"\[(\w+):([^\]]*)\]|[^\[]+", markup):
            start, text = len(text), text + (part[2] or part[0])
            words[Span(start, len(text))] = {part[1] or "-": 1.0}
        roles[text] = words
        classes.update(
            {
                (name, text): {label: 1.0}
                for name, label in zip(("kind", "value", "operation"), labels.split(), strict=True)
            }
        )
        return text

    monkeypatch.setattr(classifiers, "of_text", lambda *key: classes.get(key) or plain_classes(*key))
    monkeypatch.setattr(classifiers, "of_words", lambda _, text: roles.get(text, {}))
    return understand_as
