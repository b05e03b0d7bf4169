"""Who may call the server. Without a token it answers only programs and pages on this machine."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "seecite_token"
SIGN_IN = "/api/session"
_GUARDED = ("/api/", "/v1/", "/mcp")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_accepted(given: str, token: str | None) -> bool:
    """Spaces around a token come from copying it."""
    return not token or hmac.compare_digest(given.strip().encode(errors="replace"), token.strip().encode())


@dataclass
class Guard:
    app: ASGIApp
    token: str | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        headers, guarded = request.headers, request.scope["path"].startswith(_GUARDED)
        host = headers.get("host", "")
        try:
            name, origin = urlsplit(f"//{host}").hostname, urlsplit(headers.get("origin", f"//{host}")).netloc
        except ValueError:
            return error_response(400, "The Host or Origin header is malformed.")
        # Another site's page can have its own name point here, but it cannot change the name that it sends.
        if self.token is None and not is_loopback(name):
            return error_response(403, "This server answers only as localhost. Set SEECITE_TOKEN to use another name.")
        if origin != host or (guarded and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return error_response(403, "Pages of other sites may not call this server.")
        given = headers.get("authorization", "").removeprefix("Bearer ") or unquote(request.cookies.get(COOKIE, ""))
        if guarded and request.scope["path"] != SIGN_IN and not is_accepted(given, self.token):
            return error_response(401, "The token is missing or wrong. Send it as `Authorization: Bearer TOKEN`.")
        return None


def error_response(status: int, message: str) -> JSONResponse:
    """In the shape that OpenAI's clients read."""
    printable = message.encode(errors="replace").decode()
    headers = {429: {"Retry-After": "5"}, 401: {"WWW-Authenticate": "Bearer"}}.get(status)
    return JSONResponse({"error": {"message": printable}}, status, headers)
