"""One question's answers from many files, as a table and as CSV."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, starmap
from pathlib import Path

from rich import box
from rich.table import Table

from seecite.agent.answer import Answer
from seecite.cli.display import short
from seecite.cli.terminal import plain, table_console


def show_table(answers: Mapping[str, Answer]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in ("File", "Answer", "Citations"):
        table.add_column(heading, overflow="fold")
    for path, answer in answers.items():
        cited = (
            f"{citation.source.position or 'whole'}: “{' '.join(citation.quote.split())}”"
            if citation.quote
            else f"{citation.source.position or 'whole'} (seen)"
            for citation in answer.citations
        )
        text = plain(answer.text, "bold") if answer.answered else plain("not in this file", "dim")
        table.add_row(plain(short(path), "cyan"), text, plain("\n".join(cited)))
    table_console().print(table)


def write_csv(answers: Mapping[str, Answer], path: Path) -> None:
    def row(name: str, answer: Answer) -> list[str]:
        places = "\n".join(citation.source.position for citation in answer.citations)
        quotes = "\n".join(" ".join((citation.quote or "").split()) for citation in answer.citations)
        return [name, "yes" if answer.answered else "no", answer.text if answer.answered else "", places, quotes]

    save_csv(["file", "answered", "answer", "places", "quotes"], starmap(row, answers.items()), path)


def save_csv(header: Sequence[str], rows: Iterable[Sequence[str]], path: Path) -> None:
    # Excel takes a file without the mark for Windows-1252.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_inert, row) for row in chain([header], rows))


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. A plain negative number is safe."""
    is_formula = re.match(r"\s*[=+\-@]|[\t\r]", cell) and not re.fullmatch(r"-[\d.,]+%?", cell)
    return f"'{cell}" if is_formula else cell
