"""Benchmarks whose questions each name one PDF or picture: MMLongBench-Doc, ViDoSeek, ChartQA, DocVQA and InfoVQA."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import permutations
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import AliasChoices, Field, Json

from seecite.evaluation.answers import anls, mmlongbench, relaxed_accuracy
from seecite.evaluation.benchmarks.benchmark import PICTURES, Benchmark, files_by_stem
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Attempt, Place, Scorer

_MOST_REORDERED = 6


class _LongDocument(Row):
    doc_id: str
    question: Text
    answer: str
    answer_format: Literal["Int", "Float", "Str", "List", "None"]
    evidence_pages: Json[list[int]] | list[int]
    doc_type: str | None = None


class _Reference(Row):
    file_name: str
    reference_page: list[int] | int
    source_type: str | None = None
    query_type: str | None = None


class _Sought(Row):
    uid: str
    query: Text
    reference_answer: Text
    meta_info: _Reference


class _Chart(Row):
    imgname: str
    query: Text
    label: str


class _Scan(Row):
    id: str = Field(alias="questionId")
    question: Text
    image: str = Field(validation_alias=AliasChoices("image", "image_local_name"))
    answers: Annotated[list[str], Field(min_length=1)]


def read_mmlongbench(benchmark: Benchmark) -> None:
    benchmark.has_unanswerable = True
    rows = list(_LongDocument.from_json(benchmark.file))
    locate = _locator(benchmark, [".pdf"], "documents")
    for number, row in enumerate(rows, 1):
        if file := locate(row.doc_id):
            answers = [] if row.answer == "Not answerable" else [row.answer]
            evidence = _pages(file, row.evidence_pages) if answers else []
            more = {"document": file, "answer_format": row.answer_format, "tags": [*filter(None, [row.doc_type])]}
            benchmark.add(str(number), row.question, answers, evidence, _mmlongbench_scores, **more)


def read_vidoseek(benchmark: Benchmark) -> None:
    """Its questions name no document to ask within, since finding that is part of the task."""
    rows = list(_Sought.from_json(benchmark.file, "examples"))
    locate = _locator(benchmark, [".pdf"], "pdf", "vidoseek_pdf_document")
    for row in rows:
        if file := locate((meta := row.meta_info).file_name):
            pages = [meta.reference_page] if isinstance(meta.reference_page, int) else meta.reference_page
            tags = [tag for tag in (meta.source_type, meta.query_type) if tag]
            benchmark.add(row.uid, row.query, [row.reference_answer], _pages(file, pages), None, tags=tags)


def read_chartqa(benchmark: Benchmark) -> None:
    rows = list(_Chart.from_json(benchmark.file))
    locate, score = _locator(benchmark, PICTURES, "png"), _best("relaxed_accuracy", relaxed_accuracy)
    for number, row in enumerate(rows, 1):
        if file := locate(row.imgname):
            benchmark.add(str(number), row.query, [row.label], [file], score, document=file)


def read_docvqa(benchmark: Benchmark) -> None:
    _read_scans(benchmark, anls, "documents", f"{benchmark.file.name.partition('_')[0]}/documents")


def read_infovqa(benchmark: Benchmark) -> None:
    _read_scans(benchmark, _anls_in_any_order, "images", "../images")


def _read_scans(benchmark: Benchmark, metric: Callable[[str, str], float], *usual: str) -> None:
    rows = list(_Scan.from_json(benchmark.file, "data"))
    locate = _locator(benchmark, PICTURES, *usual)
    for row in rows:
        if file := locate(row.image):
            benchmark.add(row.id, row.question, row.answers, [file], _best("anls", metric), document=file)


def _locator(benchmark: Benchmark, suffixes: Sequence[str], *usual: str) -> Callable[[str], str | None]:
    """A function from a file's name to where it lies in the media folder. It notes each one that is missing."""
    files = files_by_stem(folder := benchmark.find_media(*usual), suffixes)

    def locate(name: str) -> str | None:
        if path := files.get(PurePath(name).stem):
            return path.relative_to(folder).as_posix()
        benchmark.missing.append(name)
        return None

    return locate


def _pages(file: str, numbers: Iterable[int]) -> list[Place]:
    return [Place(file=file, page=page) for page in numbers if page]


def _best(name: str, metric: Callable[[str, str], float]) -> Scorer:
    return lambda attempt: {name: attempt.best(metric)}


def _anls_in_any_order(answer: str, reference: str) -> float:
    spans = reference.split(", ")
    orders = permutations(spans) if len(spans) <= _MOST_REORDERED else [tuple(spans)]
    return max(anls(answer, ", ".join(order)) for order in orders)


def _mmlongbench_scores(attempt: Attempt) -> dict[str, float]:
    """Recall is a mean over the answerable questions, and precision over the answered ones."""
    score = attempt.best(partial(mmlongbench, answer_format=str(attempt.question.answer_format)))
    applies = {"accuracy": True, "recall": attempt.question.answers, "precision": attempt.answer}
    return {name: score for name in applies if applies[name]}
