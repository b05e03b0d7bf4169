"""Ollama's own chat API. Its OpenAI-compatible one cannot raise the context, and cuts long prompts in silence."""

import json
from contextlib import closing
from typing import Any

import httpx2

from seecite.core.errors import ContextOverflowError, ModelError
from seecite.models.protocol import Message, Request, defuse
from seecite.models.servers.completion import CONTROL_TOKENS, Completion, as_base64, without_bounds
from seecite.models.servers.endpoint import Endpoint, PictureLimitError

# Each change of size makes Ollama load the model again, so there are only two.
_USUAL_CONTEXT = 16_384
_LARGE_CONTEXT = 32_768
# Ollama scales a Qwen-VL picture up to this many tokens, so only fewer pictures, not smaller ones, make room.
_PICTURE_TOKENS = 1024


class OllamaChat:
    kind = "Ollama"

    def __init__(self, endpoint: Endpoint, name: str, shown: dict[str, Any]) -> None:
        self._endpoint, self._name = endpoint, name
        self._sees = "vision" in shown["capabilities"]
        lengths = (size for key, size in (shown.get("model_info") or {}).items() if key.endswith(".context_length"))
        self._largest = min(next(lengths, _LARGE_CONTEXT), _LARGE_CONTEXT)
        running = endpoint.fact("/api/ps").get("models") or []
        loaded = [each.get("context_length", 0) for each in running if each.get("name") in (name, f"{name}:latest")]
        self._context = max([min(_USUAL_CONTEXT, self._largest), *loaded])

    @classmethod
    def at(cls, endpoint: Endpoint, name: str) -> OllamaChat | None:
        """None if the server is not Ollama, or lacks this model."""
        shown = endpoint.fact("/api/show", {"model": name}) if "version" in endpoint.fact("/api/version") else {}
        return cls(endpoint, name, shown) if "capabilities" in shown else None

    def complete(self, request: Request) -> Completion:
        if request.pictures and not self._sees:  # Ollama would drop them, and answer all the same.
            raise ModelError(f"{self._name} cannot see pictures. Choose a vision model, or use --strategy text.")
        try:
            return self._sent(request)
        except ContextOverflowError as overflow:
            if self._context < self._largest:
                self._context = self._largest
                return self.complete(request)
            if len(request.pictures) > (fitting := max(1, self._context // 2 // _PICTURE_TOKENS)):
                raise PictureLimitError(fitting) from overflow
            raise

    def _sent(self, request: Request) -> Completion:
        body = {
            "model": self._name,
            "messages": [piece for message in request.messages for piece in _pieces(message)],
            "options": {"num_ctx": self._context, "num_predict": request.max_tokens, "temperature": 0},
            "think": False,
            "truncate": False,
            "shift": False,
        } | ({"format": without_bounds(schema)} if (schema := request.format.json_schema) else {})
        endpoint, completion = self._endpoint, Completion()
        with (
            endpoint.explaining(self._name),
            closing(
                endpoint.client.post(endpoint.beside("/api/chat"), body=body, cast_to=httpx2.Response, stream=True)
            ) as response,
        ):
            for chunk in map(json.loads, filter(None, response.iter_lines())):
                if "error" in chunk:
                    raise endpoint.refusal(500, str(chunk["error"]), self._name)
                message = chunk.get("message") or {}
                completion.text += message.get("content", "")
                completion.thoughts += message.get("thinking", "")
                if chunk.get("done"):
                    completion.prompt_tokens = chunk.get("prompt_eval_count", 0)
                    completion.output_tokens = chunk.get("eval_count", 0)
                    completion.cut_off = chunk.get("done_reason") == "length"
                    return completion
        # Ollama breaks off in this way when a model repeats itself.
        completion.cut_off = True
        return completion


def _pieces(message: Message) -> list[dict[str, Any]]:
    """Ollama puts a message's pictures before its text, so each picture begins a message, to stay in its place."""
    pieces: list[dict[str, Any]] = [{"role": message.role, "content": ""}]
    for part in message.parts:
        if isinstance(part, str):
            pieces[-1]["content"] += defuse(part, CONTROL_TOKENS)
        else:
            pieces.append({"role": message.role, "content": "", "images": [as_base64(part.image)]})
    return [piece for piece in pieces if piece["content"] or "images" in piece]
