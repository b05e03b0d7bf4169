"""The library as a model, for front ends that speak OpenAI's chat API."""

import json
import re
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from itertools import pairwise
from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from seecite.agent.answer import Answer
from seecite.agent.trace import Event
from seecite.core.errors import SeeciteError, UsageError
from seecite.report.narration import narrated
from seecite.serve.api.questions import Questions, answer_from
from seecite.serve.api.requests import photo_in

MODEL = "seecite"
_SOURCES = "\n\n---\n"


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


def chat_routes(questions: Questions) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.get("/models")
    def models() -> dict[str, Any]:
        """The library is the only one."""
        return {"object": "list", "data": [{"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}]}

    @routes.post("/chat/completions")
    async def chat(asked: ChatRequest, request: Request) -> Any:
        """The last user message is the question, and the messages before it are its context."""
        events = questions.submit(await run_in_threadpool(_arguments, asked.messages), request)
        head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": MODEL}
        if asked.stream:
            with_usage = bool(asked.stream_options and asked.stream_options.include_usage)
            return StreamingResponse(_chunks(head, events, with_usage), media_type="text/event-stream")
        answer = await answer_from(events)
        choice = {"index": 0, "message": {"role": "assistant", "content": _markdown(answer)}, "finish_reason": "stop"}
        return head | {"object": "chat.completion", "choices": [choice], "usage": _usage(answer)}

    return routes


def _arguments(messages: Sequence[ChatMessage]) -> dict[str, Any]:
    turns = [message for message in messages if message.role in ("user", "assistant")]
    if not turns or turns[-1].role != "user":
        raise UsageError("There is no question. End the messages with one from the user.")
    photos = [part.image_url.url for part in turns[-1].parts if part.image_url]
    if len(photos) > 1:
        raise UsageError("A question can have one photo. Send the others in questions of their own.")
    history = [
        (asked.text, answered.text.partition(_SOURCES)[0].replace("\\", ""))
        for asked, answered in pairwise(turns)
        if (asked.role, answered.role) == ("user", "assistant")
    ]
    return {"question": turns[-1].text, "image": photo_in(photos[0]) if photos else None, "history": history}


async def _chunks(head: dict[str, Any], events: AsyncIterator[Event | Answer], with_usage: bool) -> AsyncIterator[str]:
    def chunk(delta: dict[str, str] | None, finish: str | None = None, **more: Any) -> str:
        choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
        return f"data: {json.dumps(head | {'object': 'chat.completion.chunk', 'choices': choices, **more})}\n\n"

    yield chunk({"role": "assistant", "content": ""})
    try:
        async for event in events:
            if isinstance(event, Answer):
                yield chunk({"content": _markdown(event)}) + chunk({}, "stop")
                yield chunk(None, usage=_usage(event)) * with_usage + "data: [DONE]\n\n"
            elif line := narrated(event):
                yield chunk({"reasoning_content": f"{_escaped(line.strip())}\n\n"})
    except SeeciteError as error:
        yield f"data: {json.dumps({'error': {'message': str(error)}})}\n\n"


def _markdown(answer: Answer) -> str:
    cited = [f"[{n}] {c.source}: {f'“{c.quote}”' if c.quote else 'seen'}" for n, c in enumerate(answer.citations, 1)]
    lines = cited or [f"Closest: {hit.source}" for hit in answer.closest]
    sources = "\n\n".join(_escaped(" ".join(line.split())) for line in lines)
    return _escaped(answer.text) + (_SOURCES + sources if sources else "")


def _escaped(text: str) -> str:
    """Front ends render Markdown, where a document's words could otherwise become a link or load a picture."""
    return re.sub(r"[\\`*<]|!(?=\[)|(?<=\])[(:]", lambda mark: f"\\{mark[0]}", text)


def _usage(answer: Answer) -> dict[str, int]:
    read, written = answer.usage.prompt_tokens, answer.usage.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
