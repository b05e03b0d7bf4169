"""WebQA: each question is asked within its own snippets and captioned pictures."""

import base64
from contextlib import suppress
from functools import cache, partial
from typing import Annotated

from pydantic import Field

from seecite.core.errors import UsageError
from seecite.core.terms import is_number
from seecite.evaluation.answers import Overlap, in_digits, squad_words
from seecite.evaluation.benchmarks.benchmark import Benchmark
from seecite.evaluation.benchmarks.corpus import page_name
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Attempt

_VOCABULARIES = {
    "YesNo": "yes no",
    "color": (
        "black white gray grey red orange yellow green blue purple violet pink brown beige tan maroon teal turquoise "
        "ivory gold golden silver bronze"
    ),
    "shape": (
        "circle circular round oval semicircle ring crescent arch curve spiral triangle triangular square rectangle "
        "rectangular diamond pentagon hexagon octagon octagonal star cross heart sphere spherical dome cone conical "
        "cylinder cylindrical cube pyramid bell flat straight"
    ),
}
_ID_BASE = 10_000_000


class _Snippet(Row):
    title: str
    fact: str


class _Image(Row):
    image_id: int
    title: str
    caption: str


class _Example(Row):
    question: Annotated[str, Field(alias="Q", pattern=r'[^\s"]')]
    answers: Annotated[list[Text], Field(alias="A", min_length=1)]
    category: str = Field(alias="Qcate")
    keywords: str | None = Field(None, alias="Keywords_A")
    split: str | None = None
    snippets: list[_Snippet] = Field(alias="txt_posFacts")
    images: list[_Image] = Field(alias="img_posFacts")
    other_snippets: list[_Snippet] = Field(alias="txt_negFacts")
    other_images: list[_Image] = Field(alias="img_negFacts")


def read(benchmark: Benchmark) -> None:
    rows, corpus = list(_Example.from_members(benchmark.file)), benchmark.corpus
    offsets = cache(lambda: benchmark.companion("imgs.lineidx").read_bytes().removeprefix(b"\xef\xbb\xbf").split())

    def picture(image_id: int) -> bytes:
        """imgs.tsv has an id and a base64 picture on each line, and imgs.lineidx has where each line starts."""
        with (table := benchmark.companion("imgs.tsv")).open("rb") as file, suppress(IndexError, ValueError):
            file.seek(int(offsets()[image_id % _ID_BASE]))
            found, encoded = file.readline().decode("utf-8-sig").split("\t")
            if int(found) == image_id:
                return base64.b64decode(encoded)
        raise UsageError(f"{table}: picture {image_id} is not where imgs.lineidx says. Download both again.")

    def pages(folder: str, snippets: list[_Snippet], images: list[_Image]) -> list[str]:
        return [corpus.add(snippet.title, snippet.fact, folder=folder) for snippet in snippets] + [
            corpus.add(
                image.title, image.caption, [(f"{image.image_id}.jpg", partial(picture, image.image_id))], folder
            )
            for image in images
        ]

    for guid, row in [(guid, row) for guid, row in rows if row.split == "val"] or rows:
        folder, answers = corpus.folder_for(guid), [_unquoted(answer) for answer in row.answers]
        pages(folder, row.other_snippets, row.other_images)
        evidence = pages(folder, row.snippets, row.images)
        score = partial(_score, [row.keywords] if row.keywords else answers)
        benchmark.add(guid, _unquoted(row.question), answers, evidence, score, document=folder, tags=[row.category])


def _score(keywords: list[str], attempt: Attempt) -> dict[str, float]:
    question, sources = attempt.question, {page_name(citation.source.path) for citation in attempt.cited}
    return {
        "accuracy": max(_accuracy(attempt.answer, wanted, question.tags[0]) for wanted in keywords),
        "source_f1": Overlap.of(sources, {page_name(place.file) for place in question.evidence}).f1,
    }


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == '"' else text


def _accuracy(answer: str, reference: str, category: str) -> float:
    """F1 within the category's vocabulary where it has one, and otherwise recall."""
    given, wanted = (in_digits(squad_words(text)) for text in (answer, reference))
    if category == "number":
        return Overlap.of(*([word for word in words if is_number(word)] for words in (given, wanted))).f1
    if category in _VOCABULARIES:
        vocabulary = _singular(_VOCABULARIES[category].split())
        return Overlap.of(*(set(_singular(words)).intersection(vocabulary) for words in (given, wanted))).f1
    return Overlap.of(_singular(given), _singular(wanted)).recall


def _singular(words: list[str]) -> list[str]:
    """A stand-in for the benchmark's lemmatiser."""
    return [word.removesuffix("s") if len(word) > 3 and word.isalpha() else word for word in words]
