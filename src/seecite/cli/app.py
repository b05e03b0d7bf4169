"""The `seecite` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer
from typer import Option

from seecite.cli.commands import asking, downloading, evaluating, extracting, library, model, reading, serving, training
from seecite.cli.terminal import MessageHandler, allow_any_character, messages, plain, results
from seecite.core.errors import SeeciteError, UsageError

_LONG_RUNNING = ("extract", "eval", "synthesize", "train", "serve", "mcp")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command("index")(library.index)
app.command("ask")(asking.ask)
app.command("extract")(extracting.extract)
app.command("search")(asking.search)
for command in (
    reading.files,
    reading.outline,
    reading.read,
    reading.view,
    reading.find,
    reading.tables,
    reading.query,
):
    app.command()(command)
app.command("status")(library.status)
app.command("remove")(library.remove)
app.command("map")(library.knowledge_map)
app.command("transcript")(library.transcript)
app.command("model")(model.model)
app.command("download")(downloading.download)
app.command("eval")(evaluating.evaluate)
app.command("synthesize")(training.synthesize)
app.command("train")(training.train)
app.command("serve")(serving.serve)
app.command("mcp")(serving.mcp)


def _print_version(wanted: bool) -> None:
    if wanted:
        results.print(f"seecite {version('seecite')}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    _: Annotated[
        bool, Option("--version", description="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Ask a folder of files a question, and get an answer that points at where it came from."""
    if context.invoked_subcommand not in _LONG_RUNNING:
        # Imports make objects that live to the end, and old objects would be swept again and again meanwhile.
        gc.set_threshold(*gc.get_threshold()[:2], 1000)


def _skip_last_collection() -> None:
    """Saves the second that Python would spend, as it exits, on freeing the libraries' many objects."""
    gc.freeze()
    # Triton, which PyTorch imports, would then report those objects as leaks.
    sys.stderr.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def main() -> None:
    allow_any_character()
    atexit.register(_skip_last_collection)
    log = logging.getLogger("seecite")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [MessageHandler()], False
    try:
        app()
    except (SeeciteError, OSError) as error:
        messages.print(plain(" ".join(str(error).split()), "red"))
        sys.exit(2 if isinstance(error, UsageError) else 1)
