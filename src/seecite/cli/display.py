"""Results as people read them."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from seecite.agent.answer import Answer
from seecite.cli.terminal import plain, results
from seecite.core.items import Hit
from seecite.core.source import Source
from seecite.index.sync import Failure, Report
from seecite.library import Status

_LISTED = 10


def show_answer(answer: Answer) -> None:
    results.print(plain(answer.text, "bold" if answer.answered else "yellow"))
    if answer.explanation:
        results.print(plain(answer.explanation, "dim"))
    for number, citation in enumerate(answer.citations, 1):
        results.print(Text.assemble(f"\n[{number}] ", _place(citation.source)))
        _indented(f"“{citation.quote}”" if citation.quote else "(seen in the picture)", 1000)
    if answer.closest:
        results.print("\nClosest sources:")
        show_hits(answer.closest)


def show_hits(hits: Sequence[Hit]) -> None:
    for number, hit in enumerate(hits, 1):
        results.print(Text.assemble(f"{number:>2}. ", _place(hit.source)))
        _indented(hit.text, 240)


def show_report(report: Report, console: Console) -> None:
    counts = [f"{len(paths)} {what}" for what, paths in vars(report).items() if paths]
    console.print(f"Files: {', '.join(counts)}." if counts else "There are no files there.")
    _show_failures("Could not read", report.failed, "red", console)
    _show_failures("Skipped", report.skipped[:_LISTED], "dim", console)
    if len(report.skipped) > _LISTED:
        console.print(f"…and {len(report.skipped) - _LISTED} more; `seecite index --json` lists them all.", style="dim")


def show_status(status: Status) -> None:
    results.print(plain(f"{status.location} (format {status.format_version})", "bold"))
    results.print(f"Files: {status.files}. Pages, pictures and passages: {status.items}.")
    results.print(plain(f"Encoders: {status.text_encoder} for text, {status.picture_encoder} for pictures."))
    _show_failures("Could not read", status.failed, "red", results)
    stale = [Failure(path, "it has changed or gone; index again") for path in status.stale]
    _show_failures("Out of date", stale, "yellow", results)


def _show_failures(what: str, failures: Sequence[Failure], style: str, console: Console) -> None:
    for failure in failures:
        console.print(plain(f"{what} {_short(failure.path)}: {failure.reason}.", style))


def _place(source: Source) -> Text:
    return plain(", ".join(filter(None, [_short(source.path), source.position])), "cyan")


def _short(path: str) -> str:
    return str(Path(path).relative_to(Path.cwd())) if Path(path).is_relative_to(Path.cwd()) else path


def _indented(text: str, longest: int) -> None:
    line = " ".join(text.split())
    if line := line[:longest] + "…" * (len(line) > longest):
        width = min(results.width, 100) if results.is_terminal else longest + 10
        results.print(plain(textwrap.fill(line, width, initial_indent="    ", subsequent_indent="    ")))
