"""Encyclopedic VQA: questions about a photo, answered from Wikipedia. Each of a row's photos makes a question."""

import re
from collections.abc import Iterator, Sequence, Set
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote

from seecite.agent.answer import Citation
from seecite.evaluation.benchmarks.articles import Article, add_articles
from seecite.evaluation.benchmarks.corpus import Corpus
from seecite.evaluation.benchmarks.download import PICTURES, Download, available, files_by_stem
from seecite.evaluation.benchmarks.metrics import in_digits, squad_words
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Dataset, Place, Question

_SYNONYMS = {"none": "0", "true": "yes", "false": "no"}


class _Example(Row):
    question: Text
    answer: Text
    question_type: Literal["templated", "automatic", "multi_answer", "2_hop"]
    dataset_name: str
    dataset_image_ids: Text
    wikipedia_url: Text


class _Page(Row):
    title: str
    section_titles: list[str]
    section_texts: list[str]
    image_urls: Sequence[str] = ()


class _Observation(Row):
    id: str
    file_name: str


def read(download: Download, corpus: Corpus) -> Dataset:
    rows, folder = list(_Example.from_csv(download.file)), download.folder(".")
    base = download.companion("encyclopedic_kb_wiki.json", "encyclopedic_kb_wiki.zip")
    ids = [(row.dataset_name, photo) for row in rows for photo in _split(row.dataset_image_ids)]
    renamed = _inaturalist_stems(folder, {photo for source, photo in ids if source == "inaturalist"})
    photos = files_by_stem(folder, PICTURES, {renamed.get(photo, photo) for _, photo in ids}, follow_links=True)
    pages = add_articles(corpus, base, _articles, {url for row in rows for url in _split(row.wikipedia_url)})
    questions, missing, references = [], [], {}
    for number, row in enumerate(rows, 1):
        for photo in _split(row.dataset_image_ids):
            if path := photos.get(renamed.get(photo, photo)):
                question = Question(
                    id=f"{number}-{photo}",
                    question=row.question,
                    answers=[answer.replace("&&", ", ") for answer in _split(row.answer)],
                    image=str(path),
                    evidence=[Place(file=pages[url]) for url in _split(row.wikipedia_url) if url in pages],
                    tags=[row.question_type],
                )
                questions.append(question)
                references[question.id] = _split(row.answer)
            else:
                missing.append(photo)

    def score(question: Question, answer: str, cited: Sequence[Citation]) -> dict[str, float]:
        matches = _shares_half if "multi_answer" in question.tags else _same
        return {"exact_match": any(matches(answer, reference) for reference in references[question.id])}

    return corpus.dataset(download.file, available(questions, missing, folder), score)


def _split(cell: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, cell.split("|")))))


def _inaturalist_stems(folder: Path, ids: Set[str]) -> dict[str, str]:
    """iNaturalist's files are not named by their ids; its annotation files link the two."""
    stems: dict[str, str] = {}
    for name in ("val.json", "train.json"):
        if len(stems) < len(ids) and (folder / name).is_file():
            rows = _Observation.from_json(folder / name, "images")
            stems |= {row.id: PurePosixPath(row.file_name).stem for row in rows if row.id in ids}
    return stems


def _articles(base: Path) -> Iterator[Article]:
    for url, page in _Page.from_members(base):
        sections = zip(page.section_titles, page.section_texts, strict=False)
        text = "\n\n".join(body if title == page.title else f"## {title}\n\n{body}" for title, body in sections)
        pictures = [unquote(address.rpartition("/")[2]).rpartition(".")[0] for address in page.image_urls]
        yield Article(url, page.title, text, pictures)


def _normal(text: str) -> str:
    words = squad_words(re.sub(r"\bthe answer is\b|[‘’´]", "", text.lower()))
    return " ".join(_SYNONYMS.get(word, word) for word in in_digits(words))


def _same(answer: str, reference: str) -> bool:
    return _normal(answer) == _normal(reference)


def _shares_half(answer: str, reference: str) -> bool:
    """Whether two lists have an intersection over union of at least a half."""
    given = {_normal(part) for part in re.split(r" and | & |(?<!\d),|,(?!\d{3}\b)", answer)} - {""}
    wanted = {_normal(part) for part in reference.split("&&")} - {""}
    return bool(given) and 2 * len(given & wanted) >= len(given | wanted)
