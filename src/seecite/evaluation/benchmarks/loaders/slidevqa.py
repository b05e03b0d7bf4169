"""SlideVQA: each question is asked within a deck, which is a folder of pictures."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pydantic import ValidationInfo, field_validator

from seecite.agent.answer import Citation
from seecite.evaluation.benchmarks.corpus import Corpus
from seecite.evaluation.benchmarks.download import Download, available
from seecite.evaluation.benchmarks.metrics import in_digits, joint_scores, squad_words
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Dataset, Place, Question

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


def read(download: Download, corpus: Corpus) -> Dataset:
    rows = list(_Example.from_lines(download.file))
    folder = download.folder(f"../../images/{download.file.stem}", f"images/{download.file.stem}")
    decks = {path.name for path in folder.iterdir() if path.is_dir()}
    questions, missing = [], []
    for row in rows:
        slides = [f"{row.deck_name}/{PurePosixPath(row.image_urls[page - 1]).name}" for page in row.evidence_pages]
        absent = (
            [slide for slide in slides if not (folder / slide).is_file()] if row.deck_name in decks else [row.deck_name]
        )
        if absent:
            missing.append(absent[0])
            continue
        evidence = [Place(file=slide) for slide in dict.fromkeys(slides)]
        questions.append(
            Question(
                id=row.qa_id, question=row.question, answers=[row.answer], document=row.deck_name, evidence=evidence
            )
        )

    def score(question: Question, answer: str, cited: Sequence[Citation]) -> dict[str, float]:
        given, wanted = (_words(text, question.question) for text in (answer, question.answers[0]))
        shown = {Path(citation.source.path) for citation in cited}
        return joint_scores(given, wanted, shown, {folder / place.file for place in question.evidence})

    return Dataset(download.file.parent, available(questions, missing, folder), folder, score)


def _words(text: str, question: str) -> list[str]:
    """Leaves out filler, the unit that the question names, and whatever follows a yes or no."""
    units = re.findall(r"\b(?:how many|which) (\w+)", question)
    words = [_SPELLINGS.get(word, word) for word in squad_words(_FILLER.sub(" ", text.lower())) if word not in units]
    return words[:1] if words[:1] in (["yes"], ["no"]) else in_digits(words or squad_words(text))
