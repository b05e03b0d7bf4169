"""Which reader takes which file. Readers are imported on first use, each with its own libraries."""

import re
from dataclasses import dataclass
from fnmatch import translate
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


_PROGRAMS = (
    "py pyi js jsx mjs cjs ts tsx vue svelte css scss java kt scala groovy gradle c h cc cpp hpp cs go rs swift m dart "
    "rb php pl lua r jl hs ex erl clj f90 vb bas sas sql proto graphql tf cmake sh bash zsh ps1 bat"
)
_FORMATS = [
    Format("pdf", "containers.pdf", "pdf", 4000 * _MB),
    Format("picture", "picture", "png jpg jpeg jfif webp gif bmp tif tiff heic heif avif", 2000 * _MB),
    Format("text", "text.markdown", "md markdown mdx", 100 * _MB),
    Format("text", "text.plain", "txt text rst adoc org tex", 100 * _MB),
    Format("code", "text.code", _PROGRAMS, 20 * _MB),
    Format("data", "text.code", "log json yaml yml toml ini cfg conf properties ics vcf", 100 * _MB),
    Format("data", "text.records", "jsonl ndjson", 100 * _MB),
    Format("data", "text.elements", "xml", 100 * _MB),
    Format("document", "text.notebook", "ipynb", 200 * _MB),
    Format("document", "office.word", "docx docm dotx odt doc rtf", 2000 * _MB),
    Format("document", "documents.web", "html htm xhtml", 100 * _MB),
    Format("document", "documents.epub", "epub", 2000 * _MB),
    Format("slides", "office.slides", "pptx pptm ppsx odp ppt pps", 2000 * _MB),
    Format("mail", "containers.mail", "eml", 200 * _MB),
    Format("mail", "containers.outlook", "msg", 200 * _MB),
    Format("mail", "containers.mbox", "mbox", 4000 * _MB),
    Format("archive", "containers.zip", "zip", 4000 * _MB),
    Format("sheet", "tables.workbook", "xlsx xlsm xlsb xls ods", 500 * _MB),
    Format("sheet", "tables.delimited", "csv tsv", 200 * _MB),
    Format("video", "media.recording", "mp4 m4v mov mkv webm avi", 200_000 * _MB),
    Format("audio", "media.recording", "mp3 wav m4a flac ogg opus aac", 200_000 * _MB),
    Format("text", "media.subtitles", "srt vtt", 100 * _MB),
]
_BY_SUFFIX = {f".{suffix}": known for known in _FORMATS for suffix in known.suffixes.split()}
KINDS = list(dict.fromkeys(known.kind for known in _FORMATS))
RECORDING_SUFFIXES = tuple(suffix for suffix, known in _BY_SUFFIX.items() if known.kind in ("video", "audio"))
_BARE_NAMES = {"readme": ".txt", "license": ".txt", "changelog": ".txt", "makefile": ".sh", "dockerfile": ".sh"}
_CLUTTER = ["~$*", "*~", "#*#", ".*", "Thumbs.db", "desktop.ini", "__MACOSX", "$RECYCLE.BIN"]
_INSTALLED = ["node_modules", "bower_components", "__pycache__", "site-packages", "*.egg-info", "*.dist-info"]
_IS_CLUTTER = re.compile("|".join(map(translate, [*_CLUTTER, *_INSTALLED])))
_WITHHELD = {
    "it may hold keys or passwords": re.compile(
        r"((.*[._-])?(credentials?|secrets?|passwords?|service[_-]?account(key)?|keyfile)([._-].*)?"
        r"|auth|tokens?|keys?|cookies|logins|kubeconfig)\.(json|ya?ml|toml|ini|cfg|conf|properties|xml)"
    ),
    "it is a lock file": re.compile(r".*[.-](lock|shrinkwrap)\.(json|ya?ml|toml)|pylock\..*"),
    "it is minified or generated code": re.compile(r".*[.-](min|bundle|chunk)\.([cm]?js|css)"),
}


def format_of(path: Path) -> Format | None:
    return None if _why_withheld(path) else _BY_SUFFIX.get(suffix_of(path))


def suffix_of(path: Path) -> str:
    """The suffix that says its format, also for "README" or a rotated log such as "app.log.1"."""
    name = path.name.lower()
    return ".log" if re.search(r"\.log\.[\d._-]+$", name) else _BARE_NAMES.get(name, path.suffix.lower())


def _why_withheld(path: Path) -> str | None:
    """Only settings, data and code are judged by their names."""
    if (known := _BY_SUFFIX.get(path.suffix.lower())) is None or known.kind not in ("code", "data"):
        return None
    return next((reason for reason, names in _WITHHELD.items() if names.fullmatch(path.name.lower())), None)


def is_clutter(name: str) -> bool:
    """Hidden files and folders, what editors and file managers leave lying about, and installed packages."""
    return bool(_IS_CLUTTER.match(name))


def kind_of(path: Path) -> str | None:
    return known.kind if (known := format_of(path)) else None


def has_words(path: str) -> bool:
    """Whether its kind holds text that can be read without OCR or transcription."""
    return kind_of(Path(path)) not in ("picture", "video", "audio")


def has_pixels(path: str) -> bool:
    """Whether its kind can hold scans, speech or pictures."""
    known = format_of(Path(path))
    return known is not None and known.kind not in ("text", "code", "data") and known.module != "tables.delimited"


def is_recording(path: Path) -> bool:
    return kind_of(path) in ("video", "audio")


def is_subtitles(path: Path) -> bool:
    return path.suffix.lower() in (".srt", ".vtt")


def why_unsupported(path: Path) -> str:
    if reason := _why_withheld(path):
        return reason
    kind = f"{path.suffix} files" if path.suffix else "files without an extension"
    return f"seecite does not read {kind}"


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
    return [path.name for path in folder.iterdir() if is_subtitles(path)]
