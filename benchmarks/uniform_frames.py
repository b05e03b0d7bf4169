"""Answers about videos: the agent, beside the same model shown evenly spaced frames for as many visual tokens.

python benchmarks/uniform_frames.py DATASET WORK
"""

import sys
from pathlib import Path

from seecite import Library
from seecite.agent.prompting.views import View, moments
from seecite.core.terms import content_words
from seecite.evaluation.dataset import Dataset
from seecite.models.formats import Phrase
from seecite.models.protocol import Message, Request

dataset, library = Dataset.load(sys.argv[1]), Library(Path(sys.argv[2], "library"))
library.add(dataset.corpus)
model = library.model()
tile_tokens = model.grid.tokens((1, 1))
right = {"full": 0, "uniform": 0}
questions = [question for question in dataset.questions if "locate" not in question.tags]
for question in questions:
    video = str(dataset.corpus / str(question.document))
    answer = library.ask(question.question, within=video)
    whole = library.tools().read.clip(video, 0, 120)
    units = max(1, answer.usage.visual_tokens // tile_tokens)
    frames = View(whole, pixels=units * model.grid.unit, times=moments(whole.source, units)).drawn(model.grid)
    asked = Message("user", (*frames, f"\nQuestion: {question.question}\nGive a very brief answer."))
    guesses = {"full": answer.guess, "uniform": model.generate(Request("answer", (asked,), Phrase(), 32)).text}
    for name, guess in guesses.items():
        right[name] += any(set(content_words(wanted)) <= set(content_words(guess)) for wanted in question.answers)
    print(question.answers, guesses, f"given: {answer.answered}, {answer.usage.visual_tokens} visual tokens")
print(f"Answers that hold the reference's words, of {len(questions)}: {right}")
