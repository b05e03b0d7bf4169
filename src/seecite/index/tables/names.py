"""Names for tables and columns that SQL takes without quotes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import PurePath

from seecite.core.tables import TableInfo

_LONGEST = 60
_DEFAULT_SHEET = re.compile(r"(?i)(sheet|tabelle|feuil|hoja|foglio|blad|planilha|лист) ?\d*")


def table_names(tables: Sequence[TableInfo]) -> list[str]:
    """A name for each, from its file's name and, among several tables of one file, from its sheet, title or page.

    Give a library's tables all together and in a fixed order, so that a name does not depend on what is in scope.
    """
    files = [(table.source.path, table.source.member) for table in tables]
    in_file = Counter(files)
    on_page = Counter((file, table.source.page) for file, table in zip(files, tables, strict=True))
    stems = {file: _slug(PurePath(file[1] or file[0]).stem) for file in in_file}
    alike = Counter(stems.values())
    in_folder = Counter((stem, PurePath(path).parent) for (path, _), stem in stems.items())
    names = []
    for file, table in zip(files, tables, strict=True):
        path, words = PurePath(table.source.path), [stems[file]]
        if alike[stem := stems[file]] > 1:
            if file[1]:
                words.append(path.stem)
            elif in_folder[stem, path.parent] < alike[stem]:
                words.append(path.parent.name)
            else:
                words.append(path.suffix)
        if in_file[file] > 1:
            words.append(_distinction(table, shares_page=on_page[file, table.source.page] > 1))
        names.append(_identifier("_".join(filter(None, map(_slug, words))), "table"))
    # A table with a header has the better claim to a name than the labels and values above it.
    order = sorted(range(len(names)), key=lambda at: not any(column.heading for column in tables[at].columns))
    return [name for _, name in sorted(zip(order, unique(names[at] for at in order), strict=True))]


def column_name(heading: str, position: int) -> str:
    words = heading.replace("%", " percent ").replace("#", " number ")
    return _identifier(_slug(words), "column") if _slug(words) else f"column_{position}"


def unique(names: Iterable[str]) -> list[str]:
    """The same names, with _2, _3 and so on after those that come again."""
    wanted = list(names)
    taken, seen = set(wanted), Counter[str]()
    found = []
    for name in wanted:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            taken.add(name := f"{name}_{seen[name]}")
        found.append(name)
    return found


def _distinction(table: TableInfo, shares_page: bool) -> str:
    source, title = table.source, table.title.partition("\n")[0]
    heading = "" if _DEFAULT_SHEET.fullmatch(source.heading or "") else source.heading
    is_sheet = source.page is not None and source.lines is not None
    if is_sheet:
        return (title if shares_page else "") or heading or title or source.heading or ""
    return title or heading or (f"page {source.page}" if source.page else "")


def _slug(text: str) -> str:
    """In lower case, with underscores between its words. Latin letters lose their accents."""
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text).casefold())
    kept = (letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in plain)
    slug = unicodedata.normalize("NFC", "_".join("".join(kept).split()))
    if len(slug) <= _LONGEST:
        return slug
    # Long headings tend to differ at their ends.
    return f"{slug[: _LONGEST // 3].rsplit('_', 1)[0]}_{slug[-2 * _LONGEST // 3 :].split('_', 1)[-1]}"


def _identifier(slug: str, kind: str) -> str:
    # Unquoted, a heading such as 2024 would be a number, and sum(2024) a wrong answer.
    if slug[:1].isdigit():
        return f"{'year' if kind == 'column' and re.fullmatch(r'(19|20)\d\d', slug) else kind}_{slug}"
    return f"{slug or kind}_" if not slug or slug in _keywords() else slug


@cache
def _keywords() -> frozenset[str]:
    import duckdb  # Slow to import, and most runs meet no table.

    with duckdb.connect(config={"threads": 1}) as connection:
        words = connection.sql("FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')")
        return frozenset(row[0] for row in words.fetchall())
