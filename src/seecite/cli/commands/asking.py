"""The commands that put questions to a library."""

import tempfile
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import seecite
from seecite.cli import options
from seecite.cli.commands.library import index_first
from seecite.cli.terminal import messages, plain, print_json, progress_bar
from seecite.core.errors import SeeciteError, UsageError
from seecite.core.settings import MemoryPolicy

if TYPE_CHECKING:
    from seecite import Answer, Library


def ask(
    question: Annotated[str, Argument(description="The question, in quotes.")],
    from_: options.From = None,
    within: options.Within = None,
    kind: options.Kinds = None,
    since: options.Since = None,
    until: options.Until = None,
    where: options.Where = None,
    image: options.Photo = None,
    each: Annotated[bool, Option("--each", description="Ask every file in scope, and print a table.")] = False,
    csv: Annotated[Path | None, Option(description="With --each, also write the table to this file.")] = None,
    open_: Annotated[bool, Option("--open", description="Show the report, with the cited regions marked.")] = False,
    report: Annotated[Path | None, Option(description="Write the report to this HTML file.")] = None,
    trace: Annotated[Path | None, Option(description="Save the record of every step to this file.")] = None,
    strategy: Annotated[str, Option(description="full, mmr2, evisrag, vimrag, or a baseline.")] = "full",
    memory: Annotated[MemoryPolicy | None, Option(description="Which visuals are remembered.")] = None,
    exclude: options.Exclude = None,
    password: options.Passwords = None,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    adapter: options.Adapter = None,
    profile: options.Profile = None,
    library: options.LibraryOption = None,
    server: options.Server = None,
    json: options.Json = False,
) -> None:
    """Give a cited answer, or else the passage that may hold it, or say that the files lack it."""
    from seecite.agent.strategies import strategy_named
    from seecite.agent.wording import checked_question
    from seecite.cli.display import show_answer
    from seecite.report.outcomes import fields_of

    # Slips that are quick to spot must not wait for indexing, or cost an answer.
    checked_question(question)
    strategy_named(strategy)
    if csv and not each:
        raise UsageError("--csv writes the table that --each makes. Add --each.")
    if each and (open_ or report or trace):
        raise UsageError("--open, --report and --trace are for one answer. Leave them out, or leave out --each.")
    options.check_writable(csv, report, trace)
    settings = {"model": model, "base_url": base_url, "adapter": adapter, "profile": profile, "memory": memory}
    request: dict[str, Any] = {"question": question, "image": image, "within": within or from_, "strategy": strategy}
    request |= {"kind": kind, "since": since, "until": until, "where": options.conditions(where)}
    failed = False
    if server:
        if from_ or each or library or any(settings.values()):
            raise UsageError("A server has its own library and model, and takes no --from or --each. Leave those out.")
        answer, page = _ask_server(server, request)
    else:
        opened = seecite.Library(library, **settings)
        failed = bool(from_) and index_first(opened, from_ or [], password or [], exclude)
        if each:
            _ask_each(opened, request, csv, json)
            raise typer.Exit(1 if failed else 0)
        answer, page = _ask_here(opened, request)
    print_json(fields_of(answer)) if json else show_answer(answer)
    if trace:
        answer.trace.save(trace)
    if report or open_:
        _write_report(page(), report, open_)
    raise typer.Exit(1 if failed else 0)


def search(
    query: Annotated[str, Argument(description="Words to look for. May be left out with --image.")] = "",
    k: Annotated[int, Option("-k", "--k", ge=1, description="How many hits.")] = 5,
    within: options.Within = None,
    kind: options.Kinds = None,
    since: options.Since = None,
    until: options.Until = None,
    where: options.Where = None,
    image: options.Photo = None,
    library: options.LibraryOption = None,
    server: options.Server = None,
    json: options.Json = False,
) -> None:
    """List the best pages, pictures, passages and moments for some words, a photo or both."""
    from seecite.cli.display import show_hits
    from seecite.cli.served import ServedLibrary

    if server and library:
        raise UsageError("A server has its own library. Leave out --library or --server.")
    opened = ServedLibrary(server) if server else seecite.Library(library)
    filters: dict[str, Any] = {"kind": kind, "since": since, "until": until, "where": options.conditions(where)}
    hits = opened.search(query=query, k=k, image=image, within=within, **filters)
    print_json(hits) if json else show_hits(hits)
    if not hits:
        messages.print("Nothing was found.")


def _ask_here(library: Library, request: dict[str, Any]) -> tuple[Answer, Callable[[], str]]:
    """The answer, and a way to get its report."""
    from seecite.cli.display import show_progress
    from seecite.report.narration import narrated

    def page() -> str:
        from seecite.report.page import report_html

        return report_html(library, answer)

    with messages.status("Working"):
        answer = library.ask(on_event=lambda event: show_progress(narrated(event)), **request)
    return answer, page


def _ask_server(address: str, request: dict[str, Any]) -> tuple[Answer, Callable[[], str]]:
    from seecite.cli.display import show_progress
    from seecite.cli.served import ServedLibrary

    served = ServedLibrary(address)
    with messages.status("Working"):
        answer, name = served.ask(show_progress, **request)
    return answer, lambda: served.report(name)


def _ask_each(library: Library, request: dict[str, Any], csv: Path | None, json: bool) -> None:
    from seecite.cli.answer_table import answer_grid, show_answers
    from seecite.report.outcomes import fields_of
    from seecite.report.spreadsheet import as_csv

    answers: dict[str, Answer] = {}
    try:
        with progress_bar() as update:
            for path, answer in library.ask_each(
                on_progress=lambda at: update(f"Asking {Path(at.path).name}", at.done, at.total), **request
            ):
                answers[path] = answer
    finally:
        # A failure at the hundredth file must not cost the answers before it.
        if answers and json:
            print_json([{"path": path, **fields_of(each)} for path, each in answers.items()])
        elif answers:
            show_answers(answers)
        if answers and csv:
            csv.write_bytes(as_csv(answer_grid(answers)))
    if not answers:
        raise SeeciteError(options.NOTHING_IN_SCOPE)


def _write_report(page: str, path: Path | None, open_: bool) -> None:
    if path is None:
        with tempfile.NamedTemporaryFile(prefix="seecite-", suffix=".html", delete=False) as private:
            path = Path(private.name)
    path.write_text(page, "utf-8", errors="replace")
    messages.print(plain(f"The report is in {path}", "dim"))
    if open_:
        webbrowser.open(path.resolve().as_uri())
