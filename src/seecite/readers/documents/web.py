"""Saved web pages."""

from pathlib import Path

from bs4.dammit import EncodingDetector

from seecite.core.source import Source
from seecite.readers import text
from seecite.readers.decoding import decode
from seecite.readers.documents.blocks import Flow
from seecite.readers.documents.markup import blocks_in
from seecite.readers.options import Options, Reading

count_pages = text.count_pages


def read(path: Path, options: Options) -> Reading:
    content = path.read_bytes()
    declared = EncodingDetector.find_declared_encoding(content, is_html=True) or "utf-8"
    # An editor that saves a page in another encoding leaves its declaration as it was.
    is_ordinary = declared.startswith(("utf", "iso-8859-1", "windows-1252", "us-ascii")) and declared != "iso-8859-15"
    return Flow(options).items(Source(str(path)), blocks_in(decode(path.read_bytes()) if is_ordinary else content))
