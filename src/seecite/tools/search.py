"""The tool that finds items by words, by a photo or by their titles."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from PIL.Image import Image

from seecite.core.items import Floats
from seecite.core.retrieval import Query, RetrievedItem
from seecite.core.source import Source
from seecite.index.retrieval.scope import Scope
from seecite.index.retrieval.signals import relevance
from seecite.index.retrieval.signals.subjects import Subjects

_SECOND_LOOK = 50
_ANY_NUMBER = 10**6


class Search:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def __call__(self, query: Query, k: int) -> list[RetrievedItem]:
        """The `k` best items, however poorly they match."""
        scope = self._scope
        return list(islice(self._distinct(scope.searcher.ranked(query, scope.catalogue, scope.paths, k)), k))

    def matching(self, query: Query, k: int) -> list[RetrievedItem]:
        """The same, or none if none of them matches the words. A photo always has its nearest pictures."""
        found = self(query, k)
        if query.photo or any(each.relevance >= relevance.LEAST for each in found):
            return found
        # A file that the query only seemed to name can crowd out the real matches.
        return [each for each in self(query, k + _SECOND_LOOK) if each.relevance >= relevance.LEAST][:k]

    def titled(self, text: str) -> set[Source]:
        """The items whose titles the text mentions."""
        scope = self._scope
        sources = (scope.catalogue.sources[item_id] for item_id in scope.catalogue.titled(text))
        return {source for source in sources if scope.includes(source.path) and not scope.hides(source)}

    def named(self, text: str) -> list[str]:
        """The few files that the text plainly names, if it names any."""
        scope = self._scope
        return list(Subjects.of(scope.searcher.store, scope.catalogue).named(text, scope.paths).paths)

    def similarities(self, description: str, pictures: Sequence[Image]) -> Floats:
        """How well each picture fits a description, as a cosine."""
        encoder = self._scope.searcher.picture_encoder
        return np.asarray(encoder.documents(pictures) @ encoder.query(description))

    def closeness(self, query: str, texts: Sequence[str]) -> list[float]:
        """How close each text is to a query in meaning, from 0 to 1."""
        encoder = self._scope.searcher.text_encoder
        cosines = encoder.documents(texts) @ encoder.query(query)
        return [relevance.of_meaning(float(cosine), encoder.name, _ANY_NUMBER) for cosine in cosines]

    def _distinct(self, ranked: Iterable[RetrievedItem]) -> Iterator[RetrievedItem]:
        """Identical copies of a file make one hit."""
        scope, seen = self._scope, set()
        for found in filter(lambda found: scope.admits(found.item.source), ranked):
            source = found.item.source
            if (place := replace(source, path=scope.catalogue.files[source.path].digest)) not in seen:
                seen.add(place)
                yield replace(found, related=[other for other in found.related if scope.admits(other.item.source)])
