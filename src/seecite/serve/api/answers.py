"""The routes for asking, and for past answers."""

from collections.abc import AsyncIterator, Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, StreamingResponse

from seecite.agent.answer import Answer
from seecite.agent.trace import Event, Intent, Node, Notice, Trace
from seecite.core.errors import SeeciteError
from seecite.core.source import Source
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.readers.kinds import is_recording
from seecite.report.narration import narrated
from seecite.report.page import fragment_html, report_html
from seecite.serve.api.jobs import server_event
from seecite.serve.api.questions import Questions, answer_from
from seecite.serve.api.requests import AskRequest
from seecite.serve.documents import as_json
from seecite.serve.history import History

_PLACE = ("page", "part", "member", "start", "end", "box")


def answer_routes(library: Library, questions: Questions) -> APIRouter:
    routes, history = APIRouter(prefix="/api"), History(library)

    def drawn(trace: Trace, answer: Answer | None) -> str:
        tools = library.tools()

        def picture(source: Source, edge: int, crop: bool) -> str | None:
            item = tools.read.containing(source)
            place = {name: value for name, value in asdict(source).items() if name in _PLACE and value is not None}
            query = urlencode(place | {"edge": edge, "crop": crop}, doseq=True)
            return f"/api/documents/{file_id(source.path)}/picture?{query}" if item and item.visual else None

        def link(source: Source) -> str | None:
            if source.start is not None and is_recording(Path(source.path)):
                return f"/api/documents/{file_id(source.path)}/media#t={source.start}"
            return picture(source, 2000, False)

        return fragment_html(trace, answer, picture, link)

    def shown(answer: Answer, name: str) -> dict[str, Any]:
        return {"id": name, **as_json(answer), "html": drawn(answer.trace, answer)}

    async def streamed(
        question: str, events: AsyncIterator[Event | Answer], finished: Callable[[Answer], Any]
    ) -> AsyncIterator[str]:
        growing = Trace(question, "", "", "guided", graph=[Node(0, [], question, "question")])
        try:
            async for event in events:
                if isinstance(event, Answer):
                    yield server_event("answer", await run_in_threadpool(finished, event))
                    continue
                _grow(growing, event)
                html = await run_in_threadpool(drawn, growing, None)
                yield server_event(
                    type(event).__name__.lower(), {**as_json(event), "line": narrated(event), "html": html}
                )
        except SeeciteError as error:
            yield server_event("error", {"message": str(error)})

    @routes.post("/ask")
    async def ask(asked: AskRequest, request: Request) -> Any:
        """The answer. With `Accept: text/event-stream`: `intent`, `node`, `step` and `notice` events as they happen,
        and then `answer` or `error`. Leaving stops the work at its next step.
        """
        files = await run_in_threadpool(lambda: library.scope().catalogue.files)

        def finished(answer: Answer) -> dict[str, Any]:
            return shown(answer, history.keep(answer, files))

        events = questions.submit(await run_in_threadpool(asked.arguments, library), request)
        if "text/event-stream" in request.headers.get("accept", ""):
            return StreamingResponse(streamed(asked.question, events, finished), media_type="text/event-stream")
        return await run_in_threadpool(finished, await answer_from(events))

    @routes.get("/answers")
    def list_answers() -> list[dict[str, Any]]:
        """Past answers, newest first."""
        return list(history.listing())

    @routes.get("/answers/{name}")
    def past_answer(name: str) -> Any:
        """One of them, whole."""
        return shown(history.get(name), name)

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


def _grow(trace: Trace, event: Event) -> None:
    """A node goes on filling after it is reported, so the trace so far needs only to hold it."""
    if isinstance(event, Node):
        trace.graph.append(event)
    elif isinstance(event, Notice):
        trace.notices.append(event)
    elif isinstance(event, Intent):
        trace.intent = event
