"""Source code, settings, JSON and logs, as blocks that keep their lines and spacing."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from seecite.core.blocks import Code
from seecite.core.errors import UnreadableError
from seecite.core.passages import ITEM_WORDS
from seecite.core.source import Source
from seecite.readers import text
from seecite.readers.decoding import decode
from seecite.readers.documents.flow import Flow, size_of
from seecite.readers.kinds import kind_of
from seecite.readers.options import Options, Reading
from seecite.readers.text.secrets import without_secrets

count_pages = text.count_pages

_MINIFIED_LINE = 500
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ENCODED_DATA = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{400,}+=*")
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")


def read(path: Path, options: Options) -> Reading:
    content, is_program = decode(path.read_bytes()), kind_of(path) == "code"
    if is_program and len(content) > _MINIFIED_LINE * (content.count("\n") + 4):
        raise UnreadableError("it is minified or generated code; index its source instead")
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        content = _ESCAPES.sub(_unescaped, content)
    return Flow(options).items(Source(str(path)), blocks_in(readable(content, is_program)))


def readable(content: str, is_program: bool = False) -> str:
    """Without secrets, a terminal's colour codes or binary data that is spelled in letters."""
    return _ENCODED_DATA.sub("[data left out]", without_secrets(_COLOUR.sub("", content), is_program))


def blocks_in(content: str) -> Iterator[Code]:
    """Blocks of about an item's size, which end where a definition does if one is near."""
    lines: list[str] = []
    size = first = 0
    for number, line in enumerate(content.split("\n"), 1):
        words = size_of(line)
        starts_anew = bool(lines and words) and not lines[-1].strip() and not line[0].isspace()
        if lines and (size + words > ITEM_WORDS or (starts_anew and size > ITEM_WORDS // 2)):
            yield _block(first, lines)
            lines, size = [], 0
        if lines or words:
            first = first if lines else number
            lines.append(line)
            size += words
    if lines:
        yield _block(first, lines)


def _block(first: int, lines: list[str]) -> Code:
    code = "\n".join(lines).rstrip()
    return Code(code, lines=(first, first + code.count("\n")))


def _unescaped(escapes: re.Match[str]) -> str:
    """JSON often spells "é" as a code, which no search would match."""
    letters: str = json.loads(f'"{escapes[0]}"')
    return letters if letters.isprintable() and letters not in ("\\", '"') else escapes[0]
