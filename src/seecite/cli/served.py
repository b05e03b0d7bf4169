"""A library behind a running `seecite serve`, whose models are loaded already."""

import base64
import json
import logging
import os
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from pydantic import TypeAdapter

from seecite.agent.answer import Answer
from seecite.core.errors import MissingPathError, SeeciteError, UsageError
from seecite.core.items import Hit
from seecite.index.retrieval.filters import files_within

log = logging.getLogger(__name__)


class ServedLibrary:
    def __init__(self, address: str) -> None:
        if not address.startswith(("http://", "https://")):
            raise UsageError(f"{address!r} is not a server's URL. Give one like http://127.0.0.1:8765.")
        self._address = address.rstrip("/")

    def search(self, **request: Any) -> list[Hit]:
        with self._open("/api/search", self._body(**request)) as response:
            if to_come := response.headers["Seecite-To-Come"]:
                log.warning("%s", to_come)
            return TypeAdapter(list[Hit]).validate_json(response.read())

    def ask(self, on_line: Callable[[str], None], **request: Any) -> tuple[Answer, str]:
        """The answer, and the name that the server keeps it under."""
        with self._open("/api/ask", self._body(**request), "text/event-stream") as response:
            for event in (json.loads(line[6:]) for line in response if line.startswith(b"data: ")):
                if "answered" in event:
                    return TypeAdapter(Answer).validate_python(event), event["id"]
                if "message" in event:
                    raise SeeciteError(event["message"])
                if event["line"]:
                    on_line(event["line"])
        raise SeeciteError(f"The server at {self._address} stopped before it had answered. Check its log.")

    def report(self, name: str) -> str:
        with self._open(f"/api/answers/{name}/report") as response:
            return str(response.read(), "utf-8")

    def _body(self, image: Path | None, within: Sequence[str] | None, **rest: Any) -> dict[str, Any]:
        if image and not image.is_file():
            raise MissingPathError(f"There is no picture at {image}. Check the path.")
        if within:
            with self._open("/api/documents") as response:
                ids = {document["path"]: document["id"] for document in json.load(response)}
            rest["within"] = [ids[path] for path in files_within(within, ids)]
        return rest | {"image": image and base64.b64encode(image.read_bytes()).decode()}

    def _open(self, route: str, body: dict[str, Any] | None = None, accept: str = "*/*") -> Any:
        headers = {"Content-Type": "application/json", "Accept": accept}
        request = urllib.request.Request(self._address + route, json.dumps(body).encode() if body else None, headers)
        if token := os.environ.get("SEECITE_TOKEN"):
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        try:
            # A question must not go to a proxy on its way to a server that the user named.
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except HTTPError as error:
            try:
                message = json.load(error)["error"]["message"]
            except ValueError, KeyError, TypeError:
                message = f"{self._address} answered {error.code} {error.reason}. Check that it is `seecite serve`."
            raise (UsageError if error.code in (400, 422) else SeeciteError)(message) from None
        except OSError:
            raise SeeciteError(f"Cannot reach {self._address}. Start `seecite serve`, or correct --server.") from None
