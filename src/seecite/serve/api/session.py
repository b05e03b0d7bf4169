"""Signing in and out of the web app. The token goes into a cookie, since pictures and videos cannot carry a header."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from seecite.serve.api.guard import COOKIE, SIGN_IN, error_response, is_accepted
from seecite.serve.api.requests import StrictRequest


class SignIn(StrictRequest):
    token: str


def session_routes(token: str | None) -> APIRouter:
    routes = APIRouter()

    @routes.post(SIGN_IN, status_code=204)
    def sign_in(given: SignIn, request: Request) -> Response:
        """Sets a cookie that scripts cannot read."""
        if not is_accepted(given.token, token):
            return error_response(401, "That is not this server's token. Check it, and try again.")
        # Behind a proxy, only the page's own address says that TLS is in use.
        secure = request.headers.get("origin", "").startswith("https:")
        response = Response(status_code=204)
        response.set_cookie(COOKIE, quote(token or "", safe=""), secure=secure, httponly=True, samesite="strict")
        return response

    @routes.delete(SIGN_IN, status_code=204)
    def sign_out(response: Response) -> None:
        """Clears that cookie."""
        response.delete_cookie(COOKIE)

    return routes
