"""The commands that list, read and query what a library holds."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from rich import box
from rich.table import Table
from typer import Argument, Option

import seecite
from seecite.cli import options
from seecite.cli.options import Json, LibraryOption, Within
from seecite.cli.terminal import messages, plain, print_json, results, table_console
from seecite.core.errors import MissingPathError, UsageError
from seecite.core.source import Source, checked_box, clock

IndexedFile = Annotated[str, Argument(description="An indexed file. The end of its path will do.")]
_SOURCES_SHOWN = 10


def files(
    within: Within = None,
    kind: options.Kinds = None,
    since: options.Since = None,
    until: options.Until = None,
    where: options.Where = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """List the indexed files, with their titles and lengths."""
    from seecite.cli.display import short

    found = seecite.Library(library).files(within, kind=kind, since=since, until=until, where=options.conditions(where))
    rows = (
        [
            short(file.path),
            file.kind,
            file.title,
            clock(file.seconds) if file.seconds else file.pages,
            file.metadata.get("sender") or file.metadata.get("author"),
            file.modified.date(),
        ]
        for file in found
    )
    if json:
        print_json(found)
    elif found:
        _show_table(["File", "Kind", "Title", "Length", "By", "Saved"], rows)
    else:
        messages.print("No file matches.")


def outline(path: IndexedFile, library: LibraryOption = None, json: Json = False) -> None:
    """List a file's sections."""
    sections = seecite.Library(library).outline(path)
    if json:
        print_json(sections)
    elif not sections:
        messages.print("It has no bookmarks or headings.")
    for section in () if json else sections:
        source, printed = section.source, f' (printed "{section.label}")'
        position = Source(path, source.page, lines=source.lines, member=source.member).position
        where = position + printed * (section.label not in (None, str(source.page)))
        results.print(plain("  " * (section.level - 1) + section.title), plain(where, "dim"), sep="  ")


def read(
    path: IndexedFile,
    pages: Annotated[str | None, Option(description='Such as "3-5,9".')] = None,
    section: Annotated[str | None, Option(description="A title in its outline.")] = None,
    start: Annotated[float | None, Option(description="From this second, line or row.")] = None,
    end: Annotated[float | None, Option(description="Up to this second, line or row.")] = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """Print a file, or a part of it, as Markdown."""
    text = seecite.Library(library).read(path, pages, section, start, end)
    print_json({"text": text}) if json else print(plain(text).plain)


def view(
    path: IndexedFile,
    out: Annotated[Path, Option(description="The picture to write, such as page.png. It must not exist yet.")],
    page: Annotated[int | None, Option(description="By default, the first.")] = None,
    part: Annotated[int | None, Option(description="A picture in a document, as a hit's source numbers it.")] = None,
    member: Annotated[str | None, Option(description="A file inside it, as a hit's source names it.")] = None,
    start: Annotated[float | None, Option(ge=0, description="Seconds into a video.")] = None,
    region: Annotated[
        tuple[float, float, float, float] | None,
        Option("--box", description="Zoom in: left, top, right, bottom, 0 to 1."),
    ] = None,
    edge: Annotated[int, Option(ge=32, le=6000, description="Pixels along the longer side.")] = 1600,
    library: LibraryOption = None,
) -> None:
    """Save a page, a picture or a video's frame."""
    opened = seecite.Library(library)
    if len(named := opened.files(path)) != 1 or out.exists() or out.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise UsageError("Name one indexed file that has not changed, and for --out a new .png or .jpg file.")
    file, marked = named[0], checked_box(region) if region else None
    start = start or 0 if file.seconds else None
    source = Source(file.path, page or (file.pages and 1), marked, start, start, part=part, member=member)
    if (picture := opened.render(source, edge, crop=True)) is None:
        raise MissingPathError(f"There is no picture at {source}. `seecite read` gives its text.")
    picture.save(out)


def find(
    text: Annotated[str, Argument(description="The text, in quotes.")],
    within: Within = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """List every place that holds a text, whatever its case, accents and line breaks."""
    from seecite.cli.display import show_hits

    hits = seecite.Library(library).find(text, within)
    print_json(hits) if json else show_hits(hits)
    if not hits:
        messages.print("Nothing was found.")


def tables(within: Within = None, library: LibraryOption = None, json: Json = False) -> None:
    """List the tables that `query` can read, with their columns."""
    from seecite.cli.display import place

    found = seecite.Library(library).tables(within)
    if json:
        print_json(found)
    elif not found:
        messages.print("There are no tables in these files.")
    for table in () if json else found:
        results.print(plain(table.name, "bold"), f"({table.rows} row{'s' * (table.rows != 1)})", place(table.source))
        columns = (f"{each.name} {each.type}" + f" ({each.unit})" * bool(each.unit) for each in table.columns)
        results.print(plain("    " + ", ".join(columns)))


def query(
    sql: Annotated[str, Argument(description="One SELECT statement, in quotes.")],
    within: Within = None,
    csv: Annotated[Path | None, Option(description="Also write the result to this file.")] = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """Run read-only SQL over the tables in the files."""
    from seecite.cli.display import place
    from seecite.report.spreadsheet import as_csv

    result = seecite.Library(library).query(sql, within)
    if csv:
        csv.write_bytes(as_csv([result.columns, *(list(map(_text, row)) for row in result.rows)]))
    if json:
        print_json(result.to_json())
        return
    _show_table(result.columns, result.rows)
    for source in result.sources[:_SOURCES_SHOWN]:
        results.print("From", place(source))
    more = [f"…and {len(result.sources) - _SOURCES_SHOWN} more places."] * (len(result.sources) > _SOURCES_SHOWN)
    for note in [*more, *result.notes]:
        results.print(plain(note, "dim"))


def _show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for heading in header:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*(plain(_text(cell)) for cell in row))
    table_console().print(table)


def _text(cell: object) -> str:
    return "" if cell is None else str(cell)
