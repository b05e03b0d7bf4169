"""The routes for conversations."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import Field, StringConstraints

from seecite.agent.wording import checked_question
from seecite.core.errors import MissingPathError
from seecite.core.source import checked_box
from seecite.index.storage.rows import item_id
from seecite.library import Library
from seecite.serve.api.jobs import server_event
from seecite.serve.api.questions import Questions
from seecite.serve.api.requests import StrictRequest, Words, photo_in
from seecite.serve.history import History
from seecite.serve.workspace.conversations import Conversations, Selection
from seecite.serve.workspace.export import conversation_html
from seecite.serve.workspace.places import Places
from seecite.serve.workspace.steps import steps_of
from seecite.serve.workspace.thread import Thread
from seecite.serve.workspace.turns import Turns

_POLL_SECONDS = 0.03
_WAITING, _STARTED = "Waiting for other questions to finish", "Searching your files"


class About(StrictRequest):
    document: str
    item: int
    box: list[float] | None = None
    quote: str = Field("", max_length=1000)

    def selection(self, places: Places) -> Selection:
        path, catalogue = places.reader(self.document).path, places.scope.catalogue
        if (source := catalogue.sources.get(item_id(path, self.item))) is None:
            raise MissingPathError("The file has changed since that was selected. Select it again.")
        return Selection(
            source.at(checked_box(self.box) if self.box else None), self.quote, catalogue.files[path].digest
        )


class TurnRequest(StrictRequest):
    conversation: str | None = None
    question: Words
    within: list[str] = Field([])
    image: str | None = None
    about: About | None = None


class Renaming(StrictRequest):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


def conversation_routes(
    library: Library, questions: Questions, history: History, places: Callable[[], Places]
) -> APIRouter:
    routes, conversations = APIRouter(prefix="/conversations"), Conversations(library, history)
    turns = Turns(library, questions, history, conversations)

    @routes.get("")
    def listing(words: str = "") -> list[dict[str, Any]]:
        return conversations.listing(words)

    @routes.post("", status_code=202)
    def ask(asked: TurnRequest) -> dict[str, str]:
        photo = photo_in(asked.image) if asked.image else None
        about = asked.about.selection(places()) if asked.about else None
        conversation = turns.ask(asked.conversation, checked_question(asked.question), asked.within, photo, about)
        return {"conversation": conversation.id, "turn": conversation.turns[-1].id}

    @routes.get("/{name}")
    def thread(name: str) -> dict[str, Any]:
        return Thread(history, places(), set(turns.running)).of(conversations.get(name))

    @routes.patch("/{name}", status_code=204)
    def rename(name: str, given: Renaming) -> None:
        with conversations.editing(name) as conversation:
            conversation.title = given.title

    @routes.delete("/{name}", status_code=204)
    def delete(name: str) -> None:
        for turn in conversations.get(name).turns:
            turns.stop(turn)
        conversations.delete(name)

    @routes.post("/{name}/restore", status_code=204)
    def restore(name: str) -> None:
        conversations.restore(name)

    @routes.get("/{name}/export")
    def export(name: str) -> HTMLResponse:
        photos = {turn.id: conversations.photo(turn) for turn in conversations.get(name).turns}
        page = conversation_html(library, thread(name), photos)
        return HTMLResponse(page, headers={"Content-Disposition": 'attachment; filename="conversation.html"'})

    @routes.get("/{name}/turns/{turn}/progress")
    def progress(name: str, turn: str) -> StreamingResponse:
        """All of its progress so far, then the rest as it happens, and then `end`."""
        events = _followed(turns, turn)
        return StreamingResponse(events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    @routes.post("/{name}/turns/{turn}/stop", status_code=204)
    def stop(name: str, turn: str) -> None:
        turns.stop(conversations.get(name).turn(turn))

    @routes.post("/{name}/turns/{turn}/again", status_code=202)
    def ask_again(name: str, turn: str) -> None:
        turns.ask_again(name, turn)

    @routes.get("/{name}/turns/{turn}/photo")
    def photo(name: str, turn: str) -> Response:
        if (jpeg := conversations.photo(conversations.get(name).turn(turn))) is None:
            raise MissingPathError("That question had no photo.")
        return Response(jpeg, media_type="image/jpeg")

    @routes.get("/{name}/turns/{turn}/steps")
    def steps(name: str, turn: str) -> dict[str, Any]:
        answer = history.get(turn)
        return {"model": answer.trace.model, "steps": steps_of(answer, places())}

    return routes


async def _followed(turns: Turns, turn: str) -> AsyncIterator[str]:
    sent, was_waiting = 0, None
    while running := turns.running.get(turn):
        if not sent and was_waiting != (was_waiting := running.ticket.is_waiting):
            yield server_event("progress", {"line": _WAITING if was_waiting else _STARTED})
        for entry in running.progress[sent:]:
            sent += 1
            yield server_event("progress", entry)
        await asyncio.sleep(_POLL_SECONDS)
    yield server_event("end", {})
