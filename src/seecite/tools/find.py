"""The tool that finds every place that holds a text."""

import re
from collections.abc import Iterator, Sequence
from itertools import batched

from seecite.core.blocks import Table
from seecite.core.errors import UsageError
from seecite.core.folding import FoldedText, folded
from seecite.core.items import Hit, Item, Span
from seecite.index.retrieval import exact
from seecite.index.retrieval.scope import Scope
from seecite.index.storage.rows import item_id

LONGEST_TEXT = 1000
_CONTEXT = 100
_ITEMS_A_FETCH = 1000


class Find:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __call__(self, text: str) -> Iterator[Hit]:
        """A hit for each match, in file order. Case, accents and line breaks are ignored."""
        if not folded(text).strip() or len(text) > LONGEST_TEXT:
            raise UsageError(f"Give some text to find, of up to {LONGEST_TEXT:,} characters.")
        return self._hits(text)

    def _hits(self, text: str) -> Iterator[Hit]:
        scope, pattern = self._scope, exact.pattern_for(text)
        store, seen_headers = scope.searcher.store, set[object]()
        candidates = exact.candidates(text, store, scope.catalogue, scope.ordered_paths)
        current = ([item_id(path, n) for n in numbers] for path, numbers in candidates if scope.is_current(path))
        for runs in batched(current, _ITEMS_A_FETCH, strict=False):
            items = store.items({own for run in runs for own in run}, with_snapshots=False)
            for run in runs:
                if all(own in items and scope.admits(items[own].source) for own in run):
                    yield from _matches(pattern, [items[own] for own in run], seen_headers)


def _matches(pattern: re.Pattern[str], run: Sequence[Item], seen_headers: set[object]) -> Iterator[Hit]:
    """The matches that start in the first of some neighbouring items."""
    item, text = run[0], "\n".join(each.text for each in run)
    searched = FoldedText(text)
    for match in pattern.finditer(searched.text):
        start, end = searched.original(*match.span())
        if start >= len(item.text):
            return
        if header := _header_at(item, start):
            if header in seen_headers:
                continue
            seen_headers.add(header)
        yield Hit(item.locate(Span(start, min(end, len(item.text)))), _with_context(text, start, end), 1.0)


def _header_at(item: Item, offset: int) -> object:
    """Names a place in a table's title or header, which each part of the table repeats though the file does not."""
    for table in item.blocks:
        if isinstance(table, Table) and table.rows:
            body = table.rows[0].start
            top = (table.header.start if table.header else body) - (len(table.title) + 1 if table.title else 0)
            if top <= offset < body:
                page = item.source.page if item.visual else None
                return item.source.path, item.source.member, page, table.number, offset - top
    return None


def _with_context(text: str, start: int, end: int) -> str:
    """The match, and the whole words around it."""
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    before = re.sub(r"^\S{0,30}\s", "", before) if start > _CONTEXT else before
    after = re.sub(r"\s\S{0,30}$", "", after) if end + _CONTEXT < len(text) else after
    return before + text[start:end] + after
