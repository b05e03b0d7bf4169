"""Benchmarks of questions about a photo, answered from a knowledge base of Wikipedia articles: InfoSeek and E-VQA."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal
from urllib.parse import unquote

from pydantic import Field, field_validator

from seecite.core.errors import UsageError
from seecite.core.keys import key_of
from seecite.evaluation.answers import in_digits, numbers, range_iou, same_words, squad_words
from seecite.evaluation.benchmarks.benchmark import PICTURES, Benchmark, files_by_stem
from seecite.evaluation.benchmarks.corpus import Corpus
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Attempt
from seecite.evaluation.journal import Journal

log = logging.getLogger(__name__)
_SYNONYMS = {"none": "0", "true": "yes", "false": "no"}


@dataclass(frozen=True)
class Article:
    key: str
    title: str
    text: str
    pictures: list[str]
    """The stems of the files that would hold its pictures."""


@dataclass(frozen=True)
class _Extract:
    articles: list[Article]


def _add_articles(
    corpus: Corpus, base: Path, read: Callable[[Path], Iterable[Article]], wanted: Set[str]
) -> dict[str, str]:
    """Each wanted article's page. A pass over the knowledge base takes minutes, so its result is kept."""
    extracts = Journal(corpus.root.parent / "articles.jsonl", _Extract)
    key = key_of(base, base.stat().st_size, base.stat().st_mtime_ns, sorted(wanted))
    extract = extracts.get(key)
    if extract is None:
        log.info("Reading %s for %d articles. Later runs skip this.", base.name, len(wanted))
        extract = extracts.put(key, _Extract([article for article in read(base) if article.key in wanted]))
    if wanted and not extract.articles:
        raise UsageError(f"{base} has none of the questions' articles. Use the benchmark's own knowledge base.")
    if absent := wanted - {article.key for article in extract.articles}:
        log.warning("%s lacks %d of the questions' articles, such as %r.", base, len(absent), min(absent))
    files = files_by_stem(base.parent / "wikipedia_images", PICTURES)
    pictures = {stem: (path.name, path.read_bytes) for stem, path in files.items()}
    return {
        article.key: corpus.add(
            article.title, article.text, [pictures[stem] for stem in article.pictures if stem in pictures]
        )
        for article in extract.articles
    }


class _Quantity(Row):
    wikidata: str
    range: Annotated[list[float], Field(min_length=2)]


class _InfoSeekRow(Row):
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


class _InfoSeekPage(Row):
    wikidata_id: str
    wikipedia_title: str
    wikipedia_content: str | None


def read_infoseek(benchmark: Benchmark) -> None:
    rows, folder = list(_InfoSeekRow.from_lines(benchmark.file)), benchmark.find_media(".")
    labels = benchmark.companion(f"{benchmark.file.stem}_withkb.jsonl")
    base = benchmark.companion("Wiki6M_ver_1_0.jsonl", "Wiki6M_ver_1_0.jsonl.gz")
    entities = {row.data_id: row.entity_id for row in _Entity.from_lines(labels)}
    photos = files_by_stem(folder, PICTURES, {row.image_id for row in rows}, follow_links=True)
    pages = _add_articles(benchmark.corpus, base, _infoseek_articles, set(entities.values()))
    for row in rows:
        if path := photos.get(row.image_id):
            answers = [answer if isinstance(answer, str) else answer.wikidata for answer in row.answer_eval]
            evidence = [page] if (page := pages.get(entities.get(row.data_id, ""))) else []
            split = "unseen_question" if row.data_split.endswith("unseen_question") else "unseen_entity"
            score = partial(_infoseek_scores, split, row.answer_eval[0])
            benchmark.add(row.data_id, row.question, answers, evidence, score, image=str(path), tags=[split])
        else:
            benchmark.missing.append(f"{row.image_id}.jpg")


def _infoseek_scores(split: str, wanted: str | _Quantity, attempt: Attempt) -> dict[str, float]:
    if isinstance(wanted, str):
        return {split: attempt.best(same_words)}
    return {split: _in_range(attempt.answer, *sorted(wanted.range[:2]))}


def _infoseek_articles(base: Path) -> Iterator[Article]:
    for page in _InfoSeekPage.from_lines(base):
        yield Article(page.wikidata_id, page.wikipedia_title, page.wikipedia_content or "", [page.wikidata_id])


def _in_range(answer: str, low: float, high: float) -> bool:
    """The answer's first two numbers are a range if they rise. Otherwise the first stands alone."""
    given = [float(number) for number in numbers(answer)[:2]]
    if not given:
        return False
    start, end = given[0], max(given)
    return low <= start <= end <= high or round(range_iou((start, end), (low, high)), 9) >= 0.5


class _EvqaRow(Row):
    question: Text
    answer: Text
    question_type: Literal["templated", "automatic", "multi_answer", "2_hop"]
    dataset_name: str
    dataset_image_ids: Text
    wikipedia_url: Text


class _EvqaPage(Row):
    title: str
    section_titles: list[str]
    section_texts: list[str]
    image_urls: Sequence[str] = ()


class _Observation(Row):
    id: str
    file_name: str


def read_evqa(benchmark: Benchmark) -> None:
    """Each of a row's photos makes a question."""
    rows, folder = _EvqaRow.from_csv(benchmark.file), benchmark.find_media(".")
    base = benchmark.companion("encyclopedic_kb_wiki.json", "encyclopedic_kb_wiki.zip")
    ids = [(row.dataset_name, photo) for row in rows for photo in _split(row.dataset_image_ids)]
    renamed = _inaturalist_stems(folder, {photo for source, photo in ids if source == "inaturalist"})
    photos = files_by_stem(folder, PICTURES, {renamed.get(photo, photo) for _, photo in ids}, follow_links=True)
    urls = {url for row in rows for url in _split(row.wikipedia_url)}
    pages = _add_articles(benchmark.corpus, base, _evqa_articles, urls)
    for number, row in enumerate(rows, 1):
        answers = [answer.replace("&&", ", ") for answer in _split(row.answer)]
        evidence = [pages[url] for url in _split(row.wikipedia_url) if url in pages]
        score, tags = partial(_evqa_scores, _split(row.answer)), [row.question_type]
        for photo in _split(row.dataset_image_ids):
            if path := photos.get(renamed.get(photo, photo)):
                benchmark.add(f"{number}-{photo}", row.question, answers, evidence, score, image=str(path), tags=tags)
            else:
                benchmark.missing.append(photo)


def _evqa_scores(references: list[str], attempt: Attempt) -> dict[str, float]:
    if "multi_answer" in attempt.question.tags:
        return {"exact_match": any(_shares_half(attempt.answer, reference) for reference in references)}
    return {"exact_match": _normal(attempt.answer) in map(_normal, references)}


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


def _evqa_articles(base: Path) -> Iterator[Article]:
    for url, page in _EvqaPage.from_members(base):
        sections = zip(page.section_titles, page.section_texts, strict=False)
        text = "\n\n".join(body if title == page.title else f"## {title}\n\n{body}" for title, body in sections)
        pictures = [unquote(address.rpartition("/")[2]).rpartition(".")[0] for address in page.image_urls]
        yield Article(url, page.title, text, pictures)


def _normal(text: str) -> str:
    words = squad_words(re.sub(r"\bthe answer is\b|[‘’´]", "", text.lower()))
    return " ".join(_SYNONYMS.get(word, word) for word in in_digits(words))


def _shares_half(answer: str, reference: str) -> bool:
    """Whether two lists have an intersection over union of at least a half."""
    given = {_normal(part) for part in re.split(r" and | & |(?<!\d),|,(?!\d{3}\b)", answer)} - {""}
    wanted = {_normal(part) for part in reference.split("&&")} - {""}
    return bool(given) and 2 * len(given & wanted) >= len(given | wanted)
