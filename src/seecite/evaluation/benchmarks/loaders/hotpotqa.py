"""HotpotQA: each question is asked within its own paragraphs, and its citations are its supporting facts."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from unicodedata import normalize

from pydantic import Field

from seecite.agent.answer import Citation
from seecite.core.terms import terms
from seecite.evaluation.benchmarks.corpus import Corpus, page_name
from seecite.evaluation.benchmarks.download import Download
from seecite.evaluation.benchmarks.metrics import joint_scores, squad_words
from seecite.evaluation.benchmarks.rows import Row, Text
from seecite.evaluation.dataset import Dataset, Place, Question


class _Example(Row):
    id: str = Field(alias="_id")
    question: Text
    answer: Text
    supporting_facts: list[tuple[str, int]]
    context: list[tuple[str, list[str]]]
    type: str | None = None
    level: str | None = None


def read(download: Download, corpus: Corpus) -> Dataset:
    questions, facts = [], {}
    paragraphs: dict[str, tuple[str, list[str]]] = {}
    for row in _Example.from_json(download.file):
        folder, pages = corpus.folder_for(row.id), {}
        for title, sentences in row.context:
            pages[title] = corpus.add(title, " ".join(map(str.strip, sentences)), folder=folder)
            paragraphs[page_name(pages[title])] = title, sentences
        if not pages:  # A few fullwiki questions have no paragraphs, and still count.
            corpus.add("Empty", "", folder=folder)
        facts[row.id] = set(row.supporting_facts)
        # In the fullwiki file, a supporting paragraph may not be among the question's own.
        titles = dict.fromkeys(title for title, _ in row.supporting_facts if title in pages)
        questions.append(
            Question(
                id=row.id,
                question=row.question,
                answers=[row.answer],
                document=folder,
                evidence=[Place(file=pages[title]) for title in titles],
                tags=[tag for tag in (row.type, row.level) if tag],
            )
        )

    def score(question: Question, answer: str, cited: Sequence[Citation]) -> dict[str, float]:
        claimed: set[tuple[str, int]] = set()
        for citation in cited:
            title, sentences = paragraphs.get(page_name(citation.source.path), (citation.source.path, [""]))
            claimed.update((title, number) for number in _quoted(sentences, citation.quote))
        return joint_scores(squad_words(answer), squad_words(question.answers[0]), claimed, facts[question.id])

    return corpus.dataset(download.file, questions, score)


def _quoted(sentences: list[str], quote: str | None) -> Sequence[int]:
    """The numbers of the sentences that a quote touches. A citation with no quote claims them all."""
    words = [(word, number) for number, text in enumerate(sentences) for word in terms(normalize("NFC", text))]
    run = SequenceMatcher(None, [word for word, _ in words], terms(quote or ""), autojunk=False).find_longest_match()
    return [number for _, number in words[run.a : run.a + run.size]] or range(len(sentences))
