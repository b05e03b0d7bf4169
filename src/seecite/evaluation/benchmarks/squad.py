"""SQuAD 1.1 and 2.0: each question is asked within its paragraph."""

from seecite.evaluation.answers import Overlap, same_words, squad_words
from seecite.evaluation.benchmarks.benchmark import Benchmark
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Attempt


class _Answer(Row):
    text: str


class _Asked(Row):
    id: str
    question: Text
    answers: list[_Answer]
    is_impossible: bool = False


class _Paragraph(Row):
    context: str
    qas: list[_Asked]


class _Article(Row):
    title: str
    paragraphs: list[_Paragraph]


def read(benchmark: Benchmark) -> None:
    benchmark.has_unanswerable = True
    for article in _Article.from_json(benchmark.file, "data"):
        for paragraph in article.paragraphs:
            page = benchmark.corpus.add(article.title.replace("_", " "), paragraph.context)
            for row in paragraph.qas:
                answers = [] if row.is_impossible else list(dict.fromkeys(answer.text for answer in row.answers))
                benchmark.add(row.id, row.question, answers, [page] if answers else [], _score, document=page)


def _score(attempt: Attempt) -> dict[str, float]:
    return {"exact_match": attempt.best(same_words), "f1": attempt.best(_f1)}


def _f1(answer: str, reference: str) -> float:
    return Overlap.of(squad_words(answer), squad_words(reference)).f1
