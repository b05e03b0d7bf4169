"""The routes for asking, and for past answers."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, StreamingResponse

from seecite.agent.answer import Answer
from seecite.agent.trace import Event
from seecite.core.errors import SeeciteError
from seecite.library import Library
from seecite.report.narration import narrated
from seecite.report.page import report_html
from seecite.serve.api.jobs import server_event
from seecite.serve.api.questions import Questions, answer_from
from seecite.serve.api.requests import AskRequest
from seecite.serve.documents import as_json
from seecite.serve.history import History


def answer_routes(library: Library, questions: Questions, history: History) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.post("/ask")
    async def ask(asked: AskRequest, request: Request) -> Any:
        """The answer. With `Accept: text/event-stream`: `intent`, `node`, `step` and `notice` events as they happen,
        and then `answer` or `error`. Leaving stops the work at its next step.
        """
        files = await run_in_threadpool(lambda: library.scope().catalogue.files)

        def finished(answer: Answer) -> dict[str, Any]:
            return _shown(answer, history.keep(answer, files))

        events = questions.submit(await run_in_threadpool(asked.arguments, library), request)
        if "text/event-stream" in request.headers.get("accept", ""):
            return StreamingResponse(_streamed(events, finished), media_type="text/event-stream")
        return await run_in_threadpool(finished, await answer_from(events))

    @routes.get("/answers")
    def list_answers() -> list[dict[str, Any]]:
        """Past answers, newest first."""
        return list(history.listing())

    @routes.get("/answers/{name}")
    def past_answer(name: str) -> Any:
        """One of them, whole."""
        return _shown(history.get(name), name)

    @routes.get("/answers/{name}/report", response_class=HTMLResponse)
    def report(name: str) -> HTMLResponse:
        """The self-contained report, as a download."""
        page = report_html(library, history.get(name))
        return HTMLResponse(page, headers={"Content-Disposition": 'attachment; filename="answer.html"'})

    @routes.delete("/answers/{name}", status_code=204)
    def forget_answer(name: str) -> None:
        """Forgets it."""
        history.discard(name)

    return routes


def _shown(answer: Answer, name: str) -> dict[str, Any]:
    return {"id": name, **as_json(answer)}


async def _streamed(events: AsyncIterator[Event | Answer], finished: Callable[[Answer], Any]) -> AsyncIterator[str]:
    try:
        async for event in events:
            if isinstance(event, Answer):
                yield server_event("answer", await run_in_threadpool(finished, event))
            else:
                yield server_event(type(event).__name__.lower(), {**as_json(event), "line": narrated(event)})
    except SeeciteError as error:
        yield server_event("error", {"message": str(error)})
