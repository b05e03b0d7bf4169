"""A model on a server, and the making good of what servers commonly get wrong."""

import logging
import time
from dataclasses import replace
from functools import cached_property

from seecite.core.errors import ContextOverflowError, UsageError
from seecite.models.families import grid_of, profile_of
from seecite.models.protocol import Picture, Reply, Request
from seecite.models.servers.completion import Completion
from seecite.models.servers.endpoint import Endpoint, NoRoomError, PictureLimitError
from seecite.models.servers.ollama import OllamaChat
from seecite.models.servers.openai_chat import OpenAIChat

log = logging.getLogger(__name__)

_THINKING_ROOM = 8192
_SMALLEST_CONTEXT = 1000
_LEFT_OUT = "[This picture is not shown.]"


class RemoteModel:
    """A client of one model. What it learns of the server holds for its later requests."""

    def __init__(self, base_url: str, name: str | None = None, timeout: float = 120, retries: int = 4) -> None:
        self._endpoint = Endpoint(base_url, timeout, retries)
        self.name = name or self._only_model()
        self.profile, self.grid = profile_of(self.name), grid_of(self.name)
        self.thinks = False
        self.picture_limit: int | None = None

    @cached_property
    def chat(self) -> OllamaChat | OpenAIChat:
        return OllamaChat.at(self._endpoint, self.name) or OpenAIChat(self._endpoint, self.name)

    def generate(self, request: Request) -> Reply:
        started = time.perf_counter()
        completion = self._complete(request)
        pictures = _with_fewer_pictures(request, self.picture_limit).pictures
        return Reply(
            # LM Studio holds the thinking to the schema, and then stops.
            text=completion.text or (completion.thoughts if _is_reply(completion, request) else ""),
            prompt_tokens=completion.prompt_tokens,
            visual_tokens=completion.image_tokens or sum(self.grid.tokens(each.image.size) for each in pictures),
            output_tokens=completion.output_tokens,
            seconds=time.perf_counter() - started,
            cut_off=completion.cut_off,
        )

    def _complete(self, request: Request) -> Completion:
        room = _THINKING_ROOM if self.thinks else 0
        while True:
            sent = replace(_with_fewer_pictures(request, self.picture_limit), max_tokens=request.max_tokens + room)
            try:
                completion = self.chat.complete(sent)
                self._check(completion, sent)
            except PictureLimitError as error:
                if error.limit >= len(sent.pictures):
                    raise
                log.warning("%s", error)
                self.picture_limit = error.limit
            except NoRoomError:
                self.thinks = True
                if room:
                    raise
                room = _THINKING_ROOM
            except ContextOverflowError:
                # vLLM refuses a request whose reply might not fit, so the room shrinks before the prompt does.
                if room <= _THINKING_ROOM // 4:
                    raise
                room //= 2
            else:
                return completion

    def _check(self, completion: Completion, sent: Request) -> None:
        """Raises what the server should have said."""
        thought = bool(completion.hidden_tokens or completion.thoughts or completion.text.startswith("<think>"))
        thought &= not _is_reply(completion, sent)
        self.thinks |= thought
        # Every word is a token or more. A very small count is one that leaves out a cached prompt.
        was_cut = completion.prompt_tokens < 0.9 * len(sent.text.split())
        was_filled = completion.cut_off and 0 < completion.output_tokens < 0.9 * sent.max_tokens
        if completion.prompt_tokens >= _SMALLEST_CONTEXT and (was_cut or was_filled):
            raise ContextOverflowError(f"The request does not fit the context of {self.name}")
        has_no_reply = not completion.text or (completion.text.startswith("<think>") and "</" not in completion.text)
        if completion.cut_off and thought and (has_no_reply or sent.max_tokens < _THINKING_ROOM // 4):
            raise NoRoomError(
                f"{self.name} thought for {sent.max_tokens} tokens and gave no reply. "
                "Choose a variant that does not think, often named instruct."
            )

    def _only_model(self) -> str:
        # LM Studio comes with an embedding model.
        names = [name for name in self._endpoint.models() if "embed" not in name]
        if len(names) != 1:
            offered = ", ".join(names[:6]) or "none listed"
            raise UsageError(f"Choose one of the models at {self._endpoint.address} with --model ({offered}).")
        return names[0]


def _is_reply(completion: Completion, request: Request) -> bool:
    """Whether what came as thinking is in truth the reply."""
    return bool(request.format.json_schema) and not completion.text and completion.thoughts.lstrip().startswith("{")


def _with_fewer_pictures(request: Request, limit: int | None) -> Request:
    """Keeps the user's photo, and then the pictures that were given the most pixels."""
    if limit is None:
        return request
    ranked = sorted(request.pictures, key=lambda each: (each.source is not None, -each.image.width * each.image.height))
    dropped = {id(picture) for picture in ranked[limit:]}

    def shown(part: str | Picture) -> str | Picture:
        return _LEFT_OUT if id(part) in dropped else part

    return replace(
        request, messages=tuple(replace(each, parts=tuple(map(shown, each.parts))) for each in request.messages)
    )
