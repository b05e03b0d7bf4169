"""Having a model say whether an answer matches the reference."""

from pydantic import BaseModel, Field

from seecite.agent.prompting import Prompts
from seecite.core.errors import ModelError
from seecite.evaluation.dataset import Question
from seecite.models.formats import MalformedReplyError, Schema
from seecite.models.protocol import Message, Model, Request


class Mark(BaseModel):
    reasoning: str = Field("", json_schema_extra={"maxLength": 300})
    correct: bool


def is_correct(judge: Model, prompts: Prompts, question: Question, answer: str) -> bool:
    if not answer:
        return False
    values = {"question": question.question, "references": question.answers, "answer": answer}
    messages = [Message("user", prompts.fill("judge", **values))]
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
