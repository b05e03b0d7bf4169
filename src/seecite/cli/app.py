"""The commands. Each imports what it needs when it runs, so that `--help` is quick."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import seecite
from seecite.cli.options import Adapter, BaseUrl, Json, LibraryOption, ModelName, Passwords, Photo, Profile, Within
from seecite.cli.terminal import MessageHandler, messages, plain, print_json, progress_bar, results
from seecite.core.errors import SeeciteError, UsageError

if TYPE_CHECKING:
    from seecite.agent.trace import Step
    from seecite.index.sync import Progress

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        results.print(f"seecite {version('seecite')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)] = False,
) -> None:
    """Ask a folder of files a question, and get an answer that points at where it came from."""


@app.command()
def index(
    paths: Annotated[list[str], Argument(help="Files and folders.")],
    password: Passwords = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """Bring the library in step with some files and folders."""
    from seecite.cli.display import show_report

    with _indexing() as on_progress:
        report = seecite.Library(library).add(*paths, passwords=password or (), on_progress=on_progress)
    print_json(report) if json else show_report(report, results)
    raise typer.Exit(1 if report.failed else 0)


@app.command()
def ask(
    question: Annotated[str, Argument(help="The question, in quotes.")],
    from_: Annotated[list[str] | None, Option("--from", help="Index this path first and ask within it.")] = None,
    within: Within = None,
    image: Photo = None,
    strategy: Annotated[str, Option(help="full, evisrag, vanilla or text.")] = "full",
    open_: Annotated[bool, Option("--open", help="Show the cited pages with their regions marked.")] = False,
    trace: Annotated[Path | None, Option(help="Save the record of every step to this file.")] = None,
    password: Passwords = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    adapter: Adapter = None,
    profile: Profile = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """Answer a question with citations, or say that the files do not hold the answer."""
    from seecite.agent.strategies import strategy_named
    from seecite.cli.display import show_answer, show_report
    from seecite.cli.viewer import open_sources
    from seecite.library import checked_question

    # Slips that are quick to spot must not wait for indexing.
    checked_question(question)
    strategy_named(strategy)
    opened = seecite.Library(library, model=model, base_url=base_url, adapter=adapter, profile=profile)
    failed = False
    if from_:
        with _indexing() as on_progress:
            report = opened.add(*from_, passwords=password or (), on_progress=on_progress)
        show_report(report, messages)
        failed = bool(report.failed)
        if not (report.added or report.updated or report.unchanged):
            raise SeeciteError(f"Nothing in {', '.join(from_)} could be read. Name PDFs, pictures, Markdown or text.")
    with messages.status("Searching and reading") as spinner:

        def on_step(step: "Step") -> None:
            spinner.update(f"Finished a step: {step.purpose}" + (" (trying again)" if step.error else ""))

        answer = opened.ask(question, image, within or from_, strategy, on_step=on_step)
    print_json(answer) if json else show_answer(answer)
    if trace:
        answer.trace.save(trace)
    if open_:
        messages.print(plain(f"The marked pages are in {open_sources(opened, answer)}", "dim"))
    raise typer.Exit(1 if failed else 0)


@app.command()
def search(
    query: Annotated[str, Argument(help="Words to look for. May be left out with --image.")] = "",
    k: Annotated[int, Option("-k", "--k", min=1, help="How many hits.")] = 5,
    within: Within = None,
    image: Photo = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """List the best pages, pictures and passages for some words, a photo or both."""
    from seecite.cli.display import show_hits

    hits = seecite.Library(library).search(query, k, image, within)
    print_json(hits) if json else show_hits(hits)
    if not hits:
        messages.print("Nothing was found.")


@app.command()
def status(library: LibraryOption = None, json: Json = False) -> None:
    """Say what the library holds, what could not be read and what is out of date."""
    from seecite.cli.display import show_status

    state = seecite.Library(library).status()
    print_json(state) if json else show_status(state)


@app.command()
def remove(
    paths: Annotated[list[str], Argument(help="Files, folders or globs.")],
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """Take files out of the library. The files themselves stay."""
    removed = seecite.Library(library).remove(*paths)
    print_json({"removed": removed}) if json else results.print(f"Files: {len(removed)} removed.")


@app.command("eval")
def evaluate(
    dataset: Annotated[Path, Argument(help="A folder with corpus/ and questions.jsonl.")],
    strategy: Annotated[list[str] | None, Option(help="Repeat to compare strategies.", show_default="full")] = None,
    sample: Annotated[int | None, Option(min=1, help="Use only this many questions.")] = None,
    seed: Annotated[int, Option(help="Chooses the sample.")] = 0,
    split: Annotated[str, Option(help="The questions' file, without .jsonl.")] = "questions",
    search_only: Annotated[bool, Option("--search-only", help="Measure recall alone, with no model.")] = False,
    pooled: Annotated[bool, Option("--pooled", help="Search the whole corpus, not each question's file.")] = False,
    hits: Annotated[int | None, Option(min=1, help="How many hits the model may read.")] = None,
    sweep: Annotated[bool, Option("--sweep", help="Run with 1, 2, 3, 4 and 5 hits.")] = False,
    withhold: Annotated[bool, Option("--withhold", help="Also run with the evidence hidden.")] = False,
    judge: Annotated[str | None, Option(help="A model that marks the answers.")] = None,
    judge_base_url: Annotated[str | None, Option(help="The judge's server, if it is not in process.")] = None,
    out: Annotated[Path | None, Option(help="Where results are kept.", show_default="seecite-eval/NAME")] = None,
    model: ModelName = None,
    base_url: BaseUrl = None,
    adapter: Adapter = None,
    profile: Profile = None,
    library: Annotated[str | None, Option(help="Where the index is kept.", show_default="OUT/library")] = None,
    json: Json = False,
) -> None:
    """Measure search, answers, abstention, citations and cost on labelled questions."""
    from seecite.cli.display import show_report
    from seecite.cli.scoreboard import show_scoreboard
    from seecite.evaluation.dataset import Dataset
    from seecite.evaluation.runner import Evaluation, conditions_for
    from seecite.models.choose import load_model

    questions = Dataset.load(dataset, split)
    if sample:
        questions = questions.sample(sample, seed)
    conditions = conditions_for([] if search_only else strategy or ["full"], range(1, 6) if sweep else [hits], withhold)
    out = out or Path("seecite-eval", questions.folder.name)
    opened = seecite.Library(
        library or out / "library", model=model, base_url=base_url, adapter=adapter, profile=profile
    )
    evaluation = Evaluation(questions, opened, out, pooled)
    if judge or judge_base_url:
        judging = {"model": judge, "base_url": judge_base_url, "adapter": None}
        evaluation.judge = load_model(opened.settings.model_copy(update=judging))
    with _indexing() as on_progress:
        report = evaluation.index(on_progress)
    show_report(report, messages)
    with progress_bar() as update:
        summaries = evaluation.run(conditions, lambda condition, done, total: update(str(condition), done, total))
    print_json(summaries) if json else show_scoreboard(summaries)
    raise typer.Exit(1 if report.failed else 0)


@contextmanager
def _indexing() -> Iterator[Callable[["Progress"], None]]:
    with progress_bar() as update:
        yield lambda progress: update(f"Indexing {Path(progress.path).name}", progress.done, progress.total)


def main() -> None:
    log = logging.getLogger("seecite")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [MessageHandler()], False
    try:
        app()
    except (SeeciteError, OSError) as error:
        messages.print(plain(" ".join(str(error).split()), "red"))
        sys.exit(2 if isinstance(error, UsageError) else 1)
