"""The route for a table of named fields across files."""

from collections.abc import AsyncIterator, Callable
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import Field

from seecite.core.errors import SeeciteError
from seecite.extraction.rows import Row
from seecite.index.ingest.sync import Progress
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.report.spreadsheet import as_csv, as_xlsx, field_grid, value_of
from seecite.serve.api.jobs import Jobs, server_event
from seecite.serve.api.requests import FilesRequest
from seecite.serve.documents import as_json

_DOWNLOADS = {
    "csv": (as_csv, "text/csv"),
    "xlsx": (as_xlsx, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
}
_CELL = ("outcome", "text", "citations", "caveats")


class ExtractRequest(FilesRequest):
    fields: list[str] | dict[str, str] = Field(description="Names, or each name with a description.")
    resume: bool = Field(True, description="Whether to use the cells that earlier requests worked out.")
    format: Literal["json", "csv", "xlsx"] = "json"


def extract_routes(library: Library) -> APIRouter:
    # Tables have a queue of their own, so that long ones never keep a question waiting.
    routes, jobs = APIRouter(prefix="/api"), Jobs("tables")

    @routes.post("/extract")
    async def extract(asked: ExtractRequest, request: Request) -> Response:
        """A row for each file, with a cell for each field: as JSON, or as a CSV or XLSX download. With
        `Accept: text/event-stream`: `progress` and `row` events, and then `done` or `error`.
        """
        arguments = await run_in_threadpool(asked.arguments, library)
        del arguments["format"]
        # A wrong request is refused here, before any stream has begun.
        await run_in_threadpool(library.extract, **arguments)

        def work(post: Callable[[Progress | Row], None]) -> None:
            for row in library.extract(**arguments, on_progress=post):
                post(row)

        events = jobs.start(work, request)
        if asked.format == "json" and "text/event-stream" in request.headers.get("accept", ""):
            return StreamingResponse(_streamed(events), media_type="text/event-stream")
        rows = [event async for event in events if not isinstance(event, Progress)]
        if asked.format == "json":
            return JSONResponse(await run_in_threadpool(lambda: list(map(_row_json, rows))))
        encoded, media_type = _DOWNLOADS[asked.format]
        content = await run_in_threadpool(lambda: encoded(field_grid(list(dict.fromkeys(asked.fields)), rows)))
        attachment = {"Content-Disposition": f'attachment; filename="fields.{asked.format}"'}
        return Response(content, media_type=media_type, headers=attachment)

    return routes


def _row_json(row: Row) -> dict[str, Any]:
    path, cells = row
    fields = {
        name: {"value": value_of(answer)} | {part: as_json(getattr(answer, part)) for part in _CELL}
        for name, answer in cells.items()
    }
    return {"document": file_id(path), "path": path, "fields": fields}


async def _streamed(events: AsyncIterator[Progress | Row]) -> AsyncIterator[str]:
    try:
        async for event in events:
            if isinstance(event, Progress):
                yield server_event("progress", {"path": event.path, "done": event.done, "total": event.total})
            else:
                yield server_event("row", _row_json(event))
        yield server_event("done", {})
    except SeeciteError as error:
        yield server_event("error", {"message": str(error)})
