"""What the tests of document readers share."""

import io
import zipfile

from seecite.core.blocks import FileInfo, Table
from seecite.core.source import Span
from seecite.readers.kinds import format_of
from seecite.readers.options import Options
from tests.files import lettered


def reading(path, content=None, **options):
    """A file's items and what is known of it. Only words are read, unless the options say otherwise."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    read = list(format_of(path).reader.read(path, Options(**{"words_only": True} | options)))
    (info,) = [each for each in read if isinstance(each, FileInfo)] or [FileInfo()]
    return [each[0] for each in read if isinstance(each, tuple)], info


def text_in(path, content=None):
    return "\n".join(item.text for item in reading(path, content)[0])


def tables_of(items):
    return [block for item in items for block in item.blocks if isinstance(block, Table)]


def place_of(phrase, items):
    (item,) = [item for item in items if phrase in item.text]
    start = item.text.index(phrase)
    return item.locate(Span(start, start + len(phrase)))


def png(text):
    buffer = io.BytesIO()
    lettered(text).save(buffer, "PNG")
    buffer.seek(0)
    return buffer


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
