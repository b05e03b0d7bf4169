"""Jupyter notebooks: the text, the code and the output that was saved. Nothing is run."""

import base64
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seecite.core.blocks import Code
from seecite.core.errors import UnreadableError
from seecite.core.source import Source
from seecite.readers.decoding import decode
from seecite.readers.documents import markup
from seecite.readers.documents.flow import Flow, Picture, Piece, without_lines
from seecite.readers.documents.properties import file_info
from seecite.readers.options import Options, Reading
from seecite.readers.picture import local_path
from seecite.readers.text import code, markdown


def count_pages(path: Path, options: Options) -> float:
    return path.stat().st_size / 30_000


def read(path: Path, options: Options) -> Reading:
    notebook, flow = json.loads(decode(path.read_bytes())), Flow(options)
    if not isinstance(notebook, dict) or "cells" not in notebook:
        raise UnreadableError("it is not a notebook of format 4; save it again in Jupyter")
    yield from flow.items(Source(str(path)), (without_lines(p) for cell in notebook["cells"] for p in _cell(cell)))
    yield file_info({}, flow.title)


def _cell(cell: dict[str, Any]) -> Iterator[Piece]:
    def attached(address: str) -> bytes | str | None:
        return _picture(cell.get("attachments", {}).get(address.removeprefix("attachment:"), {})) or local_path(address)

    if cell.get("cell_type") == "markdown":
        yield from markdown.pieces_in(_text(cell.get("source")), attached)
        return
    yield from code.blocks_in(code.readable(_text(cell.get("source")), is_program=True))
    for output in cell.get("outputs", ()):
        forms = output.get("data", {})
        if picture := _picture(forms):
            yield Picture(picture)
        elif "text/html" in forms:
            yield from markup.parse(_text(forms["text/html"])).pieces
        elif "text/markdown" in forms:
            yield from markdown.pieces_in(_text(forms["text/markdown"]))
        elif "ename" in output:
            yield Code(code.readable(_text([output["ename"], ": ", output.get("evalue", "")])))
        else:
            yield from code.blocks_in(code.readable(_text(output.get("text") or forms.get("text/plain"))))


def _picture(forms: dict[str, Any]) -> bytes | None:
    return base64.b64decode(_text(forms.get("image/png") or forms.get("image/jpeg"))) or None


def _text(lines: str | list[str] | None) -> str:
    return "".join(lines or "").encode(errors="replace").decode()
