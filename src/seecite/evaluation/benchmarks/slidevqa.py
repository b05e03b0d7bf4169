"""SlideVQA: each question is asked within a deck, which is a folder of pictures."""

import re
from functools import partial
from pathlib import Path, PurePosixPath

from pydantic import ValidationInfo, field_validator

from seecite.evaluation.answers import in_digits, joint_scores, squad_words
from seecite.evaluation.benchmarks.benchmark import Benchmark
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Attempt

_FILLER = re.compile(r"\b(?:(?:this|it) is|and|percent|because(?: of)?|due to)\b")
_SPELLINGS = {"organisation": "organization", "hours": "hrs"}


class _Example(Row):
    qa_id: str
    deck_name: str
    question: Text
    answer: Text
    image_urls: list[str]
    evidence_pages: list[int]

    @field_validator("evidence_pages")
    @classmethod
    def _in_the_deck(cls, pages: list[int], info: ValidationInfo) -> list[int]:
        if not all(1 <= page <= len(info.data.get("image_urls", [])) for page in pages):
            raise ValueError("each page must be one of image_urls, counted from 1")
        return pages


def read(benchmark: Benchmark) -> None:
    rows = list(_Example.from_lines(benchmark.file))
    folder = benchmark.find_media(f"../../images/{benchmark.file.stem}", f"images/{benchmark.file.stem}")
    decks = {path.name for path in folder.iterdir() if path.is_dir()}
    for row in rows:
        slides = [f"{row.deck_name}/{PurePosixPath(row.image_urls[page - 1]).name}" for page in row.evidence_pages]
        if row.deck_name not in decks:
            benchmark.missing.append(row.deck_name)
        elif absent := [slide for slide in slides if not (folder / slide).is_file()]:
            benchmark.missing.append(absent[0])
        else:
            score = partial(_score, {folder / slide for slide in slides})
            benchmark.add(row.qa_id, row.question, [row.answer], slides, score, document=row.deck_name)


def _score(slides: set[Path], attempt: Attempt) -> dict[str, float]:
    given, wanted = (_words(text, attempt.question.question) for text in (attempt.answer, attempt.question.answers[0]))
    return joint_scores(given, wanted, {Path(citation.source.path) for citation in attempt.cited}, slides)


def _words(text: str, question: str) -> list[str]:
    """Leaves out filler, the unit that the question names, and whatever follows a yes or no."""
    units = re.findall(r"\b(?:how many|which) (\w+)", question)
    words = [_SPELLINGS.get(word, word) for word in squad_words(_FILLER.sub(" ", text.lower())) if word not in units]
    return words[:1] if words[:1] in (["yes"], ["no"]) else in_digits(words or squad_words(text))
