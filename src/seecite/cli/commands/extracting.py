"""The command that makes a table of named fields across files."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import seecite
from seecite.cli import options
from seecite.cli.commands.library import index_first
from seecite.cli.terminal import messages, print_json, progress_bar
from seecite.core.errors import SeeciteError


def extract(
    fields: Annotated[list[str], Argument(description='Such as total, or "due=the day by which it must be paid".')],
    from_: options.From = None,
    within: options.Within = None,
    kind: options.Kinds = None,
    since: options.Since = None,
    until: options.Until = None,
    where: options.Where = None,
    csv: Annotated[Path | None, Option(description="Also write the table, with its citations, to this file.")] = None,
    xlsx: Annotated[Path | None, Option(description="The same, as a workbook.")] = None,
    fresh: Annotated[bool, Option("--fresh", description="Work out again what earlier runs saved.")] = False,
    exclude: options.Exclude = None,
    password: options.Passwords = None,
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    adapter: options.Adapter = None,
    profile: options.Profile = None,
    library: options.LibraryOption = None,
    json: options.Json = False,
) -> None:
    """Make a table with a row for each file and a column for each field. A run that was stopped resumes."""
    from seecite.cli.answer_table import show_fields
    from seecite.extraction.rows import Row, checked_fields
    from seecite.report.outcomes import fields_of
    from seecite.report.spreadsheet import as_csv, as_xlsx, field_grid

    parts = (field.partition("=") for field in fields)
    described = checked_fields({name.strip(): description.strip() for name, _, description in parts})
    options.check_writable(csv, xlsx)
    conditions = options.conditions(where)
    opened = seecite.Library(library, model=model, base_url=base_url, adapter=adapter, profile=profile)
    failed = bool(from_) and index_first(opened, from_ or [], password or [], exclude)
    rows: list[Row] = []
    try:
        with progress_bar() as update:
            rows += opened.extract(
                described,
                within or from_,
                kind=kind,
                since=since,
                until=until,
                where=conditions,
                resume=not fresh,
                on_progress=lambda at: update(f"Reading {Path(at.path).name}", at.done, at.total),
            )
    except KeyboardInterrupt, SeeciteError:
        # The files are left alone: a table that lacks rows could pass for a whole one.
        if rows:
            messages.print(f"Files done: {len(rows)}. They are saved, and the same command goes on from there.")
        raise
    if not rows:
        raise SeeciteError(options.NOTHING_IN_SCOPE)
    if json:
        print_json([{"path": path, "fields": {n: fields_of(a) for n, a in cells.items()}} for path, cells in rows])
    else:
        show_fields(list(described), rows)
    for path, encoded in ((csv, as_csv), (xlsx, as_xlsx)):
        if path:
            path.write_bytes(encoded(field_grid(list(described), rows)))
    raise typer.Exit(1 if failed else 0)
