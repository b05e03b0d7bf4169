"""CSV files, with commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from seecite.core.source import Source
from seecite.readers import text
from seecite.readers.decoding import decode
from seecite.readers.documents.blocks import Flow, Table
from seecite.readers.documents.tables import Row
from seecite.readers.options import Options, Reading

count_pages = text.count_pages


def read(path: Path, options: Options) -> Reading:
    csv.field_size_limit(2**31 - 1)
    content = decode(path.read_bytes())
    if declared := re.match(r"sep=(.)(?=\n)", content):  # Excel's way of saying it.
        delimiter, content = declared[1], content[declared.end() :]
    else:
        # csv.Sniffer is misled by a title row and by decimal commas. On a tie, a comma is likeliest to be in the data.
        delimiter = max("\t;|,", key=lambda candidate: _regularity(content, candidate))
    return Flow(options).items(Source(str(path)), [Table(_rows(content, delimiter), numbered=True)])


def _rows(content: str, delimiter: str) -> Iterator[Row]:
    reader, line = csv.reader(io.StringIO(content), delimiter=delimiter), 1
    for cells in reader:
        yield Row(line, cells)
        line = reader.line_num + 1


def _regularity(content: str, delimiter: str) -> int:
    """How many of the first rows it splits into the same number of columns."""
    widths = Counter(len(row.cells) for row in islice(_rows(content[:200_000], delimiter), 50) if len(row.cells) > 1)
    return max(widths.values(), default=0)
