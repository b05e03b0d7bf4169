"""PDFs: their pages, and then the files that are attached to them or that make up a portfolio."""

from pathlib import Path

from pypdfium2 import PdfiumError

from seecite.core.blocks import FileInfo
from seecite.core.errors import why_unreadable
from seecite.readers.containers import members
from seecite.readers.containers.members import Contents, Member
from seecite.readers.options import Options
from seecite.readers.pages import pdf

read = members.read
count_pages = pdf.count_pages


def contents(path: Path, options: Options) -> Contents:
    yield from pdf.read(path, options)
    try:
        for name, content in pdf.attachments(path, options):
            # Distiller attaches its own settings to many a PDF.
            if not name.endswith(".joboptions"):
                yield Member.holding(name, content)
    except PdfiumError as error:
        yield FileInfo(omissions=[f"its attachments: {why_unreadable(error)}"])
