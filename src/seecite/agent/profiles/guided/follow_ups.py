"""Turning a follow-up into a question that stands on its own, without a model that can write one."""

from collections.abc import Sequence

from seecite.agent.conversation import RECENT_TURNS, Turn
from seecite.agent.outcomes.premises import Premises
from seecite.agent.understanding.question import Phrase, Question, understand
from seecite.core.items import Span
from seecite.core.retrieval import Query
from seecite.core.terms import TERM, content_words, is_number, stems, terms
from seecite.models.text import word_vectors
from seecite.tools.toolbox import Toolbox

_PEOPLE = {"he": "", "she": "", "him": "", "his": "'s", "her": "'s"}
_THINGS = {"it": "", "they": "", "them": "", "its": "'s", "their": "'s"}
"""English has just these pronouns that point back, each with the ending that a name takes in its place."""
_LONGEST_NAME = 5
_HITS = 5
_MAY_BE_A_FRAGMENT = 0.25


def restated(text: str, history: Sequence[Turn], tools: Toolbox) -> str:
    if not history:
        return text
    earlier = understand(restated(history[-1][0], history[-RECENT_TURNS:-1], tools))
    question, answer = understand(text), history[-1][1]
    named, others = question.of("subject", "period"), question.rest("subject", "period", "document")
    is_fragment = question.kinds.get("fragment", 0) >= _MAY_BE_A_FRAGMENT
    if named and (is_fragment or not content_words(question.without(*named))):
        return _with_swapped(earlier, named)
    if is_fragment or _is_a_counterpart(text, earlier):
        return _with_nearest_replaced(earlier, " ".join(others or content_words(text)))
    if question.of("subject"):
        return text
    return _with_subject(question, earlier, answer, tools)


def _with_swapped(earlier: Question, named: Sequence[Phrase]) -> str:
    """ "And in 2024?" puts its period in the place of the earlier one."""
    text = earlier.text
    for new in named:
        alike = [old.text for old in earlier.phrases if old.role == new.role and old.text in text]
        old = max(alike, key=lambda old: word_vectors.similarity(old, new.text), default=None)
        text = text.replace(old, new.text, 1) if old else f"{text.rstrip('? ')} for {new.text}?"
    return text


def _is_a_counterpart(text: str, earlier: Question) -> bool:
    """Whether it is one word that could stand for one of the earlier question's, as "paternity" for "maternity"."""
    return len(terms(text)) == 1 and any(
        word_vectors.similarity(text.strip("? "), word) > 0.85 for word in terms(earlier.text)
    )


def _with_nearest_replaced(earlier: Question, words: str) -> str:
    text = earlier.text
    spans = [Span(*word.span()) for word in TERM.finditer(text) if content_words(word[0])]
    spans = [phrase.span for phrase in earlier.of("subject")] + spans
    if not (words and spans):
        return text
    start, end = max(spans, key=lambda span: word_vectors.similarity(text[slice(*span)], words))
    return text[:start] + words + text[end:]


def _with_subject(question: Question, earlier: Question, answer: str, tools: Toolbox) -> str:
    """The last subject takes a pronoun's place. Without one it is added only if the files join it to the question."""
    text = question.text
    is_name = (
        answer[:1].isupper() and 0 < len(terms(answer)) <= _LONGEST_NAME and not any(map(is_number, terms(answer)))
    )
    answers = [answer] if is_name and earlier.kind != "verdict" else []
    subjects = [f"{phrase.text} {earlier.words('document')}".strip() for phrase in earlier.of("subject")[-1:]]
    for word in TERM.finditer(text):
        if (ending := (_PEOPLE | _THINGS).get(word[0].lower())) is not None:
            topic = " ".join(earlier.rest("field")[-3:]) or earlier.words("field")
            is_thing = word[0].lower() in _THINGS and earlier.value == "person"
            name = next(iter([*subjects, *answers] if is_thing else [*answers, *subjects]), topic)
            return text[: word.start()] + name + ending + text[word.end() :] if name else text
    if not (kept := [phrase.text for phrase in earlier.of("subject")[-1:]]):
        return text
    premises, asked = Premises(kept, (), tools), stems(" ".join(question.rest()))
    hits = tools.search(Query(f"{text} {kept[0]}"), _HITS)
    is_joined = any(asked <= stems(found.item.text) and not premises.unmet_by(found.item) for found in hits)
    return f"{text.rstrip('? ')} for {kept[0]}?" if is_joined else text
