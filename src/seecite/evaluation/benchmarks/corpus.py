"""Writing a benchmark's passages as a folder of Markdown pages."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path, PurePath

from seecite.core.errors import UsageError
from seecite.core.keys import key_of
from seecite.evaluation.journal import make_private_folder, not_ours

_MANIFEST = ".seecite-corpus"

type EmbeddedPicture = tuple[str, Callable[[], bytes]]
"""A file name, which tells it from other pictures and gives its suffix, and a function that gives its content."""


def page_name(path: str) -> str:
    """The name that a page shares with its pictures and its copies in other folders."""
    return PurePath(path).name.partition(".")[0]


class Corpus:
    """A folder of pages. They are named from content alone, since ids and order can give away the evidence."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: dict[str, Callable[[], bytes]] = {}
        """The planned files, each with a function that gives its content."""

    def folder_for(self, question_id: str) -> str:
        return _digest(question_id)

    def add(self, title: str, text: str, pictures: Sequence[EmbeddedPicture] = (), folder: str = "") -> str:
        """Plan a page, and give its path within the corpus."""
        title, text = " ".join(_inert(title).split()), _inert(text).strip()
        name = _slug(title) + _digest(title, text, [original for original, _ in pictures])
        prefix = folder and f"{folder}/"
        blocks = [f"# {title}", text]
        for number, (original, read) in enumerate(pictures, 1):
            file = f"{name}.{number}{PurePath(original).suffix.lower()}"
            self.files[prefix + file] = read
            blocks.append(f"![]({file})")
        self.files[f"{prefix}{name}.md"] = partial(str.encode, "\n\n".join(filter(None, blocks)) + "\n")
        return f"{prefix}{name}.md"

    def write(self, documents: Collection[str | None]) -> None:
        """Write these files and folders, or all if None is among them. A file that is already right is not touched."""
        if not self.files:
            return
        manifest = self._manifest()
        written = set(manifest.read_text("utf-8").splitlines())
        for file in written - self.files.keys():
            if (self.root / file).resolve().is_relative_to(self.root.resolve()):
                (self.root / file).unlink(missing_ok=True)
        manifest.write_text("".join(f"{file}\n" for file in sorted(written & self.files.keys())), "utf-8")
        with manifest.open("a", buffering=1, encoding="utf-8") as listing:
            for file, read in self.files.items():
                if None in documents or file.partition("/")[0] in documents:
                    path, content = self.root / file, read()
                    is_right = path.is_file() and path.read_bytes() == content
                    if file not in written:
                        if path.exists() and not is_right:
                            raise not_ours(path)
                        listing.write(f"{file}\n")
                    if not is_right:
                        make_private_folder(path.parent)
                        path.write_bytes(content)

    def _manifest(self) -> Path:
        """The list of the files that were written here. No other is ever replaced or deleted."""
        make_private_folder(self.root)
        if not (manifest := self.root / _MANIFEST).exists() and any(self.root.iterdir()):
            raise UsageError(f"{self.root} holds files that seecite did not write. Name another folder with --out.")
        manifest.touch()
        return manifest


def _inert(text: str) -> str:
    """Text that can be saved, and that embeds no file from elsewhere on the disk."""
    return re.sub(r"[\0\ud800-\udfff]", "", text).replace("![", "! [")


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "".join(f"{word}-" for word in re.findall("[a-z0-9]+", plain[:60]))


def _digest(*parts: object) -> str:
    return key_of(*parts)[:16]
