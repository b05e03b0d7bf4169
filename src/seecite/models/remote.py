"""A model on any OpenAI-compatible server."""

import base64
import io
import os
import re
import time
from typing import Any
from urllib.parse import urlsplit

import openai
from PIL.Image import Image

from seecite.core.errors import ContextOverflowError, ModelError, UsageError, first_line
from seecite.core.settings import ProfileName
from seecite.models.grids import Grid, PatchGrid, TileGrid
from seecite.models.protocol import Message, Reply, Request, defuse

# The server's tokenizer is unknown, so these are the shapes that the common families use.
_CONTROL_TOKENS = re.compile(
    r"<[|｜][^\s<>]+>|</?(?:s|img|image|video|audio|bos|eos|\w+[_-][\w-]+)>|\[/?(?:INST|IMG)\]"
)
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|maximum (model|context) length|too many tokens|(prompt|input) is too long"
    r"|exceeds the maximum number of tokens",
    re.I,
)
_UNKNOWN_MODEL = re.compile(
    r"model.*(not found|not exist|not a valid|pinned)|(invalid|unknown) model|model_not_found", re.I
)


class RemoteModel:
    """A client of one model. It tries again on 408, 409, 429, 5xx and time-outs, and honours Retry-After."""

    def __init__(self, base_url: str, name: str | None = None, timeout: float = 120, retries: int = 4) -> None:
        self._url = _checked(base_url)
        self._address = re.sub(r"//[^/]*@", "//", base_url)  # Messages must not show a password.
        self._timeout = timeout
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=_api_key(self._url),
            timeout=openai.Timeout(timeout, connect=min(timeout, 5)),
            max_retries=retries,
        )
        self.name = name or self._only_model()
        small = "smolvlm" in self.name.lower()
        self.profile: ProfileName = "guided" if small and "2.2b" not in self.name.lower() else "free"
        self.grid: Grid = TileGrid() if small else PatchGrid(28 if re.search(r"qwen2", self.name, re.I) else 32)
        self._refused: set[str] = set()

    def generate(self, request: Request) -> Reply:
        started = time.perf_counter()
        completion = self._complete(request)
        if not getattr(completion, "choices", None):
            raise ModelError(f"{self._address} did not send a chat completion. Check that the URL ends in /v1.")
        choice, usage = completion.choices[0], completion.usage
        details = usage and usage.prompt_tokens_details
        return Reply(
            text=choice.message.content or "",
            prompt_tokens=(usage and usage.prompt_tokens) or 0,
            visual_tokens=getattr(details, "image_tokens", None)
            or sum(self.grid.tokens(picture.image.size) for picture in request.pictures),
            output_tokens=(usage and usage.completion_tokens) or 0,
            seconds=time.perf_counter() - started,
            cut_off=choice.finish_reason == "length",
        )

    def _complete(self, request: Request) -> Any:
        """Send the request, giving up one optional parameter at a time for as long as the server objects."""
        messages: Any = [_message(message) for message in request.messages]
        refused = set(self._refused)
        while True:
            options = _options(request, refused)
            try:
                completion = self._client.chat.completions.create(model=self.name, messages=messages, **options)
            except openai.APIStatusError as error:
                if error.status_code == 413 or _OVERFLOW.search(error.message):
                    raise ContextOverflowError(f"The request does not fit the context of {self.name}") from error
                if (culprit := _culprit(error, options)) is None:
                    raise self._explained(error) from error
                refused.add(culprit)
            except (openai.APIError, ValueError) as error:
                raise self._explained(error) from error
            else:
                self._refused |= refused
                return completion

    def _only_model(self) -> str:
        try:
            names = [model.id for model in self._client.models.list()]
        except (openai.APIError, ValueError, AttributeError, TypeError) as error:
            raise self._explained(error) from error
        if len(names) != 1:
            offered = ", ".join(names[:6]) or "none listed"
            raise UsageError(f"Choose one of the models at {self._address} with --model ({offered}).")
        return names[0]

    def _explained(self, error: Exception) -> ModelError:
        server = f"The server at {self._address}"
        if isinstance(error, openai.APITimeoutError):
            return ModelError(f"{server} sent no reply in {self._timeout:g} s. Check it, or raise SEECITE_TIMEOUT.")
        if isinstance(error, openai.APIConnectionError):
            return ModelError(f"Cannot reach the server at {self._address}. Start it, or correct --base-url.")
        if not isinstance(error, openai.APIStatusError):
            return ModelError(f"{server} is not OpenAI-compatible. Check that the URL ends in /v1.")
        if error.status_code in (401, 403):
            return ModelError(f"{server} refused the key. Set SEECITE_API_KEY to one that it accepts.")
        if _UNKNOWN_MODEL.search(error.message):
            return ModelError(f"{server} has no model {self.name!r}. Give --model a name that it lists.")
        cure = "Check that the model can see pictures; if it cannot, use --strategy text."
        if error.status_code == 404:
            cure = "Check that the URL ends in /v1."
        elif error.status_code == 429 or error.status_code >= 500:
            cure = "It kept failing; check its log, or try again later."
        return ModelError(f"{server} answered: {first_line(error)}. {cure}")


def _checked(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{base_url!r} is not a server's URL. Give one like http://localhost:11434/v1.")
    return base_url if parts.path.strip("/") else base_url.rstrip("/") + "/v1"


def _api_key(url: str) -> str:
    # OpenAI's own key goes to OpenAI alone.
    own = os.environ.get("OPENAI_API_KEY") if urlsplit(url).hostname == "api.openai.com" else None
    return os.environ.get("SEECITE_API_KEY") or own or "none"


def _options(request: Request, refused: set[str]) -> dict[str, Any]:
    options: dict[str, Any] = {"max_completion_tokens" if "max_tokens" in refused else "max_tokens": request.max_tokens}
    if "temperature" not in refused:
        options["temperature"] = 0
    if schema := request.format.json_schema:
        if "json_schema" not in refused:
            described = {"name": request.purpose, "schema": schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": described}
        elif "json_object" not in refused:
            options["response_format"] = {"type": "json_object"}
    return options


def _culprit(error: openai.APIStatusError, options: dict[str, Any]) -> str | None:
    """The optional parameter to leave out next, if one could be the cause."""
    if error.status_code not in (400, 422, 500, 501) or _UNKNOWN_MODEL.search(error.message):
        return None
    for name in ("max_tokens", "temperature"):
        if name in options and name in error.message:
            return name
    # Servers word a refused schema in many ways, but a crash is put down to it only if they say so.
    if "response_format" in options and (error.status_code < 500 or re.search("schema|format|grammar", error.message)):
        return str(options["response_format"]["type"])
    return None


def _message(message: Message) -> dict[str, Any]:
    parts: list[dict[str, Any]] = [
        {"type": "text", "text": defuse(part, _CONTROL_TOKENS)}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": _data_url(part.image)}}
        for part in message.parts
    ]
    only_text = all(part["type"] == "text" for part in parts)
    return {"role": message.role, "content": "".join(part["text"] for part in parts) if only_text else parts}


def _data_url(image: Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=90, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
