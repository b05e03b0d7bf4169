"""WebQA: each question is asked within its own snippets and captioned pictures."""

import base64
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Annotated

from pydantic import Field

from seecite.agent.answer import Citation
from seecite.core.errors import UsageError
from seecite.core.terms import is_number
from seecite.evaluation.answers import Overlap
from seecite.evaluation.benchmarks.corpus import Corpus, EmbeddedPicture, page_name
from seecite.evaluation.benchmarks.download import Download
from seecite.evaluation.benchmarks.metrics import in_digits, squad_words
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Dataset, Place, Question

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


class _Pictures:
    """imgs.tsv has an id and a base64 picture on each line, and imgs.lineidx has where each line starts."""

    def __init__(self, download: Download) -> None:
        self._download = download

    def picture(self, image_id: int) -> EmbeddedPicture:
        return EmbeddedPicture(f"{image_id}.jpg", partial(self._read, image_id))

    @cached_property
    def _offsets(self) -> list[bytes]:
        return self._download.companion("imgs.lineidx").read_bytes().removeprefix(b"\xef\xbb\xbf").split()

    def _read(self, image_id: int) -> bytes:
        table = self._download.companion("imgs.tsv")
        try:
            with table.open("rb") as file:
                file.seek(int(self._offsets[image_id % _ID_BASE]))
                found, encoded = file.readline().decode("utf-8-sig").split("\t")
            if int(found) == image_id:
                return base64.b64decode(encoded)
        except IndexError, ValueError:
            pass
        raise UsageError(f"{table}: picture {image_id} is not where imgs.lineidx says. Download both again.")


def read(download: Download, corpus: Corpus) -> Dataset:
    rows = list(_Example.from_members(download.file))
    pictures, questions, keywords = _Pictures(download), [], {}

    def add(folder: str, snippets: list[_Snippet], images: list[_Image]) -> list[str]:
        pages = [corpus.add(snippet.title, snippet.fact, folder=folder) for snippet in snippets]
        return pages + [corpus.add(one.title, one.caption, [pictures.picture(one.image_id)], folder) for one in images]

    for guid, row in [(guid, row) for guid, row in rows if row.split == "val"] or rows:
        folder = corpus.folder_for(guid)
        add(folder, row.other_snippets, row.other_images)
        question = Question(
            id=guid,
            question=_unquoted(row.question),
            answers=[_unquoted(answer) for answer in row.answers],
            document=folder,
            evidence=[Place(file=page) for page in dict.fromkeys(add(folder, row.snippets, row.images))],
            tags=[row.category],
        )
        questions.append(question)
        keywords[guid] = [row.keywords] if row.keywords else question.answers

    def score(question: Question, answer: str, cited: Sequence[Citation]) -> dict[str, float]:
        sources = {page_name(citation.source.path) for citation in cited}
        return {
            "accuracy": max(_accuracy(answer, wanted, question.tags[0]) for wanted in keywords[question.id]),
            "source_f1": Overlap.of(sources, {page_name(place.file) for place in question.evidence}).f1,
        }

    return corpus.dataset(download.file, questions, score)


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
