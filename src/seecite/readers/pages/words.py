"""Making an item of a page's words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from seecite.core.blocks import Block
from seecite.core.items import Item
from seecite.core.rendering import item_of
from seecite.core.source import Source
from seecite.readers.pages.geometry import Line, Page
from seecite.readers.pages.layout.document import DocumentLayout

_MOST_NAMED = 10


def page_item(source: Source, lines: Sequence[Line], snapshot: bytes | None = None) -> Item:
    """A lone picture's item, from the lines that `recognise` gives."""
    words = [word for line in lines for word in line]
    page = Page(words, 1, 1, recognised=True)
    return item_from(source, DocumentLayout().figure(page), snapshot=snapshot)


def item_from(source: Source, blocks: Sequence[Block], label: str | None = None, snapshot: bytes | None = None) -> Item:
    return replace(item_of(source, blocks, on_page=True), label=label, snapshot=snapshot)


def omissions(unread: Mapping[int, str]) -> list[str]:
    """One sentence for each cause, from the pages that have print that could not be read."""
    sentences = []
    for cause in dict.fromkeys(unread.values()):
        pages = [str(page) for page, own in unread.items() if own == cause]
        more = f" and {len(pages) - _MOST_NAMED} more" if len(pages) > _MOST_NAMED else ""
        named = f"page {pages[0]} has" if len(pages) == 1 else f"pages {', '.join(pages[:_MOST_NAMED])}{more} have"
        sentences.append(f"{named} {cause}")
    return sentences
