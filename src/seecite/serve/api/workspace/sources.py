"""The routes for the tree of files, and for what the server is doing."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import Field

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.paths import is_remote
from seecite.index.storage.roots import load_roots
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.runtime import downloads
from seecite.serve.api.guard import COOKIE
from seecite.serve.api.requests import StrictRequest, Words
from seecite.serve.documents import record_of
from seecite.serve.indexing import IndexingQueue
from seecite.serve.uploads import LARGEST, Uploads
from seecite.serve.workspace.folders import Trees
from seecite.serve.workspace.model import model_in_use
from seecite.serve.workspace.sources import Listing, Order, sentence


class ListingRequest(StrictRequest):
    toggled: set[str] = Field(set())
    more: dict[str, int] = Field({})
    words: Words = ""
    only_problems: bool = False
    order: Order = "name"


class Arrival(StrictRequest):
    name: str
    folders: list[str] = Field([])
    size: int = 0


class Rereading(StrictRequest):
    password: str | None = None


def source_routes(library: Library, trees: Trees, uploads: Uploads, queue: IndexingQueue) -> APIRouter:
    routes = APIRouter()

    def queued_files() -> list[str]:
        return [path for path in queue.adding if Path(path).is_file()]

    @routes.get("/status")
    def status(request: Request) -> dict[str, Any]:
        # The queue is read first, so that a file which has just left it is in the tree.
        state, tree = queue.state, trees.current()
        return {
            "revision": tree.revision,
            "files": len(tree.catalogue.files),
            "problems": len(tree.unread),
            "waiting": len(state.waiting),
            "reading": Path(state.progress.path).name if state.progress else "",
            "share_done": queue.share_done,
            "error": state.error,
            "downloads": list(downloads.under_way),
            "signed_in": COOKIE in request.cookies,
        }

    @routes.get("/model")
    def model() -> dict[str, Any]:
        return model_in_use(library)

    @routes.post("/sources")
    def sources(asked: ListingRequest) -> list[dict[str, Any]]:
        queued, progress = queued_files(), queue.state.progress
        return Listing(trees.current(queued), set(queued), progress.path if progress else None, **dict(asked)).rows()

    @routes.post("/labels")
    def labels(ids: list[str]) -> list[dict[str, Any]]:
        return list(map(trees.current().label_of, ids))

    @routes.post("/arrivals")
    def check_arrivals(arrivals: Annotated[list[Arrival], Field(max_length=200)]) -> list[dict[str, Any]]:
        """Before files are sent: why each would be refused, or which file it may be meant to replace."""
        tree = trees.current(queued_files())

        def check(arrival: Arrival) -> dict[str, Any]:
            if not arrival.size:
                return {"refusal": "It is empty. Check that it is the right file."}
            if arrival.size > LARGEST:
                return {"refusal": f"It is over {LARGEST // 10**9} GB. Add it with `seecite index`."}
            try:
                path = uploads.namesake(arrival.name, arrival.folders)
            except UsageError as error:
                return {"refusal": " ".join(map(sentence, str(error).rpartition(": ")[2].split("; ")))}
            return {"namesake": {"id": file_id(path), "folder": tree.trail_to(path)}} if path else {}

        return list(map(check, arrivals))

    @routes.post("/documents/{document}/read", status_code=202)
    def read_again(document: str, given: Rereading) -> None:
        queue.add(record_of(library, document).path, password=given.password)

    @routes.post("/refresh", status_code=202)
    def refresh() -> None:
        """What `seecite index` does, for the folders and files that were indexed."""
        files = library.scope().catalogue.files
        for root in load_roots(library.location):
            if root not in files or is_remote(root) or not files[root].is_current():
                queue.add(root)

    @routes.delete("/folders/{folder}", status_code=204)
    def remove_folder(folder: str) -> Response:
        tree = trees.current(queued_files())
        if (path := tree.folders.get(folder)) is None:
            raise MissingPathError("That folder is no longer in the library.")
        return Response(status_code=204 if uploads.remove(path, tree.files_under(path)) else 202)

    return routes
