"""What every benchmark's reader works with: the downloaded files, and the dataset that it builds from them."""

import logging
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from seecite.core.errors import MissingPathError, UsageError
from seecite.evaluation.benchmarks.corpus import Corpus, page_name
from seecite.evaluation.dataset import Dataset, Place, Question, Scorer

log = logging.getLogger(__name__)

PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".gif")
VIDEOS = (".mp4", ".mkv", ".webm", ".mov")


class Benchmark:
    """A benchmark as it is being read. A reader adds each question, or names a file that the question lacks."""

    def __init__(self, file: Path, media: Path | None, corpus: Corpus) -> None:
        self.file, self._media, self.corpus = file, media, corpus
        self.has_unanswerable = False
        self.missing: list[str] = []
        self._questions: dict[str, Question] = {}
        self._scorers: dict[str, Scorer] = {}

    def find_media(self, *usual: str) -> Path:
        """The media folder: the one named, or else the first of its usual places beside the question file."""
        places = [self._media] if self._media else [(self.file.parent / name).resolve() for name in usual]
        self._media = next(filter(Path.is_dir, places), None)
        if self._media is None:
            raise MissingPathError(
                f"{places[0]} is not a folder. Name the folder of the benchmark's files with --media."
            )
        return self._media

    def companion(self, *names: str) -> Path:
        """A file in the media folder or beside the question file, by any of its names."""
        folders = [self.find_media("."), self.file.parent]
        for path in (folder / name for folder in folders for name in names):
            if path.is_file():
                return path
        raise MissingPathError(f"{names[0]} is not in {folders[0]}. Put it there, or name its folder with --media.")

    def add(
        self,
        key: str,
        question: str,
        answers: list[str],
        evidence: Iterable[Place | str],
        score: Scorer | None,
        **more: Any,
    ) -> None:
        """Add a question. Its evidence is places or whole files, and `more` is its other fields."""
        if key in self._questions:
            raise UsageError(f"{self.file}: the id {key!r} is used twice. Make it unique.")
        places = [Place(file=place) if isinstance(place, str) else place for place in dict.fromkeys(evidence)]
        self._questions[key] = Question(id=key, question=question, answers=answers, evidence=places, **more)
        if score:
            self._scorers[key] = score

    def dataset(self) -> Dataset:
        """The questions, over the pages that were added to the corpus or, without any, over the media folder."""
        questions, missing = list(self._questions.values()), self.missing
        if missing:
            lack = f"{self._media} lacks the questions' files, such as {missing[0]!r}."
            if not questions:
                raise MissingPathError(f"{lack} Name their folder with --media.")
            log.warning("Leaving out %d of %d questions: %s", len(missing), len(missing) + len(questions), lack)
        if not questions:
            raise UsageError(f"{self.file} holds no questions. Name the benchmark's question file.")
        folder, identity = (self.corpus.root, page_name) if self.corpus.files else (self._media, str)
        return Dataset(self.file.parent, questions, folder, self._scorers, self.has_unanswerable, identity)


def files_by_stem(
    folder: Path, suffixes: Collection[str], stems: Collection[str] | None = None, follow_links: bool = False
) -> dict[str, Path]:
    """Files at any depth, since archives unpack in many ways. A name in a question file is never used as a path."""
    found: dict[str, Path] = {}
    visited: set[Path] = set()
    for parent, subfolders, names in os.walk(folder, followlinks=follow_links):
        visited.add(Path(parent).resolve())
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and Path(parent, n).resolve() not in visited)
        for name in sorted(names):
            stem, dot, suffix = name.rpartition(".")
            if dot + suffix.lower() in suffixes and (stems is None or stem in stems):
                found.setdefault(stem, Path(parent, name))
    return found
