"""A search's query and its results."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from PIL.Image import Image

from seecite.core.items import Hit, Item, Span
from seecite.core.passages import passages
from seecite.core.terms import stems


@dataclass(frozen=True)
class Query:
    """What to search for, and in which topics of the KnowledgeMap."""

    words: str = ""
    photo: Image | None = None
    topics: Collection[int] | None = None
    """The topics that it was routed to. Their items get a small boost."""
    hard_filter: bool = False
    """Whether all other items are left out, so long as one of those is found."""


@dataclass(frozen=True)
class RetrievedItem:
    """A hit's whole item, with its passages from best to worst."""

    item: Item
    passages: Sequence[Span]
    score: float = 0.0
    related: Sequence[RetrievedItem] = ()
    """The pictures in a text, or the text that a picture belongs to."""
    similarity: float = 0.0
    """If it was found through the first of those pictures, that picture's cosine with the photo."""
    relevance: float = 1.0
    """How surely it matches the query, from 0 to 1."""

    @property
    def by_photo(self) -> bool:
        return bool(self.similarity and self.related)

    @classmethod
    def whole(cls, item: Item) -> RetrievedItem:
        return cls(item, passages(item.text))

    @property
    def hit(self) -> Hit:
        picture = self.related[0].item.source if self.by_photo else None
        text = self.item[self.passages[0]] if self.passages else ""
        return Hit(self.item.source, text, self.score, picture, self.relevance)

    @cached_property
    def stems(self) -> set[str]:
        return stems(f"{self.item.title} {self.hit.text}")
