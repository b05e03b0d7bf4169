"""Answers from many files, as tables."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from seecite.agent.answer import Answer
from seecite.cli.display import marked, short
from seecite.cli.terminal import plain, table_console
from seecite.report.spreadsheet import Grid, caveats_of, cited, value_of


def show_answers(answers: Mapping[str, Answer]) -> None:
    """One question's reply from each file."""

    def row(answer: Answer) -> list[Text]:
        if answer.outcome == "passage":
            lead = plain("no direct answer; this may hold it:\n", "yellow")
            return [Text.assemble(lead, marked(answer)), plain(answer.citations[0].source.position)]
        text = plain(answer.text, "bold") if answer.answered else plain("not in this file", "dim")
        return [text, plain("\n".join(map(cited, answer.citations)))]

    _show(["Answer", "Citations"], ((path, row(answer), [answer]) for path, answer in answers.items()))


def show_fields(names: Sequence[str], rows: Iterable[tuple[str, dict[str, Answer]]]) -> None:
    """Each file's values, with their places under them."""

    def cell(answer: Answer) -> Text:
        places = dict.fromkeys(citation.source.position for citation in answer.citations if answer.answered)
        return Text("\n").join(
            [plain(value_of(answer), "bold"), *(plain(each, "dim") for each in filter(None, places))]
        )

    _show(names, ((path, list(map(cell, cells.values())), cells.values()) for path, cells in rows))


def answer_grid(answers: Mapping[str, Answer]) -> Grid:
    def row(path: str, answer: Answer) -> list[str]:
        citations = answer.citations * answer.answered
        places = "\n".join(citation.source.position for citation in citations)
        quotes = "\n".join(" ".join((citation.quote or "").split()) for citation in citations)
        passage = f"{answer.citations[0].source.position}\n{answer.text}".strip() if answer.outcome == "passage" else ""
        given = ["yes" if answer.answered else "no", value_of(answer), places, quotes]
        return [path, *given, answer.outcome, passage, " ".join(answer.caveats)]

    header = ["file", "answered", "answer", "places", "quotes", "outcome", "passage", "caveats"]
    return [header, *(row(path, answer) for path, answer in answers.items())]


def _show(header: Sequence[str], rows: Iterable[tuple[str, list[Text], Iterable[Answer]]]) -> None:
    table, console, files_by_caveat = Table(box=box.SIMPLE_HEAD), table_console(), dict[str, list[str]]()
    for heading in ("File", *header):
        table.add_column(plain(heading), overflow="fold")
    for path, cells, answers in rows:
        table.add_row(plain(short(path), "cyan"), *cells)
        for caveat in caveats_of(answers):
            files_by_caveat.setdefault(caveat, []).append(short(path))
    console.print(table)
    for caveat, (first, *others) in files_by_caveat.items():
        console.print(plain(f"Note on {first}{f' and {len(others)} more' * bool(others)}: {caveat}", "yellow"))
