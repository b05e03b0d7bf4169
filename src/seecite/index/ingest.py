"""Encoding items in batches, and committing whole files as they finish."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from PIL.Image import Image

from seecite.core.items import Floats, Item, Span
from seecite.core.passages import ITEM_WORDS, passages
from seecite.index.encoders import Encoder
from seecite.index.files import FileRecord
from seecite.index.rows import Entry
from seecite.index.store import Store

_PICTURE_BATCH = 8
_PASSAGE_BATCH = 192
_COMMIT_SECONDS = 15


class Ingest:
    """Batches run across files, so a folder of small files is as quick as one large file."""

    def __init__(self, store: Store, text_encoder: Encoder, picture_encoder: Encoder) -> None:
        self._store = store
        self._text_encoder = text_encoder
        self._picture_encoder = picture_encoder
        self._texts: list[Entry] = []
        self._pictures: list[tuple[list[Entry], Image]] = []
        self._finished: list[tuple[FileRecord, Sequence[Entry]]] = []
        self._committed_at = time.monotonic()

    def encode(self, item: Item, picture: Image | None) -> Entry:
        """An entry whose vectors are filled in by the time that its file is committed."""
        # An item of flowing text was cut to be one passage already, with room for a table's header.
        entry = Entry(item, passages(item.text) if item.visual else passages(item.text, 3 * ITEM_WORDS // 2))
        self._texts.append(entry)
        if picture is not None and self._pictures and self._pictures[-1][1] == picture:
            self._pictures[-1][0].append(entry)  # One shot may have many stretches of speech.
        elif picture is not None:
            if len(self._pictures) >= _PICTURE_BATCH:
                self._encode_pictures()
            self._pictures.append(([entry], picture))
        if len(self._texts) >= _PASSAGE_BATCH or sum(len(each.passages) for each in self._texts) >= _PASSAGE_BATCH:
            self._encode_texts()
        return entry

    def moved(self, entry: Entry, path: str) -> Entry:
        """An entry for the same content under another name. Only what the name went into is encoded again."""
        item = replace(entry.item, source=replace(entry.item.source, path=path))
        entry, before = replace(entry, item=item), entry.item
        if item.title != before.title and (item.embeds or not item.visual):
            self._texts.append(entry)
        return entry

    def finish(self, record: FileRecord, entries: Sequence[Entry]) -> None:
        self._finished.append((record, entries))
        if time.monotonic() - self._committed_at > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        if self._finished:
            self._encode_pictures()
            self._encode_texts()
            self._store.replace(self._finished)
        self._finished, self._committed_at = [], time.monotonic()

    def _encode_pictures(self) -> None:
        if self._pictures:
            vectors = self._picture_encoder.documents([picture for _, picture in self._pictures])
            for (entries, _), vector in zip(self._pictures, vectors, strict=True):
                for entry in entries:
                    entry.picture_vector = vector
        self._pictures = []

    def _encode_texts(self) -> None:
        texts = [_in_context(entry.item, span) for entry in self._texts for span in entry.passages]
        vectors: Iterator[Floats] = iter(self._text_encoder.documents(texts) if texts else [])
        for entry in self._texts:
            entry.text_vectors = [next(vectors) for _ in entry.passages]
            if entry.item.embeds:
                entry.caption_vector = self._picture_encoder.query(entry.item.title)
        self._texts = []


def _in_context(item: Item, span: Span) -> str:
    """A passage of flowing text with its heading, since it seldom repeats what it is about."""
    if item.visual or item.word_times is not None or item.title in item[span]:
        return item[span]
    return f"{item.title}\n{item[span]}"
