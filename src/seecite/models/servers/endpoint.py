"""The connection to a server that the user has named, and what its errors mean."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from seecite.core.errors import ContextOverflowError, ModelError, UsageError, first_line

# A provider's own key goes to that provider alone.
_KEYS = {
    r"api\.openai\.com": "OPENAI_API_KEY",
    r"api\.anthropic\.com": "ANTHROPIC_API_KEY",
    r"generativelanguage\.googleapis\.com": "GEMINI_API_KEY",
}
_PATHS = {r".+\.azure\.com": "/openai/v1", r"generativelanguage\.googleapis\.com": "/v1beta/openai"}
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|maximum (model|context) length|too many tokens|(prompt|input) is too long"
    r"|exceeds the maximum number of tokens|\bn_ctx\b",
    re.I,
)
_UNKNOWN_MODEL = re.compile(
    r"model.*(not found|not exist|not a valid|pinned)|(invalid|unknown) model|model_not_found|DeploymentNotFound", re.I
)
_BLIND = re.compile(r"image|multimodal|vision|mmproj", re.I)
_PICTURE_LIMIT = re.compile(
    r"at most (\d+) image|image=(\d+) \(or defaulted|supports (?:up to (\d+)|one) image"
    r"|maximum number of images \((\d+)|too many images[^>]{0,40}?(?:>|max(?: is)?) (\d+)",
    re.I,
)
_NO_ROOM = "max_tokens or model output limit was reached"


class RefusalError(ModelError):
    """A request that the server would not take as it stands."""

    def __init__(self, message: str, said: str, status: int) -> None:
        super().__init__(message)
        self.said, self.status = said, status


class PictureLimitError(ModelError):
    """A request with more pictures than the server takes."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"The server takes only {limit} of a request's pictures. Raise its limit.")
        self.limit = limit


class NoRoomError(ModelError):
    """A reply whose thinking used up all of its tokens."""


class Endpoint:
    """A server's address. A call is tried again on 408, 409, 429, 5xx and time-outs, and honours Retry-After."""

    def __init__(self, base_url: str, timeout: float, retries: int) -> None:
        self.url = _checked(base_url)
        self.address = re.sub(r"//[^/]*@", "//", base_url)  # Messages must not show a password.
        self._timeout = timeout
        self.client = openai.OpenAI(
            base_url=self.url,
            api_key=self.key,
            timeout=openai.Timeout(timeout, connect=min(timeout, 5)),
            max_retries=retries,
            # A redirect would take the files to an address that the user has not named.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def key(self) -> str:
        """Read for each request, so that a running program can correct or renew it."""
        return os.environ.get("SEECITE_API_KEY") or os.environ.get(_for_host(_KEYS, self.url)) or "none"

    def models(self) -> list[str]:
        with self.explaining():
            return [model.id for model in self.client.models.list()]

    def beside(self, path: str) -> str:
        """The URL of a path that the same server has beside /v1."""
        return self.url.rstrip("/").removesuffix("/v1") + path

    def fact(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """What the server says at a path that it may not have."""
        client, url = self.client.with_options(max_retries=0, timeout=min(self._timeout, 10)), self.beside(path)
        try:
            said = client.post(url, body=body, cast_to=object) if body else client.get(url, cast_to=object)
        except openai.APIError, ValueError:
            return {}
        return said if isinstance(said, dict) else {}

    @contextmanager
    def explaining(self, model: str = "") -> Iterator[None]:
        """Turns whatever goes wrong in a call into an error that names its cure."""
        server = f"The server at {self.address}"
        try:
            yield
        except (openai.APITimeoutError, httpx2.TimeoutException) as error:
            cure = "Check it, or raise SEECITE_TIMEOUT."
            raise ModelError(f"{server} sent no reply in {self._timeout:g} s. {cure}") from error
        except (openai.APIConnectionError, httpx2.RequestError) as error:
            raise ModelError(f"Cannot reach the server at {self.address}. Start it, or correct --base-url.") from error
        except openai.APIStatusError as error:
            raise self.refusal(error.status_code, _message_in(error.body), model) from error
        except openai.APIError as error:  # One in the middle of a stream has no status of its own.
            raise self.refusal(400, _message_in(error.body), model) from error
        except (ValueError, AttributeError, TypeError) as error:
            raise ModelError(f"{server} is not OpenAI-compatible. Check that the URL ends in /v1.") from error

    def refusal(self, status: int, said: str, model: str) -> ModelError:
        server = f"The server at {self.address}"
        if status in (401, 403) or (status == 400 and "API key" in said):
            return ModelError(f"{server} refused the key. Set SEECITE_API_KEY to one that it accepts.")
        if _NO_ROOM in said:
            return NoRoomError(f"{model} thought until its tokens ran out. Choose a model that thinks less.")
        if (limit := _PICTURE_LIMIT.search(said)) and (count := int("".join(limit.groups("")) or 1)):
            return PictureLimitError(count)
        if status == 413 or (status != 429 and _OVERFLOW.search(said)):
            return ContextOverflowError(f"The request does not fit the context of {model}")
        if _UNKNOWN_MODEL.search(said):
            return ModelError(f"{server} has no model {model!r}. Give --model a name that it lists.")
        if status < 400:
            cure = "It sends requests elsewhere; if you trust that address, give it as --base-url."
        elif status == 404:
            cure = "Check that the URL ends in /v1."
        elif _BLIND.search(said):
            cure = "Check that the model can see pictures; if it cannot, use --strategy text."
        elif status == 429 or status >= 500:
            cure = "It kept failing; check its log, or try again later."
        else:
            cure = "`seecite model` tells what it can do."
        return RefusalError(f"{server} answered {status}: {first_line(Exception(said))}. {cure}", said, status)


def _message_in(body: object) -> str:
    """An error's words, and its code and parameter if it names them."""
    if isinstance(body, dict) and "message" in body:
        details = [f"({detail})" for name in ("code", "param") if isinstance(detail := body.get(name), str)]
        body = " ".join([str(body["message"]), *details])
    return " ".join(str(body).split())


def _checked(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{base_url!r} is not a server's URL. Give one like http://localhost:11434/v1.")
    return base_url if parts.path.strip("/") else base_url.rstrip("/") + (_for_host(_PATHS, base_url) or "/v1")


def _for_host(table: dict[str, str], url: str) -> str:
    return next((value for host, value in table.items() if re.fullmatch(host, urlsplit(url).hostname or "")), "")
