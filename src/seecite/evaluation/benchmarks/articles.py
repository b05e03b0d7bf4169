"""Taking the articles that a question file names out of a knowledge base of millions."""

import logging
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, field
from pathlib import Path

from seecite.core.errors import UsageError
from seecite.evaluation.benchmarks.corpus import Corpus, EmbeddedPicture
from seecite.evaluation.benchmarks.download import PICTURES, files_by_stem
from seecite.evaluation.journal import Journal, key_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Article:
    key: str
    title: str
    text: str
    pictures: list[str] = field(default_factory=list)
    """The stems of the files that would hold its pictures."""


@dataclass(frozen=True)
class _Extract:
    articles: list[Article]


def add_articles(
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
    return {
        article.key: corpus.add(
            article.title, article.text, [EmbeddedPicture.at(files[stem]) for stem in article.pictures if stem in files]
        )
        for article in extract.articles
    }
