"""HotpotQA: each question is asked within its own paragraphs, and its citations are its supporting facts."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial
from unicodedata import normalize

from pydantic import Field

from seecite.core.terms import terms
from seecite.evaluation.answers import joint_scores, squad_words
from seecite.evaluation.benchmarks.benchmark import Benchmark
from seecite.evaluation.benchmarks.corpus import page_name
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Attempt


class _Example(Row):
    id: str = Field(alias="_id")
    question: Text
    answer: Text
    supporting_facts: list[tuple[str, int]]
    context: list[tuple[str, list[str]]]
    type: str | None = None
    level: str | None = None


def read(benchmark: Benchmark) -> None:
    corpus, paragraphs = benchmark.corpus, dict[str, tuple[str, list[str]]]()

    def score(facts: set[tuple[str, int]], attempt: Attempt) -> dict[str, float]:
        claimed: set[tuple[str, int]] = set()
        for citation in attempt.cited:
            title, sentences = paragraphs.get(page_name(citation.source.path), (citation.source.path, [""]))
            claimed.update((title, number) for number in _quoted(sentences, citation.quote))
        return joint_scores(squad_words(attempt.answer), squad_words(attempt.question.answers[0]), claimed, facts)

    for row in _Example.from_json(benchmark.file):
        folder, pages = corpus.folder_for(row.id), {}
        for title, sentences in row.context:
            pages[title] = corpus.add(title, " ".join(map(str.strip, sentences)), folder=folder)
            paragraphs[page_name(pages[title])] = title, sentences
        if not pages:  # A few fullwiki questions have no paragraphs, and still count.
            corpus.add("Empty", "", folder=folder)
        # In the fullwiki file, a supporting paragraph may not be among the question's own.
        evidence = [pages[title] for title, _ in row.supporting_facts if title in pages]
        scorer, tags = partial(score, set(row.supporting_facts)), [tag for tag in (row.type, row.level) if tag]
        benchmark.add(row.id, row.question, [row.answer], evidence, scorer, document=folder, tags=tags)


def _quoted(sentences: list[str], quote: str | None) -> Sequence[int]:
    """The numbers of the sentences that a quote touches. A citation with no quote claims them all."""
    words = [(word, number) for number, text in enumerate(sentences) for word in terms(normalize("NFC", text))]
    run = SequenceMatcher(None, [word for word, _ in words], terms(quote or ""), autojunk=False).find_longest_match()
    return [number for _, number in words[run.a : run.a + run.size]] or range(len(sentences))
