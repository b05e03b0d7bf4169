"""The two streams: results on standard output, progress and trouble on standard error."""

import io
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic_core import to_json
from rich.console import Console
from rich.table import Column
from rich.text import Text

results = Console(highlight=False, soft_wrap=True)
messages = Console(stderr=True, highlight=False, soft_wrap=True)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_SECONDS = 15


def allow_any_character() -> None:
    """Makes the two streams print every character, whatever the system's code page.

    A file or pipe gets UTF-8. A terminal, or an encoding that the user has set, gets escapes for what it lacks.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=stream.encoding if is_chosen else "utf-8", errors="backslashreplace")


def plain(words: object, style: str = "") -> Text:
    """Text from a document, a file name or a model, made safe to print: no markup, and no control characters."""
    return Text(_CONTROL.sub("\ufffd", str(words)), style)


def print_json(value: Any, indent: int | None = 2) -> None:
    print(to_json(value, indent=indent, ensure_ascii=True).decode(), flush=True)


def table_console() -> Console:
    """A console for tables, which does not wrap them in a file or pipe."""
    return Console(width=None if results.is_terminal else 400, highlight=False)


class MessageHandler(logging.Handler):
    """Prints log records on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        messages.print(plain(record.getMessage(), "yellow" if record.levelno > logging.INFO else "dim"))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """Yields a function of (label, done, total). Off a terminal, a line is printed now and then instead."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False, table_column=Column(width=40, no_wrap=True)),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=messages,
        transient=True,
        redirect_stdout=results.is_terminal,
        speed_estimate_period=300,
        disable=not messages.is_terminal,
    )
    task_id = bar.add_task("Starting", total=None)
    (task,) = bar.tasks
    logged_at = bar.get_time()

    def update(label: str, done: float, total: float) -> None:
        nonlocal logged_at
        if done < task.completed:
            bar.reset(task_id)
        bar.update(task_id, description=plain(label).plain, completed=done, total=total)
        if bar.disable and bar.get_time() - logged_at > _LOG_SECONDS and task.time_remaining:
            logged_at = bar.get_time()
            messages.print(plain(f"{label}: {task.percentage:.0f}%, about {task.time_remaining:.0f} s left"))

    with bar:
        yield update
