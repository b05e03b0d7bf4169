"""Encoding items in batches, and committing whole files as they finish."""

import time
from collections.abc import Sequence
from pathlib import PurePath

from PIL.Image import Image

from seecite.core.items import Item, Span
from seecite.core.passages import passages
from seecite.index.encoders import Encoder
from seecite.index.files import FileRecord
from seecite.index.store import Entry, Store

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
        self._pictures: list[tuple[Entry, Image]] = []
        self._finished: list[tuple[FileRecord, Sequence[Entry]]] = []
        self._committed_at = time.monotonic()

    def encode(self, item: Item, picture: Image | None) -> Entry:
        """An entry whose vectors are filled in by the time that its file is committed."""
        entry = Entry(item, passages(item.text) if item.visual else [Span(0, len(item.text))])
        self._texts.append(entry)
        if picture is not None:
            self._pictures.append((entry, picture))
        if len(self._pictures) >= _PICTURE_BATCH:
            self._encode_pictures()
        if sum(len(waiting.passages) for waiting in self._texts) >= _PASSAGE_BATCH:
            self._encode_texts()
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
            for (entry, _), vector in zip(self._pictures, vectors, strict=True):
                entry.picture_vector = vector
        self._pictures = []

    def _encode_texts(self) -> None:
        texts = [_in_context(entry.item, span) for entry in self._texts for span in entry.passages]
        vectors = iter(self._text_encoder.documents(texts) if texts else [])
        for entry in self._texts:
            entry.text_vectors = [next(vectors) for _ in entry.passages]
        self._texts = []


def _in_context(item: Item, span: Span) -> str:
    """A passage of a text file with its heading, since it seldom repeats what it is about."""
    if item.visual:
        return item[span]
    title = item.source.heading or PurePath(item.source.path).stem
    return item[span] if title in item[span] else f"{title}\n{item[span]}"
