"""Reading one file into entries. A run on one machine and a worker on a cluster both do it this way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from seecite.core.blocks import FileInfo
from seecite.core.errors import UnreadableError, why_unreadable
from seecite.core.paths import is_remote
from seecite.index.embedding.encoders import Encoder
from seecite.index.ingest.batching import EmbeddingBatcher
from seecite.index.ingest.contents import ContentBuilder
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import Content
from seecite.readers.buckets import facts, on_disk
from seecite.readers.isolation import ReaderProcess, reader_process
from seecite.readers.kinds import format_of
from seecite.readers.options import Options

_READERS_VERSION = "2"
_BYTES_A_PAGE = 50_000


@dataclass(frozen=True)
class FileIndexer:
    text_encoder: Encoder
    picture_encoder: Encoder
    options: Options
    timeout: float

    def __call__(self, paths: Sequence[str]) -> list[Content]:
        """The whole content of some files. Nothing is written, so it is safe to run twice."""
        contents: list[Content] = []
        batcher = self.batcher(contents.extend)
        with reader_process() as readers:
            for path in paths:
                try:
                    batcher.finish(self.read(FileRecord.of(path), readers, batcher))
                except (UnreadableError, OSError) as error:
                    batcher.finish(unreadable(path, error))
        batcher.commit()
        return contents

    def batcher(self, keep: Callable[[list[Content]], None]) -> EmbeddingBatcher:
        return EmbeddingBatcher(keep, self.text_encoder, self.picture_encoder)

    def read(
        self,
        record: FileRecord,
        readers: ReaderProcess,
        batcher: EmbeddingBatcher | None,
        on_item: Callable[[int], None] = lambda items: None,
    ) -> Content:
        """With no `batcher`, only the words that the file holds as text are read, and nothing is encoded.

        The record is made beforehand, so that an edit made while the file is being read shows as a change.
        """
        record = replace(record, problem=None, pending=None if batcher else "vectors", read_with=self._signature)
        content, counter = ContentBuilder(record), count(1)
        for read in readers.read(on_disk(record.path), replace(self.options, words_only=not batcher), self.timeout):
            if isinstance(read, FileInfo):
                content.info = read
                continue
            entry = content.add(read[0])
            if batcher:
                batcher.encode(entry, read[1])
            on_item(next(counter))
        return content.finish()

    def could_read_more(self, record: FileRecord) -> bool:
        """Whether an unchanged file is worth reading again: with newer readers, a password or an OCR language."""
        has_more_means = self.options.passwords or record.read_with != self._signature
        return record.lacks_structure or bool(record.omissions and has_more_means)

    @property
    def _signature(self) -> str:
        return " ".join([_READERS_VERSION, *sorted(self.options.ocr_languages)])

    def pages(self, path: str, size: int, readers: ReaderProcess) -> float:
        """A file's share of the work. An object's is guessed, to save fetching it twice."""
        return size / _BYTES_A_PAGE if is_remote(path) else readers.count_pages(Path(path), self.options, self.timeout)


def checked_size(path: str) -> int:
    """What is past a limit is refused here, before any reading."""
    size, known = facts(path)[0] if is_remote(path) else Path(path).stat().st_size, format_of(Path(path))
    assert known
    if size > known.largest:
        raise UnreadableError(f"it is over the limit of {known.largest // 10**6:,} MB for its kind; split it")
    if not size and known.kind not in ("text", "code", "data"):
        raise UnreadableError("it is empty")
    return size


def unreadable(path: str, error: Exception) -> Content:
    return Content(FileRecord(path, problem=why_unreadable(error)))
