"""Tables as CSV and XLSX, in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from seecite.agent.answer import Answer, Citation

Grid = Sequence[Sequence[str]]
"""A header, and then the rows."""

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WIDEST = 60


def value_of(answer: Answer) -> str:
    """What a cell holds. A passage is no value."""
    return answer.text if answer.answered else ""


def cited(citation: Citation) -> str:
    """A citation, for a row that names its file already."""
    words = f"“{' '.join(citation.quote.split())}”" if citation.quote else "(seen)"
    return ": ".join(filter(None, [citation.source.position, words]))


def caveats_of(answers: Iterable[Answer]) -> list[str]:
    return list(dict.fromkeys(caveat for answer in answers for caveat in answer.caveats))


def field_grid(names: Sequence[str], rows: Iterable[tuple[str, dict[str, Answer]]]) -> Grid:
    """The file, each field's value, each value's citations, and the caveats."""

    def row(path: str, answers: Sequence[Answer]) -> list[str]:
        sources = ("\n".join(map(cited, answer.citations)) * answer.answered for answer in answers)
        return [path, *map(value_of, answers), *sources, " ".join(caveats_of(answers))]

    header = ["file", *names, *(f"{name} (source)" for name in names), "caveats"]
    return [header, *(row(path, [cells[name] for name in names]) for path, cells in rows)]


def as_csv(grid: Grid) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_inert, row) for row in grid)
    # Excel takes a file without the mark for Windows-1252.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def as_xlsx(grid: Grid) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    book, content = Workbook(), io.BytesIO()
    sheet, wrapped = book.worksheets[0], Alignment(vertical="top", wrap_text=True)
    for number, row in enumerate(grid, 1):
        for column, text in enumerate(row, 1):
            cell = sheet.cell(number, column, _NOT_IN_XML.sub("\ufffd", text) or None)
            # Otherwise "=1+1" would be a formula, and "#N/A" an error.
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
    for heading, texts in zip(sheet[1], zip(*grid, strict=True), strict=True):
        heading.font = Font(bold=True)
        sheet.column_dimensions[heading.column_letter].width = min(max(map(len, texts)) + 3, _WIDEST)
    sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions
    book.save(content)
    return content.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. A plain negative number is safe."""
    is_formula = re.match(r"\s*[=+\-@]|[\t\r]", cell) and not re.fullmatch(r"-[\d.,]+%?", cell)
    return f"'{cell}" if is_formula else cell
