"""Mailboxes: many messages in one file, read one at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from seecite.core.blocks import FileInfo
from seecite.core.errors import UnreadableError
from seecite.readers.containers import mail, members
from seecite.readers.containers.members import Contents, Member
from seecite.readers.options import Options

read = members.read
count_pages = mail.count_pages

# With its time of day, so that a sentence which starts with "From" does not end a message.
_SEPARATOR = re.compile(rb"From \S* .{0,40}\d:\d\d")
_MOST_VALUES = 200


def contents(path: Path, options: Options) -> Contents:
    """Its metadata lists the first of its senders, recipients and subjects, and has its latest date."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for number, content in enumerate(_messages(path), 1):
        head = re.split(rb"\n\r?\n", content, maxsplit=1)[0]
        for name, value in mail.metadata_of(mail.PARSER.parsebytes(head, headersonly=True)).items():
            values[name][value] = None
        yield Member.holding(f"message {number}", content, ".eml")
    metadata = {name: "; ".join(list(seen)[:_MOST_VALUES]) for name, seen in values.items()}
    yield FileInfo(metadata=metadata | ({"date": max(values["date"])} if "date" in values else {}))


def _messages(path: Path) -> Iterator[bytes]:
    """The standard library's reader opens the file for writing, and leaves ">From" in the text."""
    lines: list[bytes] = []
    with path.open("rb") as file:
        if not file.readline(1000).startswith(b"From "):
            raise UnreadableError("it is not a mailbox in the mbox format; export it again")
        for line in file:
            if _SEPARATOR.match(line):
                yield b"".join(lines)
                lines = []
            else:
                lines.append(line[1:] if line.startswith(b">") and line.lstrip(b">").startswith(b"From ") else line)
    yield b"".join(lines)
