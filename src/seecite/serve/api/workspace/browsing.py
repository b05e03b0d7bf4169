"""The routes for the reader, for search results and for the map."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic_core import to_jsonable_python

from seecite.core.source import Box, Source
from seecite.library import Library
from seecite.readers.kinds import kind_of
from seecite.serve.api.requests import SearchRequest, StrictRequest
from seecite.serve.workspace.pages import MOST_MATCHES
from seecite.serve.workspace.places import Places
from seecite.serve.workspace.results import results
from seecite.serve.workspace.topics import TopicCards, topic_holding
from seecite.tools.document import Document
from seecite.tools.find import LONGEST_TEXT


class CitedPlace(StrictRequest):
    """A citation, less its file."""

    quote: str | None = None
    page: int | None = None
    box: Box | None = None
    start: float | None = None
    end: float | None = None
    lines: tuple[int, int] | None = None
    part: int | None = None
    member: str | None = None


def browsing_routes(library: Library, places: Callable[[], Places]) -> APIRouter:
    routes = APIRouter()

    @routes.get("/documents/{document}/pages/{number}")
    def page(document: str, number: int) -> JSONResponse:
        found = places()
        reader = found.reader(document)
        path = Path(reader.path)
        file = {"name": path.name, "folder": found.tree.trail_to(reader.path), "kind": kind_of(path)}
        return JSONResponse(file | reader.page(number))

    @routes.get("/documents/{document}/outline")
    def outline(document: str) -> list[dict[str, Any]]:
        found = places()
        sections = Document(found.scope, found.reader(document).path).outline()
        return [
            {"title": each.title, "level": each.level, "address": found.unmarked(each.source).address}
            for each in sections
        ]

    @routes.get("/documents/{document}/matches")
    def matches(document: str, text: Annotated[str, Query(max_length=LONGEST_TEXT)]) -> dict[str, Any]:
        found = places().reader(document).matches(text)
        return {"matches": found, "capped": len(found) == MOST_MATCHES}

    @routes.post("/documents/{document}/address")
    def address(document: str, cited: CitedPlace) -> dict[str, Any]:
        """Where the reader shows a citation."""
        found = places()
        source = Source(found.reader(document).path, **cited.model_dump(exclude={"quote"}))
        return found.marked(source, cited.quote).address

    @routes.post("/search")
    def search(asked: SearchRequest, anchor: str | None = None) -> Any:
        """`anchor` keeps it to the topic that holds that item."""
        found = places()
        arguments: dict[str, Any] = asked.arguments(library) | {
            "topic": topic_holding(found.scope, anchor) if anchor else None
        }
        shown = results(library.search(**arguments), asked.query, found)
        return to_jsonable_python({"results": shown, "to_come": library.tools().files.to_come})

    @routes.get("/topics")
    def topics() -> list[dict[str, Any]]:
        return TopicCards(places()).every()

    @routes.get("/topics/{anchor}")
    def topic(anchor: str) -> dict[str, Any]:
        found = places()
        return TopicCards(found).one(topic_holding(found.scope, anchor))

    return routes
