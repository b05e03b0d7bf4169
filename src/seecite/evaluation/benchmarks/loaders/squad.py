"""SQuAD 1.1 and 2.0: each question is asked within its paragraph."""

from collections.abc import Sequence

from seecite.agent.answer import Citation
from seecite.evaluation.answers import Overlap
from seecite.evaluation.benchmarks.corpus import Corpus
from seecite.evaluation.benchmarks.download import Download
from seecite.evaluation.benchmarks.metrics import best, same_words, squad_words
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Dataset, Place, Question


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


def read(download: Download, corpus: Corpus) -> Dataset:
    questions = []
    for article in _Article.from_json(download.file, "data"):
        for paragraph in article.paragraphs:
            page = corpus.add(article.title.replace("_", " "), paragraph.context)
            for row in paragraph.qas:
                answers = [] if row.is_impossible else list(dict.fromkeys(answer.text for answer in row.answers))
                evidence = [Place(file=page)] if answers else []
                questions.append(
                    Question(id=row.id, question=row.question, answers=answers, document=page, evidence=evidence)
                )
    return corpus.dataset(download.file, questions, _score, has_unanswerable=True)


def _score(question: Question, answer: str, cited: Sequence[Citation]) -> dict[str, float]:
    return {"exact_match": best(same_words, answer, question), "f1": best(_f1, answer, question)}


def _f1(answer: str, reference: str) -> float:
    return Overlap.of(squad_words(answer), squad_words(reference)).f1
