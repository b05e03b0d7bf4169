"""Benchmarks whose questions each name one PDF or picture: MMLongBench-Doc, ViDoSeek, ChartQA, DocVQA and InfoVQA."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path, PurePath
from typing import Annotated, Literal

from pydantic import AliasChoices, Field, Json

from seecite.agent.answer import Citation
from seecite.evaluation.answers import anls, mmlongbench, relaxed_accuracy
from seecite.evaluation.benchmarks.corpus import Corpus
from seecite.evaluation.benchmarks.download import PICTURES, Download, available, files_by_stem
from seecite.evaluation.benchmarks.metrics import best
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Dataset, Place, Question, Scorer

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


def read_mmlongbench(download: Download, corpus: Corpus) -> Dataset:
    questions = []
    for number, row in enumerate(_LongDocument.from_json(download.file), 1):
        answers = [] if row.answer == "Not answerable" else [row.answer]
        question = _about(row.doc_id, str(number), row.question, answers, row.evidence_pages, [row.doc_type])
        questions.append(question.model_copy(update={"answer_format": row.answer_format}))
    dataset = _dataset(download, questions, download.folder("documents"), [".pdf"], _mmlongbench_scores)
    return replace(dataset, has_unanswerable=True)


def read_vidoseek(download: Download, corpus: Corpus) -> Dataset:
    questions = []
    for row in _Sought.from_json(download.file, "examples"):
        meta = row.meta_info
        pages = [meta.reference_page] if isinstance(meta.reference_page, int) else meta.reference_page
        tags = [meta.source_type, meta.query_type]
        questions.append(_about(meta.file_name, row.uid, row.query, [row.reference_answer], pages, tags))
    dataset = _dataset(download, questions, download.folder("pdf", "vidoseek_pdf_document"), [".pdf"], None)
    # Finding the document is part of this benchmark's task.
    return replace(dataset, questions=[asked.model_copy(update={"document": None}) for asked in dataset.questions])


def read_chartqa(download: Download, corpus: Corpus) -> Dataset:
    rows = enumerate(_Chart.from_json(download.file), 1)
    questions = [_about(row.imgname, str(number), row.query, [row.label]) for number, row in rows]
    return _dataset(download, questions, download.folder("png"), PICTURES, _best("relaxed_accuracy", relaxed_accuracy))


def read_docvqa(download: Download, corpus: Corpus) -> Dataset:
    return _scans(download, anls, "documents", f"{download.file.name.partition('_')[0]}/documents")


def read_infovqa(download: Download, corpus: Corpus) -> Dataset:
    return _scans(download, _anls_in_any_order, "images", "../images")


def _scans(download: Download, metric: Callable[[str, str], float], *usual: str) -> Dataset:
    questions = [_about(row.image, row.id, row.question, row.answers) for row in _Scan.from_json(download.file, "data")]
    return _dataset(download, questions, download.folder(*usual), PICTURES, _best("anls", metric))


def _about(
    file: str,
    question_id: str,
    text: str,
    answers: list[str],
    pages: Sequence[int | None] = (None,),
    tags: Iterable[str | None] = (),
) -> Question:
    evidence = [Place(file=file, page=page) for page in dict.fromkeys(pages) if answers and page != 0]
    return Question(
        id=question_id, question=text, answers=answers, document=file, evidence=evidence, tags=[*filter(None, tags)]
    )


def _dataset(
    download: Download, questions: list[Question], folder: Path, suffixes: Sequence[str], scorer: Scorer | None
) -> Dataset:
    """Point each question at where its file lies in the folder."""
    files, found, missing = files_by_stem(folder, suffixes), [], []
    for question in questions:
        if path := files.get(PurePath(str(question.document)).stem):
            file = path.relative_to(folder).as_posix()
            evidence = [Place(file=file, page=place.page) for place in question.evidence]
            found.append(question.model_copy(update={"document": file, "evidence": evidence}))
        else:
            missing.append(str(question.document))
    return Dataset(download.file.parent, available(found, missing, folder), folder, scorer)


def _best(name: str, metric: Callable[[str, str], float]) -> Scorer:
    return lambda question, answer, cited: {name: best(metric, answer, question)}


def _anls_in_any_order(answer: str, reference: str) -> float:
    spans = reference.split(", ")
    orders = permutations(spans) if len(spans) <= _MOST_REORDERED else [tuple(spans)]
    return max(anls(answer, ", ".join(order)) for order in orders)


def _mmlongbench_scores(question: Question, answer: str, cited: Sequence[Citation]) -> dict[str, float]:
    """Recall is a mean over the answerable questions, and precision over the answered ones."""
    score = best(partial(mmlongbench, answer_format=str(question.answer_format)), answer, question)
    applies = {"accuracy": True, "recall": question.answers, "precision": answer}
    return {name: score for name in applies if applies[name]}
