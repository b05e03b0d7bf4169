"""The commands that put questions to a library."""

import tempfile
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import seecite
from seecite.cli import options
from seecite.cli.keeping import indexing
from seecite.cli.terminal import messages, plain, print_json, progress_bar
from seecite.core.errors import SeeciteError, UsageError
from seecite.core.settings import MemoryPolicy

if TYPE_CHECKING:
    from seecite import Answer, Library


def ask(
    question: Annotated[str, Argument(help="The question, in quotes.")],
    from_: Annotated[list[str] | None, Option("--from", help="Index this path first and ask within it.")] = None,
    within: options.Within = None,
    kind: options.Kinds = None,
    since: options.Since = None,
    until: options.Until = None,
    image: options.Photo = None,
    each: Annotated[bool, Option("--each", help="Ask every file in scope, and print a table.")] = False,
    csv: Annotated[Path | None, Option(help="With --each, also write the table to this file.")] = None,
    open_: Annotated[bool, Option("--open", help="Show the report, with the cited regions marked.")] = False,
    report: Annotated[Path | None, Option(help="Write the report to this HTML file.")] = None,
    trace: Annotated[Path | None, Option(help="Save the record of every step to this file.")] = None,
    strategy: Annotated[str, Option(help="full, mmr2, evisrag, vimrag, or a baseline.")] = "full",
    memory: Annotated[MemoryPolicy | None, Option(help="Which visuals are remembered.")] = None,
    exclude: options.Exclude = None,
    password: options.Passwords = None,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    adapter: options.Adapter = None,
    profile: options.Profile = None,
    library: options.LibraryOption = None,
    json: options.Json = False,
) -> None:
    """Answer a question with citations, or say that the files do not hold the answer."""
    from seecite.agent.strategies import strategy_named
    from seecite.cli.display import show_answer, show_event
    from seecite.library import checked_question

    # Slips that are quick to spot must not wait for indexing, or cost an answer.
    checked_question(question)
    strategy_named(strategy)
    if csv and not each:
        raise UsageError("--csv writes the table that --each makes. Add --each.")
    if each and (open_ or report or trace):
        raise UsageError("--open, --report and --trace are for one answer. Leave them out, or leave out --each.")
    for output in filter(None, [csv, report, trace]):
        if not output.parent.is_dir() or output.is_dir():
            raise UsageError(f"Cannot write to {output}. Name a file in a folder that exists.")
    opened = seecite.Library(library, model=model, base_url=base_url, adapter=adapter, profile=profile, memory=memory)
    failed = bool(from_) and _index_first(opened, from_ or [], password or [], exclude)
    asking: dict[str, Any] = {"image": image, "within": within or from_, "strategy": strategy}
    asking |= {"kind": kind, "since": since, "until": until}
    if each:
        _ask_each(opened, question, asking, csv, json)
    else:
        with messages.status("Working"):
            answer = opened.ask(question, on_event=show_event, **asking)
        print_json(answer) if json else show_answer(answer)
        if trace:
            answer.trace.save(trace)
        if report or open_:
            _write_report(opened, answer, report, open_)
    raise typer.Exit(1 if failed else 0)


def search(
    query: Annotated[str, Argument(help="Words to look for. May be left out with --image.")] = "",
    k: Annotated[int, Option("-k", "--k", min=1, help="How many hits.")] = 5,
    within: options.Within = None,
    kind: options.Kinds = None,
    since: options.Since = None,
    until: options.Until = None,
    image: options.Photo = None,
    library: options.LibraryOption = None,
    json: options.Json = False,
) -> None:
    """List the best pages, pictures, passages and moments for some words, a photo or both."""
    from seecite.cli.display import show_hits

    hits = seecite.Library(library).search(query, k, image, within, kind=kind, since=since, until=until)
    print_json(hits) if json else show_hits(hits)
    if not hits:
        messages.print("Nothing was found.")


def _index_first(library: "Library", paths: list[str], passwords: list[str], exclude: list[str] | None) -> bool:
    """Whether any file failed."""
    from seecite.cli.display import show_report

    if library.settings.model or library.settings.base_url:
        library.model()  # A wrong name or address shows now, not after the indexing.
    with indexing() as on_progress:
        report = library.add(*paths, passwords=passwords, exclude=exclude, on_progress=on_progress)
    show_report(report, messages)
    if not (report.added or report.updated or report.unchanged):
        raise SeeciteError(f"Nothing in {', '.join(paths)} could be read. Name documents, pictures or recordings.")
    return bool(report.failed)


def _ask_each(library: "Library", question: str, asking: dict[str, Any], csv: Path | None, json: bool) -> None:
    from seecite.cli.answer_table import show_table, write_csv

    answers: dict[str, Answer] = {}
    try:
        with progress_bar() as update:
            for path, answer in library.ask_each(
                question, on_progress=lambda at: update(f"Asking {Path(at.path).name}", at.done, at.total), **asking
            ):
                answers[path] = answer
    finally:
        # A failure at the hundredth file must not cost the answers before it.
        if answers:
            print_json([{"path": path, **vars(answer)} for path, answer in answers.items()]) if json else show_table(
                answers
            )
        if answers and csv:
            write_csv(answers, csv)
    if not answers:
        raise SeeciteError("No file is in scope. Widen --within, --kind, --since or --until.")


def _write_report(library: "Library", answer: "Answer", path: Path | None, open_: bool) -> None:
    from seecite.report.page import report_html

    if path is None:
        with tempfile.NamedTemporaryFile(prefix="seecite-", suffix=".html", delete=False) as private:
            path = Path(private.name)
    path.write_text(report_html(library, answer), "utf-8", errors="replace")
    messages.print(plain(f"The report is in {path}", "dim"))
    if open_:
        webbrowser.open(path.resolve().as_uri())
