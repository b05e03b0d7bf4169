"""The tool that fetches a file's items by their places."""

from collections.abc import Callable, Iterable

import numpy as np

from seecite.core.items import Item
from seecite.core.source import Source, clock
from seecite.index.retrieval.scope import Scope

_LONGEST_CLIP = 120


class Read:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def items(self, sources: Iterable[Source]) -> list[Item]:
        """The items that have exactly these sources, in the library's order."""
        return self._scope.items(sorted(self._scope.catalogue.ids[source] for source in sources))

    def containing(self, source: Source) -> Item | None:
        """The page, picture, passage or clip that a citation points into."""
        if source.start is not None and source.end is not None:
            return self.clip(source.path, source.start, source.end)
        return self._first(source.path, lambda own: own.contains(source))

    def page(self, path: str, number: int, member: str | None = None) -> Item | None:
        return self._first(path, lambda source: (source.page, source.member) == (number, member))

    def first_item(self, path: str) -> Item | None:
        return self._first(path, lambda source: True)

    def opening(self, source: Source) -> Item | None:
        """The start of a source's file, which says what the file is. Of a file inside another, it is its first page."""
        return self.page(source.path, 1, source.member) if source.member else self.first_item(source.path)

    def siblings(self, source: Source) -> list[Source]:
        """The places of all the items of a source's file or attachment, in order."""
        ids = self._ids(source.path, lambda own: own.member == source.member)
        return [self._scope.catalogue.sources[item_id] for item_id in ids]

    def beside(self, source: Source, step: int) -> Item | None:
        """The item that comes this many after another in its file or attachment, or before it."""
        own = self.siblings(source)
        at = own.index(source) + step if source in own else -1
        return next(iter(self.items(own[at : at + 1])), None) if at >= 0 else None

    def clip(self, path: str, start: float, end: float) -> Item | None:
        """Any part of a recording as one item, with the words of the spans that it touches."""
        end = min(end, start + _LONGEST_CLIP)
        spans = self._scope.items(self._ids(path, lambda own: (own.start or 0) <= end and start < (own.end or 0)))
        if not spans or not 0 <= end >= start:
            return None
        return Item(
            Source(path, start=max(start, 0), end=min(end, max(span.source.end or 0 for span in spans))),
            "\n".join(span.text for span in spans),
            spans[0].word_boxes,
            word_times=np.concatenate([span.word_times for span in spans if span.word_times is not None]),
        )

    def extent(self, source: Source) -> str:
        """How long a source's file is, in words to follow its label."""
        every = [source, *self.siblings(source)]
        if source.end is not None:
            return f" (the recording lasts {clock(max(own.end or 0 for own in every))})"
        return f" (the file has {max(own.page or 0 for own in every)})" if source.page else ""

    def _first(self, path: str, wanted: Callable[[Source], bool]) -> Item | None:
        return next(iter(self._scope.items(self._ids(path, wanted)[:1])), None)

    def _ids(self, path: str, wanted: Callable[[Source], bool]) -> list[str]:
        catalogue = self._scope.catalogue
        return [item_id for item_id in catalogue.by_file.get(path, []) if wanted(catalogue.sources[item_id])]
