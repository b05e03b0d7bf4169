"""OpenAI's chat API, in whichever dialect of it a server turns out to speak."""

import re
from typing import Any

from seecite.models.protocol import Request
from seecite.models.servers.completion import Completion, chat_message, joined, without_bounds
from seecite.models.servers.endpoint import Endpoint, RefusalError

# vLLM and llama.cpp heed the first, and some other servers the second.
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
_MAY_THINK = re.compile(r"qwen-?3|gemma-?4", re.I)
_FORMATS = ("bounds", "json_schema", "json_object")
"""What is given up, in this order, while a server refuses the reply's format."""


class OpenAIChat:
    """Gives up one optional parameter at a time for as long as the server objects, and remembers what worked."""

    kind = "OpenAI-compatible"

    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self._endpoint, self._name = endpoint, name
        self._thinks_aloud = bool(_MAY_THINK.search(name))
        self.refused: set[str] = set()

    def complete(self, request: Request) -> Completion:
        messages, refused = [chat_message(message) for message in request.messages], set(self.refused)
        while True:
            options = self._options(request, refused)
            try:
                completion = self._sent(messages, options)
            except RefusalError as refusal:
                if (culprit := _culprit(refusal, options, refused)) is None:
                    raise
                refused.add(culprit)
            else:
                self.refused |= refused
                self._thinks_aloud |= bool(completion.thoughts) or completion.text.startswith("<think>")
                return completion

    def _sent(self, messages: Any, options: dict[str, Any]) -> Completion:
        create = self._endpoint.client.chat.completions.with_streaming_response.create
        # In a stream the time-out is for each token, so a slow model can finish and a dead one is still noticed.
        stream = options.get("stream", False)
        with (
            self._endpoint.explaining(self._name),
            create(model=self._name, messages=messages, stream=stream, extra_body=options) as response,
        ):
            if "event-stream" in response.headers.get("content-type", ""):
                return joined(chunk.to_dict(warnings=False) for chunk in response.parse())
            whole: Any = response.json()
            return joined([whole])

    def _options(self, request: Request, refused: set[str]) -> dict[str, Any]:
        options: dict[str, Any] = {"max_tokens": request.max_tokens, "temperature": 0}
        if "max_tokens" in refused:
            options["max_completion_tokens"] = request.max_tokens
        if "stream" not in refused:
            options |= {"stream_options": {"include_usage": True}, "stream": True}
        if self._thinks_aloud:
            options |= _NO_THINKING
        if schema := request.format.json_schema:
            if "json_schema" not in refused:
                schema = without_bounds(schema, 0) if "bounds" in refused else without_bounds(schema)
                described = {"name": request.purpose, "schema": schema, "strict": True}
                options["response_format"] = {"type": "json_schema", "json_schema": described}
            elif "json_object" not in refused:
                options["response_format"] = {"type": "json_object"}
        return {name: value for name, value in options.items() if name not in refused}


def _culprit(refusal: RefusalError, options: dict[str, Any], refused: set[str]) -> str | None:
    """The optional parameter to leave out next, if one could be the cause."""
    if refusal.status not in (400, 422, 500, 501):
        return None
    for name in ("max_tokens", "temperature", *_NO_THINKING, "stream_options", "stream"):
        if name in options and re.search(rf"\b{name}\b", refusal.said):
            return name
    # Servers word a refusal in many ways, but a crash is put down to the schema only if they say so.
    blames_format = re.search("schema|format|grammar", refusal.said)
    unsure = [] if refusal.status >= 500 else [name for name in _NO_THINKING if name in options]
    formats = [name for name in _FORMATS if name not in refused] if "response_format" in options else []
    return next(iter(formats + unsure if blames_format else unsure + formats * (refusal.status < 500)), None)
