"""Writing a benchmark's passages as a folder of Markdown pages."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from seecite.core.errors import UsageError
from seecite.evaluation.dataset import Dataset, Question, Scorer
from seecite.evaluation.journal import key_of

_MARKER = ".seecite-corpus"
_WRITTEN = re.compile(r"[a-z0-9-]*[0-9a-f]{16}(\.md|\.\d+\.\w+)")


@dataclass(frozen=True)
class EmbeddedPicture:
    name: str
    """Tells it from other pictures, and gives its suffix."""
    read: Callable[[], bytes]

    @classmethod
    def at(cls, path: Path) -> EmbeddedPicture:
        return cls(path.name, path.read_bytes)


def page_name(path: str) -> str:
    """What a page, its pictures and its copies in other folders have in common."""
    return PurePath(path).name.partition(".")[0]


class Corpus:
    """Names come from content alone, because a benchmark's ids and order can give away which page is the evidence."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._files: dict[str, Callable[[], bytes]] = {}

    def folder_for(self, question_id: str) -> str:
        return _digest(question_id)

    def add(self, title: str, text: str, pictures: Sequence[EmbeddedPicture] = (), folder: str = "") -> str:
        """Plan a page, and give its path within the corpus."""
        title, text = " ".join(_inert(title).split()), _inert(text).strip()
        name = _slug(title) + _digest(title, text, [picture.name for picture in pictures])
        prefix = folder and f"{folder}/"
        blocks = [f"# {title}", text]
        for number, picture in enumerate(pictures, 1):
            file = f"{name}.{number}{PurePath(picture.name).suffix.lower()}"
            self._files[prefix + file] = picture.read
            blocks.append(f"![]({file})")
        self._files[f"{prefix}{name}.md"] = partial(str.encode, "\n\n".join(filter(None, blocks)) + "\n")
        return f"{prefix}{name}.md"

    def dataset(self, file: Path, questions: list[Question], scorer: Scorer, has_unanswerable: bool = False) -> Dataset:
        return Dataset(file.parent, questions, self.root, scorer, has_unanswerable, page_name)

    def write(self, documents: Collection[str | None]) -> None:
        """Write these files and folders, or all if None is among them. A file that is already right is not touched."""
        if not self._files:
            return
        self._claim()
        for path in list(self.root.rglob("*")):
            if _WRITTEN.fullmatch(path.name) and path.relative_to(self.root).as_posix() not in self._files:
                path.unlink()
        for file, read in self._files.items():
            if None in documents or file.partition("/")[0] in documents:
                path, content = self.root / file, read()
                if not path.is_file() or path.read_bytes() != content:
                    path.parent.mkdir(exist_ok=True)
                    path.write_bytes(content)

    def _claim(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        if not (self.root / _MARKER).exists() and any(self.root.iterdir()):
            raise UsageError(f"{self.root} holds files that seecite did not write. Name another folder with --out.")
        (self.root / _MARKER).touch()


def _inert(text: str) -> str:
    """Text that can be saved, and that embeds no file from elsewhere on the disk."""
    return re.sub(r"[\0\ud800-\udfff]", "", text).replace("![", "! [")


def _slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "".join(f"{word}-" for word in re.findall("[a-z0-9]+", plain[:60]))


def _digest(*parts: object) -> str:
    return key_of(*parts)[:16]
