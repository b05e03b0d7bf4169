"""The commands that keep a library and tell what is in it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import seecite
from seecite.cli.options import Adapter, BaseUrl, Exclude, Jobs, Json, LibraryOption, ModelName, Passwords, Profile, Ray
from seecite.cli.terminal import messages, print_json, progress_bar, results
from seecite.core.errors import SeeciteError

if TYPE_CHECKING:
    from seecite.index.ingest.sync import Progress

_DOING = {"words": "Reading the words of", "vectors": "Encoding the words of", "pictures": "Indexing"}


def index(
    paths: Annotated[list[str], Argument(description="Files and folders, on disk or at s3:// addresses.")],
    exclude: Exclude = None,
    password: Passwords = None,
    watch: Annotated[bool, Option("--watch", description="Stay, and take in each change until Ctrl-C.")] = False,
    jobs: Jobs = None,
    ray: Ray = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """Bring the library in step with some files and folders."""
    from seecite.cli.display import show_report

    opened = seecite.Library(library, jobs=jobs, ray=ray)
    with indexing() as on_progress:
        if watch:
            for report in opened.watch(*paths, passwords=password or (), exclude=exclude, on_progress=on_progress):
                print_json(report, indent=None) if json else show_report(report, results)
                messages.print("Watching for changes. Ctrl-C stops.", style="dim")
        report = opened.add(*paths, passwords=password or (), exclude=exclude, on_progress=on_progress)
    print_json(report) if json else show_report(report, results)
    raise typer.Exit(1 if report.failed else 0)


def status(library: LibraryOption = None, json: Json = False) -> None:
    """Account for every file: indexed, unreadable, passed over, out of date or new."""
    from seecite.cli.display import show_status

    state = seecite.Library(library).status()
    print_json(state) if json else show_status(state)


def remove(
    paths: Annotated[list[str], Argument(description="Files, folders or globs.")],
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """Take files out of the library. The files themselves stay."""
    removed = seecite.Library(library).remove(*paths)
    print_json({"removed": removed}) if json else results.print(f"Files: {len(removed)} removed.")


def knowledge_map(
    describe: Annotated[bool, Option(description="Have the model write the titles that are missing.")] = True,
    model: ModelName = None,
    base_url: BaseUrl = None,
    adapter: Adapter = None,
    profile: Profile = None,
    library: LibraryOption = None,
    json: Json = False,
) -> None:
    """List the topics that the library's content falls into."""
    from seecite.cli.display import show_topics

    opened = seecite.Library(library, model=model, base_url=base_url, adapter=adapter, profile=profile)
    with progress_bar() as update:
        topics = opened.map(describe, on_progress=lambda at: update("Writing titles", at.done, at.total))
    print_json(topics) if json else show_topics(topics)


def transcript(
    path: Annotated[str, Argument(description="An indexed video or sound file.")], library: LibraryOption = None
) -> None:
    """Print what is said in a recording, as WebVTT."""
    sys.stdout.buffer.write(seecite.Library(library).transcript(path).encode())


@contextmanager
def indexing() -> Iterator[Callable[[Progress], None]]:
    try:
        with progress_bar() as update:
            yield lambda at: update(f"{_DOING[at.stage]} {Path(at.path).name}", at.done, at.total)
    except KeyboardInterrupt:
        messages.print("Stopped. The finished files are kept; index again to go on.")
        raise typer.Exit(130) from None


def index_first(library: seecite.Library, paths: list[str], passwords: list[str], exclude: list[str] | None) -> bool:
    """Index the paths of --from, and tell whether any file failed."""
    from seecite.cli.display import show_report

    if library.settings.model or library.settings.base_url:
        library.model()  # A wrong name or address shows now, not after the indexing.
    with indexing() as on_progress:
        report = library.add(*paths, passwords=passwords, exclude=exclude, on_progress=on_progress)
    show_report(report, messages)
    if not (report.added or report.updated or report.unchanged):
        raise SeeciteError(f"Nothing in {', '.join(paths)} could be read. Name documents, pictures or recordings.")
    return bool(report.failed)
