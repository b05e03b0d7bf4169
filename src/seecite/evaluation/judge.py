"""Marks that take a model: whether an answer is right, follows from its steps, and can be had from its summaries."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from seecite.agent.profiles import PROFILES
from seecite.agent.prompting.caller import ModelCaller, NoUsableReplyError, drive
from seecite.agent.prompting.templates import Prompts
from seecite.agent.state import AgentState
from seecite.agent.trace import Trace
from seecite.core.errors import ModelError
from seecite.core.terms import content_words, terms
from seecite.evaluation.dataset import Question
from seecite.models.formats import ANY_LINE, Phrase, Schema
from seecite.models.protocol import Message, Model, Request

_REPLY_TOKENS = 1024

SearchLog = Sequence[tuple[str, str]]
"""Each search's query and summary."""


class NoMarkError(ModelError):
    """The judge replied, but with nothing that is a mark."""


class Mark(BaseModel):
    reasoning: str = Field("", json_schema_extra={"maxLength": 300})
    correct: bool


def is_correct(judge: Model, prompts: Prompts, question: Question, answer: str) -> bool:
    return bool(answer) and _mark(judge, prompts, "judge", question, references=question.answers, answer=answer)


def is_consistent(judge: Model, prompts: Prompts, question: Question, steps: SearchLog, answer: str) -> bool:
    return _mark(judge, prompts, "consistency", question, steps=steps, answer=answer)


def is_reproduced(model: Model, prompts: Prompts, question: Question, steps: SearchLog, answer: str) -> bool:
    """Whether a fresh call that sees only the summaries says the same, give or take three words."""
    asked = prompts.fill("fidelity", question=question.question, summaries=[summary for _, summary in steps])
    longest = min(PROFILES[model.profile].limits.reply_tokens, _REPLY_TOKENS)
    reply = model.generate(Request("fidelity", (Message("user", asked),), Phrase(ANY_LINE), longest))
    again, first = (set(content_words(text) or terms(text)) for text in (reply.text.split("</think>")[-1], answer))
    return first <= again and len(again - first) <= 3


def _mark(judge: Model, prompts: Prompts, prompt: str, question: Question, **values: Any) -> bool:
    state = AgentState(question.question, None, Trace(question.question, "judge", judge.name, judge.profile))
    caller = ModelCaller(state, prompts, judge.grid, PROFILES[judge.profile].limits)
    marking = caller.call("judge", prompt, Schema(Mark), max_tokens=_REPLY_TOKENS, **values)
    try:
        return drive(marking, judge.generate).correct
    except NoUsableReplyError:
        fault = f"The judge {judge.name} gave no usable mark for question {question.id}."
        raise NoMarkError(f"{fault} Name a stronger one.") from None
