"""The HTTP application: the API, the chat endpoint and the web app's files."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Template

from seecite.core import errors
from seecite.library import Library
from seecite.report import page
from seecite.serve.api.answers import answer_routes
from seecite.serve.api.chat import chat_routes
from seecite.serve.api.content import content_routes
from seecite.serve.api.extract import extract_routes
from seecite.serve.api.guard import Guard, error_response
from seecite.serve.api.questions import Questions
from seecite.serve.api.session import session_routes
from seecite.serve.api.tools import tool_routes
from seecite.serve.api.workspace import workspace_routes
from seecite.serve.history import History
from seecite.serve.indexing import IndexingQueue
from seecite.serve.mcp.server import http_app
from seecite.serve.uploads import Uploads

LARGEST_REQUEST = 40_000_000
_FOLDER = Path(__file__).parent
# Windows's registry may call these plain text, and browsers would then refuse them.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_STATUSES = {
    errors.UsageError: 400,
    errors.MissingPathError: 404,
    errors.UnreadableError: 409,
    errors.LibraryError: 409,
    errors.BusyError: 429,
    errors.ModelError: 502,
}


def create_app(library: Library, uploads: Path, token: str | None = None) -> FastAPI:
    library.create()
    questions, queue = Questions(library), IndexingQueue(library)
    arrivals, history = Uploads(library, uploads, queue), History(library)
    mcp = http_app(library, questions, LARGEST_REQUEST)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with mcp.router.lifespan_context(mcp):
            yield
        questions.jobs.stop()
        queue.stop()

    # FastAPI's own pages for the schema load their scripts from another host.
    app = FastAPI(
        title="seecite",
        version=version("seecite"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        max_body_size=LARGEST_REQUEST,
        telemetry={"auto_configure": False},
    )
    app.add_middleware(Guard, token=token)
    app.include_router(content_routes(library, arrivals, queue))
    app.include_router(tool_routes(library))
    app.include_router(answer_routes(library, questions, history))
    app.include_router(extract_routes(library))
    app.include_router(session_routes(token))
    app.include_router(workspace_routes(library, questions, history, arrivals, queue))
    app.include_router(chat_routes(library, questions))
    app.router.routes.extend(mcp.routes)

    @app.exception_handler(errors.SeeciteError)
    def explain(request: Request, error: errors.SeeciteError) -> Response:
        return error_response(next(code for kind, code in _STATUSES.items() if isinstance(error, kind)), str(error))

    @app.exception_handler(RequestValidationError)
    def explain_request(request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return error_response(422, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.")

    @app.get("/health")
    def health() -> dict[str, str]:
        """Needs no token."""
        return {"status": "ok"}

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return HTMLResponse(Template((_FOLDER / "docs.html").read_text("utf-8"), autoescape=True).render(app.openapi()))

    @app.get("/report.css", include_in_schema=False)
    def report_styles() -> FileResponse:
        return FileResponse(page.FOLDER / "report.css")

    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=_FOLDER / "static", html=True))
    return app
