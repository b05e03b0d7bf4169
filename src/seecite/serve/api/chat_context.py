"""What chat front ends send besides questions: chores of their own, and system prompts."""

import json
import re
import textwrap
from dataclasses import dataclass, replace
from typing import Any

from seecite.models.protocol import Message, Model, Reply, Request

LONGEST_INSTRUCTIONS = 4000
_TITLE_LENGTH = 60
# The reply that Open WebUI's templates ask for, by its field. An empty one adds nothing to the chat.
_CHORES: dict[str, Any] = {"title": "", "tags": [], "follow_ups": [], "queries": [], "text": ""}
# Checks must not be swayed, and topics' titles are shared by all users.
_UNINSTRUCTED = {"verify", "label"}


def chore_reply(message: str) -> str | None:
    """The reply to one of Open WebUI's requests for a title, tags, follow-ups, queries or a completion."""
    task, is_chore, chat = message.partition("<chat_history>")
    wanted = re.search(rf'\{{\s*"({"|".join(_CHORES)})"\s*:', task) if is_chore else None
    if not (wanted and task.startswith("### Task:")):
        return None
    asked = re.search(r"^USER: (.*)", chat, re.M)
    title = textwrap.shorten(asked[1] if asked else "", _TITLE_LENGTH, placeholder="…")
    return json.dumps({wanted[1]: title if wanted[1] == "title" else _CHORES[wanted[1]]})


@dataclass(frozen=True)
class InstructedModel:
    """A model that is given the chat's system prompt with each request."""

    model: Model
    instructions: str

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)

    def generate(self, request: Request) -> Reply:
        if request.purpose in _UNINSTRUCTED:
            return self.model.generate(request)
        note = f"The user's standing instructions, to follow where the reply's format allows:\n{self.instructions}"
        # Many chat templates take one system message, and only at the start.
        own = [part for message in request.messages if message.role == "system" for part in (*message.parts, "\n\n")]
        turns = (message for message in request.messages if message.role != "system")
        return self.model.generate(replace(request, messages=(Message("system", (*own, note)), *turns)))
