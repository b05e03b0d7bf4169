"""The tools that run seecite's own agent. They report their progress, and stop when they are cancelled."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from itertools import count, islice
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context
from pydantic import Field

from seecite.agent.answer import Answer
from seecite.extraction.rows import Row
from seecite.index.ingest.sync import Progress
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.report.narration import narrated
from seecite.report.spreadsheet import caveats_of
from seecite.serve.api.jobs import Jobs
from seecite.serve.api.questions import Questions
from seecite.serve.api.requests import AskRequest, FilesRequest
from seecite.serve.documents import as_json
from seecite.serve.mcp.arguments import Kind, Offset, Photo, Since, Until, Where, Within
from seecite.serve.mcp.results import go_on, trimmed, within_file

_HEARTBEAT_SECONDS = 10
_CELLS_AT_ONCE = 100


class AskingTools:
    def __init__(self, library: Library, questions: Questions) -> None:
        self._library, self._questions, self._tables = library, questions, Jobs("tables")
        self.all: list[Callable[..., Any]] = [self.ask, self.extract]

    async def ask(
        self,
        context: Context[Any, Any],
        question: str,
        within: Within = None,
        image: Photo = None,
        kind: Kind = None,
        since: Since = None,
        until: Until = None,
        where: Where = None,
        history: Annotated[list[tuple[str, str]] | None, Field(description="Earlier [question, answer] pairs.")] = None,
    ) -> Any:
        """Have seecite's own agent reply, with checked citations. Read `outcome` first. "answer": `text` is the answer.
        "passage": it has none, and `text` is a passage that may hold one. "not_found": the files hold nothing relevant.
        Pass any `caveats` on to the user.
        """
        asked = AskRequest.model_construct(
            question=question, within=within, image=image, kind=kind, since=since, until=until, where=where
        )
        arguments = await asyncio.to_thread(asked.arguments, self._library) | {"history": history or []}
        events = self._questions.submit(arguments)
        *_, answer = await _reported(events, context, lambda it: None if isinstance(it, Answer) else narrated(it))
        # A withheld guess must not pass for an answer.
        return trimmed({name: value for name, value in as_json(answer).items() if name not in ("guess", "trace")})

    async def extract(
        self,
        context: Context[Any, Any],
        fields: Annotated[list[str] | dict[str, str], Field(description='Such as ["total"], or {name: description}.')],
        within: Within = None,
        kind: Kind = None,
        since: Since = None,
        until: Until = None,
        where: Where = None,
        offset: Offset = 0,
    ) -> Any:
        """Make a table of named fields, with a row for each file. A field is null where no value was found.
        Cells are saved as they come, so after a timeout the same call goes on from where it was.
        """
        files = FilesRequest(within=within, kind=kind, since=since, until=until, where=where)
        end = offset + max(_CELLS_AT_ONCE // max(len(fields), 1), 1)

        def work(post: Callable[[Progress | Row], None]) -> None:
            for row in islice(
                self._library.extract(fields, **files.arguments(self._library), on_progress=post), offset, end
            ):
                post(row)

        def line(event: Progress | Row) -> str | None:
            return f"File {int(event.done) + 1} of {event.total}: {event.path}" if isinstance(event, Progress) else None

        events = await _reported(self._tables.start(work), context, line)
        total = next((int(event.total) for event in events if isinstance(event, Progress)), 0)
        rows = [_row_json(*event) for event in events if not isinstance(event, Progress)]
        return {"rows": rows} | ({"note": note} if (note := go_on(end, total)) else {})


def _row_json(path: str, cells: dict[str, Answer]) -> dict[str, Any]:
    def cell(answer: Answer) -> dict[str, Any]:
        return {"value": answer.text, "citations": within_file(answer.citations)}

    fields = {name: cell(answer) if answer.answered else None for name, answer in cells.items()}
    caveats = caveats_of(cells.values())
    return {"document": file_id(path), "path": path, "fields": fields} | ({"caveats": caveats} if caveats else {})


async def _reported[Event](
    events: AsyncGenerator[Event], context: Context[Any, Any], line_of: Callable[[Event], str | None]
) -> list[Event]:
    """All the events, with their lines sent as progress. Some clients give up on a call that has gone quiet."""
    seen, steps = list[Event](), count(1)

    async def beat() -> None:
        while True:
            await anyio.sleep(_HEARTBEAT_SECONDS)
            await context.report_progress(next(steps), message="Still working")

    heartbeat = asyncio.create_task(beat())
    try:
        async with aclosing(events):
            async for event in events:
                seen.append(event)
                if line := line_of(event):
                    await context.report_progress(next(steps), message=line.strip())
    finally:
        heartbeat.cancel()
    return seen
