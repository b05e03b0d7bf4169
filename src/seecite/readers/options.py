"""What every reader is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PIL.Image import Image

from seecite.core.blocks import FileInfo
from seecite.core.items import Item

DEFAULT_SPEECH_MODEL = "openai/whisper-base"

Reading = Iterator[tuple[Item, Image | None] | FileInfo]
"""A file's items in order, each with its picture if it has one, and at most once what is known of the whole file."""


@dataclass(frozen=True)
class Options:
    passwords: Sequence[str] = ()
    speech_model: str = DEFAULT_SPEECH_MODEL
    device: str | None = None
    words_only: bool = False
    """Whether to leave out all that is slow: drawing, OCR and pictures."""
    ocr_languages: Sequence[str] = ()
    """Codes of languages, such as "ru", whose scripts OCR should read besides Latin, Chinese and Japanese."""
