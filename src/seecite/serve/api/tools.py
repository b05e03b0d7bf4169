"""The routes for the tools that search and read. Each has the name and the arguments of the Python method."""

from collections.abc import Callable
from typing import Any

import anyio
from fastapi import APIRouter
from fastapi.responses import JSONResponse

from seecite.library import Library
from seecite.runtime.cpu_limits import usable_cores
from seecite.serve.api.requests import (
    DocumentRequest,
    FilesRequest,
    FindRequest,
    QueryRequest,
    ReadRequest,
    ScopedRequest,
    SearchRequest,
)
from seecite.serve.documents import as_json, files_as_json

_AT_ONCE = 4


def tool_routes(library: Library) -> APIRouter:
    routes, limiter = APIRouter(prefix="/api"), anyio.CapacityLimiter(_AT_ONCE)
    # A crowd of searches is left half of the cores, so that a question is still answered promptly.
    searches = anyio.CapacityLimiter(min(_AT_ONCE, max(1, usable_cores() // 2)))

    async def run(
        tool: Callable[..., Any], request: ScopedRequest | DocumentRequest, to_json: Callable[[Any], Any] = as_json
    ) -> JSONResponse:
        def respond() -> JSONResponse:
            result, to_come = to_json(tool(**request.arguments(library))), library.tools().files.to_come
            return JSONResponse(result, headers={"Seecite-To-Come": to_come} if to_come else None)

        return await anyio.to_thread.run_sync(
            respond, limiter=searches if isinstance(request, SearchRequest) else limiter
        )

    @routes.post("/search")
    async def search(request: SearchRequest) -> JSONResponse:
        """Hits, best first. While indexing is unfinished, the header `Seecite-To-Come` says what they may lack."""
        return await run(library.search, request)

    @routes.post("/files")
    async def files(request: FilesRequest) -> JSONResponse:
        """The files that can be read, with their metadata, and the ids of each `document` and its `folder`."""
        return await run(library.files, request, files_as_json)

    @routes.post("/outline")
    async def outline(request: DocumentRequest) -> JSONResponse:
        """A document's sections."""
        return await run(library.outline, request)

    @routes.post("/read")
    async def read(request: ReadRequest) -> JSONResponse:
        """A document, or a part of it, as Markdown in the field `text`."""
        return await run(library.read, request, lambda text: {"text": text})

    @routes.post("/find")
    async def find(request: FindRequest) -> JSONResponse:
        """Every place that holds a text."""
        return await run(library.find, request)

    @routes.post("/tables")
    async def tables(request: ScopedRequest) -> JSONResponse:
        """The tables that can be queried."""
        return await run(library.tables, request)

    @routes.post("/query")
    async def query(request: QueryRequest) -> JSONResponse:
        """The result of one read-only SQL statement."""
        return await run(library.query, request)

    return routes
