"""Marks that take a model: whether an answer is right, follows from its steps, and can be had from its summaries."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from seecite.agent.prompting import Prompts
from seecite.agent.wording import ANY_LINE
from seecite.core.errors import ModelError
from seecite.core.terms import content_words, terms
from seecite.evaluation.dataset import Question
from seecite.models.formats import MalformedReplyError, Phrase, Schema
from seecite.models.protocol import Message, Model, Picture, Request

Trajectory = Sequence[tuple[str, str]]
"""Each search's query and summary."""


class Mark(BaseModel):
    reasoning: str = Field("", json_schema_extra={"maxLength": 300})
    correct: bool


def is_correct(judge: Model, prompts: Prompts, question: Question, answer: str) -> bool:
    asked = prompts.fill("judge", question=question.question, references=question.answers, answer=answer)
    return bool(answer) and _mark(judge, prompts, question, asked)


def is_consistent(judge: Model, prompts: Prompts, question: Question, steps: Trajectory, answer: str) -> bool:
    asked = prompts.fill("consistency", question=question.question, steps=steps, answer=answer)
    return _mark(judge, prompts, question, asked)


def is_reproduced(model: Model, prompts: Prompts, question: Question, steps: Trajectory, answer: str) -> bool:
    """Whether a fresh call that sees only the summaries says the same, give or take three words."""
    asked = prompts.fill("fidelity", question=question.question, summaries=[summary for _, summary in steps])
    longest = 32 if model.profile == "guided" else 1024
    reply = model.generate(Request("fidelity", (Message("user", asked),), Phrase(ANY_LINE), longest))
    again, first = (set(content_words(text) or terms(text)) for text in (reply.text.split("</think>")[-1], answer))
    return first <= again and len(again - first) <= 3


def _mark(judge: Model, prompts: Prompts, question: Question, asked: tuple[str | Picture, ...]) -> bool:
    messages = [Message("user", asked)]
    for _ in range(3):
        reply = judge.generate(Request("judge", tuple(messages), Schema(Mark), 1024))
        try:
            return Schema(Mark).parse(reply.text).correct
        except MalformedReplyError as fault:
            messages += [
                Message("assistant", (reply.text or "…",)),
                Message("user", prompts.fill("repair", fault=fault)),
            ]
    raise ModelError(f"The judge {judge.name} gave no usable mark for question {question.id}. Name a stronger one.")
