"""A request as OpenAI's chat messages, and what a server sends back for it."""

import base64
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from PIL.Image import Image

from seecite.models.protocol import Message, defuse

# The server's tokenizer is unknown, so these are the shapes that the common families use.
CONTROL_TOKENS = re.compile(
    r"<[|｜][^\s<>]+>|<\w+\|>|</?(?:s|img|image|video|audio|bos|eos|\w+[_-][\w-]+)>|\[/?(?:INST|IMG|img(?:-\d+)?)\]"
)
_BOUNDS = ("maxLength", "minLength", "maxItems", "minItems")
# llama.cpp refuses a schema with a bound of this size or more, and Ollama crashes on it.
_TOO_LARGE_BOUND = 2000


@dataclass
class Completion:
    text: str = ""
    thoughts: str = ""
    prompt_tokens: int = 0
    output_tokens: int = 0
    """Thinking included."""
    hidden_tokens: int = 0
    """Thinking that is counted, whether or not it is shown."""
    image_tokens: int = 0
    cut_off: bool = False


def joined(chunks: Iterable[dict[str, Any]]) -> Completion:
    """The completion that a stream's chunks make up. A reply that is not streamed is one chunk."""
    completion, has_choice = Completion(), False
    for chunk in chunks:
        for choice in (chunk.get("choices") or [])[:1]:
            message, has_choice = choice.get("delta") or choice.get("message") or {}, True
            completion.text += _text_of(message.get("content"))
            completion.thoughts += message.get("reasoning_content") or message.get("reasoning") or ""
            completion.cut_off |= choice.get("finish_reason") == "length"
        if usage := chunk.get("usage"):
            prompt, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
            # Gemini counts thinking in the total alone.
            uncounted = max(0, (usage.get("total_tokens") or 0) - prompt - written)
            completion.prompt_tokens, completion.output_tokens = prompt, written + uncounted
            completion.hidden_tokens = (usage.get("completion_tokens_details") or {}).get(
                "reasoning_tokens"
            ) or uncounted
            completion.image_tokens = (usage.get("prompt_tokens_details") or {}).get("image_tokens") or 0
    if not has_choice:
        raise ValueError("it sent no chat completion")
    return completion


def _text_of(content: str | list[dict[str, Any]] | None) -> str:
    return "".join(part.get("text") or "" for part in content) if isinstance(content, list) else content or ""


def chat_message(message: Message) -> dict[str, Any]:
    parts: list[dict[str, Any]] = [
        {"type": "text", "text": defuse(part, CONTROL_TOKENS)}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{as_base64(part.image)}"}}
        for part in message.parts
    ]
    only_text = all(part["type"] == "text" for part in parts)
    return {"role": message.role, "content": _text_of(parts) if only_text else parts}


def without_bounds(node: Any, least: int = _TOO_LARGE_BOUND) -> Any:
    """A JSON schema without those of its limits on length that are `least` or more."""
    if isinstance(node, dict):
        kept = {key: value for key, value in node.items() if key not in _BOUNDS or value < least}
        return {key: without_bounds(value, least) for key, value in kept.items()}
    return [without_bounds(child, least) for child in node] if isinstance(node, list) else node


def as_base64(image: Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=90, subsampling=0)
    return base64.b64encode(buffer.getvalue()).decode()
