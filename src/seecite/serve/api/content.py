"""The routes for documents, their pictures and media, and the map."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.source import Source, checked_box
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.readers.buckets import on_disk
from seecite.readers.kinds import is_recording, kind_of
from seecite.readers.picture import jpeg
from seecite.serve import uploads
from seecite.serve.documents import Document, as_json, documents_in, record_of
from seecite.serve.indexing import Indexing, IndexingQueue

_SUBTYPES = {".m4a": "mp4", ".m4v": "mp4", ".mov": "mp4", ".mkv": "webm", ".mp3": "mpeg", ".opus": "ogg"}
Seconds = Annotated[float | None, Query(ge=0, le=10**7)]


def content_routes(library: Library, arrivals: uploads.Uploads, queue: IndexingQueue) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def path_of(document: str) -> str:
        """Of a file that is indexed, or waiting to be."""
        return (
            next((path for path in queue.adding if file_id(path) == document), None)
            or record_of(library, document).path
        )

    @routes.get("/documents")
    def list_documents() -> list[Document]:
        """Every indexed file. One that could not be read has a `problem`."""
        return documents_in(library)

    @routes.post("/documents", status_code=202, max_body_size=uploads.LARGEST)
    async def upload(
        name: Annotated[str, Query(description="The file's name.")],
        request: Request,
        folder: Annotated[
            list[str] | None, Query(description="Names of folders to put it in, outermost first.")
        ] = None,
        replace: Annotated[str | None, Query(description="The id of a document whose place it takes.")] = None,
    ) -> dict[str, str]:
        """The body is the file itself. It is indexed in the background. Without `replace`, no file is replaced."""
        replaced = await run_in_threadpool(path_of, replace) if replace else None
        path = await arrivals.receive(name, request.stream(), folder or (), replaced)
        return {"id": file_id(str(path)), "name": path.name}

    @routes.get("/indexing")
    def indexing() -> Indexing:
        """How far the uploads and removals have come."""
        return queue.state

    @routes.delete("/documents/{document}", status_code=204)
    def remove(document: str) -> Response:
        """Takes it out of the library. Only an upload is deleted from the disk. 202 means that it is queued."""
        return Response(status_code=204 if arrivals.remove(path_of(document)) else 202)

    @routes.get("/documents/{document}/picture", response_class=Response)
    def picture(
        document: str,
        page: int | None = None,
        part: int | None = None,
        member: str | None = None,
        start: Seconds = None,
        end: Seconds = None,
        box: Annotated[list[float] | None, Query(description="Left, top, right and bottom, to mark.")] = None,
        crop: bool = False,
        edge: Annotated[int, Query(ge=32, le=3000)] = 1400,
    ) -> Response:
        """A page, picture or frame as JPEG. With `crop`, only what lies around the box."""
        path = record_of(library, document).path
        source = Source(
            path,
            page,
            checked_box(box) if box else None,
            start,
            start if end is None else end,
            part=part,
            member=member,
        )
        if (image := library.render(source, edge, crop)) is None:
            raise MissingPathError("The document has no picture there, or has changed since it was indexed.")
        return Response(jpeg(image), media_type="image/jpeg")

    @routes.get("/documents/{document}/media", response_class=FileResponse)
    def media(document: str) -> FileResponse:
        """A recording, with range requests. No other kind of file is ever sent as it is."""
        record = record_of(library, document)
        if not is_recording(path := Path(record.path)):
            raise UsageError("That document is not a recording. Ask for its picture.")
        if record.problem or not record.is_current():
            raise MissingPathError("The recording has changed since it was indexed. Index it again.")
        suffix = path.suffix.lower()
        return FileResponse(on_disk(record.path), media_type=f"{kind_of(path)}/{_SUBTYPES.get(suffix, suffix[1:])}")

    @routes.get("/map")
    def topics() -> Any:
        """The KnowledgeMap's topics, with the titles that have been written so far."""
        return as_json(library.map(describe=False))

    @routes.post("/map/{topic}/title")
    def title(topic: int) -> Any:
        """Has the model write one topic's title, if it has none."""
        described = [each for each in library.map(describe=[topic]) if each.id == topic]
        if not described:
            raise MissingPathError("There is no such topic. List the map again.")
        return as_json(described[0])

    return routes
