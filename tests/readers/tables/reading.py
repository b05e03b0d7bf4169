from seecite.core.blocks import FileInfo, Table
from seecite.index.tables.query import run_query
from seecite.readers.kinds import format_of
from seecite.readers.options import Options
from tests.index.tables.building import stored


def read(path, words_only=True):
    """A file's items, and what is known of it as a whole."""
    results = list(format_of(path).reader.read(path, Options(words_only=words_only)))
    info = next((result for result in results if isinstance(result, FileInfo)), None)
    return [result[0] for result in results if result is not info], info


def cells_in(path):
    """The rows of all its tables, with each part's header."""
    parts = [block for item in read(path)[0] for block in item.blocks if isinstance(block, Table)]
    return [list(row.cells) for part in parts for row in filter(None, [part.header, *part.rows])]


def queried(path, sql):
    return run_query(sql, stored(read(path)[0]))
