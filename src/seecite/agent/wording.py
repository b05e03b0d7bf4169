"""Checking a question, and telling when a model's reply is a refusal."""

from seecite.agent.trace import INSUFFICIENT, NO_RELEVANT_INFORMATION
from seecite.core.errors import UsageError

LONGEST_QUESTION = 4000


def checked_question(question: str) -> str:
    if not question or not question.strip():
        raise UsageError('The question is empty. Put one in quotes, such as "What was the rent?".')
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is over the limit of {LONGEST_QUESTION} characters. Shorten it.")
    return question.strip().encode(errors="replace").decode()


def declines(answer: str) -> bool:
    return not answer.strip() or answer.lower().lstrip("\"' ").startswith((INSUFFICIENT, NO_RELEVANT_INFORMATION))
