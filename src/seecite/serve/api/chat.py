"""The library as a model, for front ends that speak OpenAI's chat API."""

import json
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from seecite.agent.answer import Answer, Usage
from seecite.agent.trace import Event, Text
from seecite.core.errors import SeeciteError, UsageError
from seecite.library import Library
from seecite.report.markdown import answer_markdown, escaped, reply_in
from seecite.report.narration import narrated
from seecite.serve.api.chat_context import LONGEST_INSTRUCTIONS, InstructedModel, chore_reply
from seecite.serve.api.questions import Questions
from seecite.serve.api.requests import photo_in

MODEL = "seecite"


class ImageUrl(BaseModel):
    url: str


class Part(BaseModel):
    text: str = ""
    image_url: ImageUrl | None = None


class ChatMessage(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def parts(self) -> list[Part]:
        return [Part(text=self.content)] if isinstance(self.content, str) else self.content or []

    @property
    def text(self) -> str:
        return " ".join(part.text for part in self.parts).strip()


class StreamOptions(BaseModel):
    include_usage: bool = False


class ChatRequest(BaseModel):
    """Other fields, `model` among them, are accepted and ignored."""

    messages: list[ChatMessage]
    stream: bool | None = False
    stream_options: StreamOptions | None = None


@dataclass(frozen=True)
class _Piece:
    """Some of a reply's content, or a line of progress."""

    content: str = ""
    progress: str = ""
    usage: Usage | None = None


def chat_routes(library: Library, questions: Questions) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.get("/models")
    def models() -> dict[str, Any]:
        """The library is the only one."""
        return {"object": "list", "data": [{"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}]}

    @routes.post("/chat/completions")
    async def chat(asked: ChatRequest, request: Request) -> Any:
        """The last user message is the question, and the messages before it are its context."""
        if asked.messages and (chore := chore_reply(asked.messages[-1].text)):
            parts = _at_once(chore)
        else:
            arguments = await run_in_threadpool(_arguments, asked.messages)
            model, caveats = await run_in_threadpool(_instructed, library, asked.messages)
            parts = _parts(questions.submit(arguments | model, request), caveats, bool(asked.stream))
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": MODEL}
        if asked.stream:
            with_usage = bool(asked.stream_options and asked.stream_options.include_usage)
            return StreamingResponse(_chunks(head, parts, with_usage), media_type="text/event-stream")
        whole = [part async for part in parts]
        message = {"role": "assistant", "content": "".join(part.content for part in whole)}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return head | {"object": "chat.completion", "choices": [choice], "usage": _usage(whole)}

    return routes


def _arguments(messages: Sequence[ChatMessage]) -> dict[str, Any]:
    turns = [message for message in messages if message.role in ("user", "assistant")]
    if not turns or turns[-1].role != "user":
        raise UsageError("There is no question. End the messages with one from the user.")
    photos = [part.image_url.url for part in turns[-1].parts if part.image_url]
    if len(photos) > 1:
        raise UsageError("A question can have one photo. Send the others in questions of their own.")
    history = [
        (asked.text, reply_in(answered.text))
        for asked, answered in pairwise(turns)
        if (asked.role, answered.role) == ("user", "assistant")
    ]
    return {"question": turns[-1].text, "image": photo_in(photos[0]) if photos else None, "history": history}


def _instructed(library: Library, messages: Sequence[ChatMessage]) -> tuple[dict[str, Any], list[str]]:
    """The argument that passes the system prompt on, and a caveat for any of it that cannot be followed."""
    if not (text := "\n\n".join(each.text for each in messages if each.role in ("system", "developer")).strip()):
        return {}, []
    model = library.model()
    if (library.settings.profile or model.profile) == "guided":
        is_first = all(message.role != "assistant" for message in messages)
        return {}, ["The system prompt is not followed, since this model only picks out the files' words."] * is_first
    cut = f"Only the first {LONGEST_INSTRUCTIONS} characters of the system prompt were used."
    return {"model": InstructedModel(model, text[:LONGEST_INSTRUCTIONS])}, [cut] * (len(text) > LONGEST_INSTRUCTIONS)


async def _at_once(content: str) -> AsyncIterator[_Piece]:
    yield _Piece(content)


async def _parts(events: AsyncIterator[Event | Answer], caveats: Sequence[str], streams: bool) -> AsyncIterator[_Piece]:
    checked, sent = "", ""
    async for event in events:
        if isinstance(event, Answer):
            whole = answer_markdown(replace(event, caveats=[*event.caveats, *caveats]))
            rest = whole.removeprefix(sent) if whole.startswith(sent) else f"\n\n*That is withdrawn.*\n\n{whole}"
            yield _Piece(rest, usage=event.usage)
        elif isinstance(event, Text) and streams:
            checked += event.text
            settled = escaped(checked.rstrip("!-"))  # Whether these two need escaping depends on what follows.
            yield _Piece(settled.removeprefix(sent))
            sent = settled
        elif line := narrated(event):
            yield _Piece(progress=f"{escaped(line.strip())}\n\n")


async def _chunks(head: dict[str, Any], parts: AsyncIterator[_Piece], with_usage: bool) -> AsyncIterator[str]:
    def chunk(delta: dict[str, str] | None, finish: str | None = None, **more: Any) -> str:
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        return f"data: {json.dumps(head | {'object': 'chat.completion.chunk', 'choices': choices, **more})}\n\n"

    yield chunk({"role": "assistant", "content": ""})
    try:
        sent = []
        async for part in parts:
            sent.append(part)
            yield chunk({"reasoning_content": part.progress} if part.progress else {"content": part.content})
        yield chunk({}, "stop") + chunk(None, usage=_usage(sent)) * with_usage + "data: [DONE]\n\n"
    except SeeciteError as error:
        yield f"data: {json.dumps({'error': {'message': str(error)}})}\n\n"


def _usage(parts: Sequence[_Piece]) -> dict[str, int]:
    costs = [part.usage for part in parts if part.usage]
    read, written = sum(cost.prompt_tokens for cost in costs), sum(cost.output_tokens for cost in costs)
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
