"""Encoding items in batches, and handing on whole files as they finish."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from PIL.Image import Image

from seecite.core.items import Floats, Item, Span
from seecite.index.embedding.encoders import Encoder
from seecite.index.storage.rows import Content, Entry

_PICTURE_BATCH = 8
_PASSAGE_BATCH = 192
_COMMIT_SECONDS = 15
_COMMIT_ITEMS = 4000


class EmbeddingBatcher:
    """Gives entries their vectors. Batches run across files, so many small files are as quick as one large one."""

    def __init__(self, keep: Callable[[list[Content]], None], text_encoder: Encoder, picture_encoder: Encoder) -> None:
        self._keep = keep
        self._text_encoder = text_encoder
        self._picture_encoder = picture_encoder
        self._texts: list[Entry] = []
        self._passages = 0
        self._known: dict[str, Floats] = {}
        self._pictures: list[tuple[list[Entry], Image]] = []
        self._finished: list[Content] = []
        self._items = 0
        self._committed_at = time.monotonic()

    def reuse(self, earlier: Iterable[Entry]) -> None:
        """Passages that are the same as in these entries are not encoded again."""
        for entry in earlier:
            self._known.update(zip(_texts_of(entry), entry.text_vectors, strict=False))

    def encode(self, entry: Entry, picture: Image | None = None) -> Entry:
        """The entry's vectors are filled in by the time that its file is committed."""
        self._texts.append(entry)
        self._passages += max(1, len(entry.passages))
        if picture is not None and self._pictures and self._pictures[-1][1] == picture:
            self._pictures[-1][0].append(entry)  # One shot may have many stretches of speech.
        elif picture is not None:
            if len(self._pictures) >= _PICTURE_BATCH:
                self._encode_pictures()
            self._pictures.append(([entry], picture))
        if self._passages >= _PASSAGE_BATCH:
            self._encode_texts()
        return entry

    def moved(self, entry: Entry, path: str) -> Entry:
        """An entry for the same content under another name. Only what the name went into is encoded again."""
        item = replace(entry.item, source=replace(entry.item.source, path=path))
        entry, before = replace(entry, item=item), entry.item
        return self.encode(entry) if item.title != before.title and (item.embeds or not item.visual) else entry

    def finish(self, content: Content) -> None:
        self._finished.append(content)
        self._items += len(content.entries)
        if self._items >= _COMMIT_ITEMS or time.monotonic() - self._committed_at > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        if self._finished:
            self._encode_pictures()
            self._encode_texts()
            self._keep(list(map(_counted, self._finished)))
        self._finished, self._items, self._known, self._committed_at = [], 0, {}, time.monotonic()

    def _encode_pictures(self) -> None:
        if self._pictures:
            vectors = self._picture_encoder.documents([picture for _, picture in self._pictures])
            for (entries, _), vector in zip(self._pictures, vectors, strict=True):
                for entry in entries:
                    entry.picture_vector = vector
        self._pictures = []

    def _encode_texts(self) -> None:
        wanted = [_texts_of(entry) for entry in self._texts]
        new = list(dict.fromkeys(text for texts in wanted for text in texts if text not in self._known))
        self._known.update(zip(new, self._text_encoder.documents(new) if new else [], strict=True))
        for entry, texts in zip(self._texts, wanted, strict=True):
            entry.text_vectors = [self._known[text] for text in texts]
            if entry.item.embeds:
                entry.caption_vector = self._picture_encoder.query(entry.item.title)
        self._texts, self._passages = [], 0


def _counted(content: Content) -> Content:
    pictures = sum(entry.picture_vector is not None for entry in content.entries)
    return replace(content, record=replace(content.record, items=len(content.entries), pictures=pictures))


def _texts_of(entry: Entry) -> list[str]:
    return [_in_context(entry.item, span) for span in entry.passages]


def _in_context(item: Item, span: Span) -> str:
    """A passage of flowing text with its heading, since it seldom repeats what it is about."""
    if item.visual or item.word_times is not None or item.title in item[span]:
        return item[span]
    return f"{item.title}\n{item[span]}"
