"""Results as people read them."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.filesize import decimal
from rich.text import Text

from seecite.agent.answer import Answer
from seecite.cli.terminal import messages, plain, results
from seecite.core.items import Hit
from seecite.core.source import Source
from seecite.index.storage.records import Failure
from seecite.report.outcomes import is_shown_already, marked_runs, other_hits, passage_lead

if TYPE_CHECKING:  # They import the store, which a command that uses a server has no need of.
    from seecite import Report, Status, Topic

_LISTED = 10


def show_progress(line: str | None) -> None:
    if line:
        messages.print(plain(line, "dim"))


def show_answer(answer: Answer) -> None:
    if answer.outcome == "passage":
        results.print(f"{passage_lead(answer)}\n", style="yellow")
        if answer.heading:
            results.print(plain(answer.heading, "bold"))
        _print_wrapped(marked(answer))
    else:
        first, *rest = answer.text.split("\n")
        style = "" if first.startswith("- ") else "bold"
        _print_wrapped(Text("\n").join([plain(first, style if answer.answered else "yellow"), *map(plain, rest)]))
    if answer.explanation:
        _print_wrapped(plain("\n" * ("\n" in answer.text) + answer.explanation, "dim"))
    for number, citation in enumerate(answer.citations, 1):
        results.print(Text.assemble(f"\n[{number}] ", place(citation.source)))
        if not is_shown_already(citation, answer):
            _indented(f"“{citation.quote}”" if citation.quote else "(seen in the picture)", 1000)
    if hits := other_hits(answer):
        results.print(f"\n{'Other' if answer.citations else 'Closest'} sources:")
        show_hits(hits)
    if answer.caveats:
        _print_wrapped(plain("".join(f"\nNote: {caveat}" for caveat in answer.caveats), "yellow"))


def marked(answer: Answer) -> Text:
    """A passage, with its key words picked out."""
    return Text().join(plain(run, "bold underline" * is_key) for run, is_key in marked_runs(answer))


def _print_wrapped(text: Text) -> None:
    """In a terminal, lines break between words. In a file or pipe they stay whole."""
    results.print(text, soft_wrap=not results.is_terminal, width=min(results.width, 100))


def show_hits(hits: Sequence[Hit]) -> None:
    for number, hit in enumerate(hits, 1):
        results.print(Text.assemble(f"{number:>2}. ", place(hit.source)))
        _indented(hit.text, 240)


def show_report(report: Report, console: Console) -> None:
    counts = [f"{len(paths)} {what}" for what, paths in vars(report).items() if paths and what != "partial"]
    console.print(f"Files: {', '.join(counts)}." if counts else "There are no files there.")
    _show_failures("Could not read", report.failed, "red", console)
    _show_failures("Read only part of", report.partial[:_LISTED], "yellow", console)
    _show_failures("Skipped", report.skipped[:_LISTED], "dim", console)
    if unlisted := len(report.skipped[_LISTED:]) + len(report.partial[_LISTED:]):
        console.print(f"…and {unlisted} more; `seecite status` lists them all.", style="dim")


def show_status(status: Status) -> None:
    results.print(plain(f"{status.location} (format {status.format_version})", "bold"))
    kinds = ", ".join(f"{count} {kind}" for kind, count in status.kinds.items())
    results.print(f"Files: {status.files}{f' ({kinds})' if kinds else ''}, {decimal(status.file_bytes)}.")
    results.print(f"Pages, pictures, passages and spans: {status.items}. Library: {decimal(status.library_bytes)}.")
    results.print(plain(f"Encoders: {status.text_encoder} for text, {status.picture_encoder} for pictures."))
    _show_failures("Could not read", status.failed, "red", results)
    _show_failures("Read only part of", status.partial, "yellow", results)
    for what, paths, reason in [
        ("Missing", status.away, "its files are kept until it is back or removed"),
        ("Out of date", status.stale, "it has changed or gone; index again"),
        ("New", status.new, "it is not indexed yet"),
        ("Unfinished", status.unfinished, "it is being indexed, or that run was stopped"),
        (
            "Text only",
            status.unstructured,
            "an earlier version read it; index it again, with --password if it is locked",
        ),
        ("Empty", status.empty, "it holds no words or pictures"),
    ]:
        _show_failures(what, [Failure(path, reason) for path in paths], "yellow", results)
    _show_failures("Skipped", status.skipped, "dim", results)


def show_topics(topics: Sequence[Topic]) -> None:
    for topic in topics:
        size = f"  {topic.items} items in {topic.files} file{'s' * (topic.files > 1)}"
        results.print(Text.assemble(f"{topic.id:>3}. ", plain(topic.title or "(no title yet)", "bold"), (size, "dim")))
        _indented(topic.description or "", 400)
        _indented("Such as: " + "; ".join(map(str, topic.examples[:3])), 240)
    if not topics:
        messages.print("The library is empty.")


def _show_failures(what: str, failures: Sequence[Failure], style: str, console: Console) -> None:
    for failure in failures:
        console.print(plain(f"{what} {short(failure.path)}: {failure.reason}.", style))


def place(source: Source) -> Text:
    return plain(", ".join(filter(None, [short(source.path), source.position])), "cyan")


def short(path: str) -> str:
    return str(Path(path).relative_to(Path.cwd())) if Path(path).is_relative_to(Path.cwd()) else path


def _indented(text: str, longest: int) -> None:
    line = " ".join(text.split())
    if line := line[:longest] + "…" * (len(line) > longest):
        width = min(results.width, 100) if results.is_terminal else longest + 10
        results.print(plain(textwrap.fill(line, width, initial_indent="    ", subsequent_indent="    ")))
