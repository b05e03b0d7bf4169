"""Which reader takes which file. Readers are imported on first use, each with its own libraries."""

import re
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from seecite.readers.options import Options, Reading

_MB = 10**6


class Reader(Protocol):
    def read(self, path: Path, options: Options) -> Reading: ...

    def count_pages(self, path: Path, options: Options) -> float:
        """Roughly how much work the file is, for estimating the time left."""


@dataclass(frozen=True)
class Format:
    kind: str
    module: str
    suffixes: str
    largest: int

    @property
    def reader(self) -> Reader:
        return cast(Reader, import_module(f"seecite.readers.{self.module}"))


_FORMATS = [
    Format("pdf", "pages.pdf", "pdf", 4000 * _MB),
    Format("picture", "picture", "png jpg jpeg jfif webp gif bmp tif tiff heic heif avif", 2000 * _MB),
    Format("text", "text", "md markdown txt text rst", 100 * _MB),
    Format("document", "documents.word", "docx", 2000 * _MB),
    Format("document", "documents.web", "html htm xhtml", 100 * _MB),
    Format("document", "documents.epub", "epub", 2000 * _MB),
    Format("slides", "documents.slides", "pptx", 2000 * _MB),
    Format("sheet", "tables.workbook", "xlsx xlsm xlsb xls ods", 500 * _MB),
    Format("sheet", "tables.delimited", "csv tsv", 200 * _MB),
    Format("video", "media.recording", "mp4 m4v mov mkv webm avi", 200_000 * _MB),
    Format("audio", "media.recording", "mp3 wav m4a flac ogg opus aac", 200_000 * _MB),
    Format("text", "media.subtitles", "srt vtt", 100 * _MB),
]
_BY_SUFFIX = {f".{suffix}": known for known in _FORMATS for suffix in known.suffixes.split()}
KINDS = list(dict.fromkeys(known.kind for known in _FORMATS))
_OLD_OFFICE = {
    ".doc": "DOCX",
    ".odt": "DOCX",
    ".rtf": "DOCX",
    ".ppt": "PPTX",
    ".odp": "PPTX",
}


def format_of(path: Path) -> Format | None:
    return _BY_SUFFIX.get(path.suffix.lower())


def kind_of(path: Path) -> str | None:
    return known.kind if (known := format_of(path)) else None


def has_words(path: str) -> bool:
    """Whether its kind holds text that can be read without OCR or transcription."""
    return kind_of(Path(path)) not in ("picture", "video", "audio")


def has_pixels(path: str) -> bool:
    """Whether its kind can hold scans, speech or pictures."""
    known = format_of(Path(path))
    return known is not None and known.kind != "text" and known.module != "tables.delimited"


def is_recording(path: Path) -> bool:
    return kind_of(path) in ("video", "audio")


def why_unsupported(path: Path) -> str:
    kind = f"{path.suffix} files" if path.suffix else "files without an extension"
    cure = f"; save it as {newer}" if (newer := _OLD_OFFICE.get(path.suffix.lower())) else ""
    return f"seecite does not read {kind}{cure}"


def subtitles_beside(path: Path) -> list[Path]:
    """For talk.mp4: talk.srt, talk.en.vtt and the like. They count as part of the recording."""
    if not is_recording(path):
        return []
    named = re.compile(rf"{re.escape(path.stem)}(\.[a-zA-Z]{{2,3}}([-_]\w+)?)?\.(?i:srt|vtt)")
    beside = (
        path.with_name(name)
        for name in _subtitles_in(path.parent, path.parent.stat().st_mtime_ns)
        if named.fullmatch(name)
    )
    return sorted(
        (other for other in beside if other.is_file() and not other.is_symlink()), key=lambda p: (len(p.name), p)
    )


@lru_cache(maxsize=64)
def _subtitles_in(folder: Path, changed: int) -> list[str]:
    """Listed once for a whole folder of recordings, and again when the folder changes."""
    return [path.name for path in folder.iterdir() if path.suffix.lower() in (".srt", ".vtt")]
