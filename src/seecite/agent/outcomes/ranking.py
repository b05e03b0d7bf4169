"""Choosing the passage that most probably answers a question, and telling when none is even on its subject."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from seecite.agent.answer import Passage
from seecite.agent.grounding.numbers import overlap
from seecite.agent.outcomes.cutting import passages_of
from seecite.core.retrieval import RetrievedItem
from seecite.core.terms import stems
from seecite.models.text import reranker
from seecite.tools.toolbox import Toolbox

_READ_OF_EACH_HIT = (3, 3, 2, 2, 1, 1, 1, 1)
_SEARCH_WEIGHT, _MEANING_WEIGHT = 0.6, 9.0
"""What a point of a search's score is worth, and the whole range of closeness in meaning, in the reranker's logits."""
_CONTENDERS, _STILL_IN_IT = 8, 4.0
_UNRELATED, _SURE = -11.0, -2.0
"""The part of the reranker's range onto which the relevance of a picture with few words is put."""
_ON_THE_SUBJECT, _RELEVANCE_WEIGHT = -9.25, 4.0


def ranked_passages(question: str, hits: Sequence[RetrievedItem], tools: Toolbox) -> list[Passage]:
    """The hits' likeliest passages, best first."""
    asked, best = stems(question), max((found.score for found in hits), default=0)
    scored = [
        replace(passage, fit=_fit(question, passage, found), relevance=found.relevance)
        for found, most in zip(hits, _READ_OF_EACH_HIT, strict=False)
        for passage in sorted(passages_of(found.item), key=lambda each: -_promise(each, found, asked))[:most]
    ]
    lag = {found.item.source: _SEARCH_WEIGHT * (best - found.score) for found in hits}
    ordered = (replace(passage, score=passage.fit - lag[passage.item.source]) for passage in scored)
    ranked = sorted(ordered, key=lambda passage: -passage.score)
    # The reranker leans on shared words, so where it has no clear favourite a paraphrase gets its chance.
    if len(close := [each for each in ranked[:_CONTENDERS] if ranked[0].score - each.score < _STILL_IN_IT]) > 1:
        closeness = tools.search.closeness(question, [f"{each.context}. {each.text}" for each in close])
        ranked[: len(close)] = [
            replace(each, score=each.score + _MEANING_WEIGHT * (near - min(closeness)))
            for each, near in zip(close, closeness, strict=True)
        ]
    return sorted(ranked, key=lambda passage: -passage.score)


def any_relevant(passages: Sequence[Passage]) -> bool:
    """The reranker knows only English prose, so the search's own confidence counts too."""
    return any(passage.fit + _RELEVANCE_WEIGHT * passage.relevance >= _ON_THE_SUBJECT for passage in passages)


def _promise(passage: Passage, found: RetrievedItem, asked: set[str]) -> float:
    """The question's words that it has, and whether it is where the search matched."""
    matched = sum(overlap(passage.span, span) / rank for rank, span in enumerate(found.passages[:2], 1))
    return len(asked & stems(f"{passage.heading} {passage.text}")) + matched


def _fit(question: str, passage: Passage, found: RetrievedItem) -> float:
    source = passage.item.source
    # Among look-alike files, only the name may say whose passage it is.
    name = " ".join(PurePath(source.member or source.path).stem.replace("_", " ").split()[:8])
    read = reranker.score(question, " ".join(f"{name}. {passage.context}. {passage.text}".split()))
    if passage.item.is_mostly_picture:
        return max(read, _UNRELATED + (_SURE - _UNRELATED) * found.relevance)
    return read
