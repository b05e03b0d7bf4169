"""InfoSeek: questions about a photo, answered from Wikipedia."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator

from seecite.agent.answer import Citation
from seecite.core.terms import numbers
from seecite.evaluation.answers import range_iou
from seecite.evaluation.benchmarks.articles import Article, add_articles
from seecite.evaluation.benchmarks.corpus import Corpus
from seecite.evaluation.benchmarks.download import PICTURES, Download, available, files_by_stem
from seecite.evaluation.benchmarks.metrics import best, same_words
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Dataset, Place, Question


class _Quantity(Row):
    wikidata: str
    range: Annotated[list[float], Field(min_length=2)]


class _Example(Row):
    data_id: str
    image_id: str
    question: Text
    answer_eval: Annotated[list[str | _Quantity], Field(min_length=1)]
    data_split: str

    @field_validator("answer_eval", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return [value] if isinstance(value, dict) else value


class _Entity(Row):
    data_id: str
    entity_id: str


class _Page(Row):
    wikidata_id: str
    wikipedia_title: str
    wikipedia_content: str | None


def read(download: Download, corpus: Corpus) -> Dataset:
    rows, folder = list(_Example.from_lines(download.file)), download.folder(".")
    labels = download.companion(f"{download.file.stem}_withkb.jsonl")
    base = download.companion("Wiki6M_ver_1_0.jsonl", "Wiki6M_ver_1_0.jsonl.gz")
    entities = {row.data_id: row.entity_id for row in _Entity.from_lines(labels)}
    photos = files_by_stem(folder, PICTURES, {row.image_id for row in rows}, follow_links=True)
    pages = add_articles(corpus, base, _articles, set(entities.values()))
    questions, missing, ranges = [], [], {}
    for row in rows:
        if row.image_id not in photos:
            missing.append(f"{row.image_id}.jpg")
            continue
        if isinstance(quantity := row.answer_eval[0], _Quantity):
            ranges[row.data_id] = min(quantity.range[:2]), max(quantity.range[:2])
        page = pages.get(entities.get(row.data_id, ""))
        questions.append(
            Question(
                id=row.data_id,
                question=row.question,
                answers=[answer if isinstance(answer, str) else answer.wikidata for answer in row.answer_eval],
                image=str(photos[row.image_id]),
                evidence=[Place(file=page)] if page else [],
                tags=["unseen_question" if row.data_split.endswith("unseen_question") else "unseen_entity"],
            )
        )

    def score(question: Question, answer: str, cited: Sequence[Citation]) -> dict[str, float]:
        accepted = ranges.get(question.id)
        return {question.tags[0]: _in_range(answer, *accepted) if accepted else best(same_words, answer, question)}

    return corpus.dataset(download.file, available(questions, missing, folder), score)


def _articles(base: Path) -> Iterator[Article]:
    for page in _Page.from_lines(base):
        yield Article(page.wikidata_id, page.wikipedia_title, page.wikipedia_content or "", [page.wikidata_id])


def _in_range(answer: str, low: float, high: float) -> bool:
    """The answer's first two numbers are a range if they rise. Otherwise the first stands alone."""
    given = [float(number) for number in numbers(answer)[:2]]
    if not given:
        return False
    start, end = given[0], max(given)
    return low <= start <= end <= high or round(range_iou((start, end), (low, high)), 9) >= 0.5
