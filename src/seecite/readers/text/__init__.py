"""Files that are text: prose, Markdown, source code, data and notebooks."""

from pathlib import Path

from seecite.readers.options import Options


def count_pages(path: Path, options: Options) -> float:
    return path.stat().st_size / 6000
