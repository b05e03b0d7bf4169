"""A question taken apart: what kind of reply it wants, and which of its words name what."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import Literal

from seecite.agent.trace import AnswerType
from seecite.agent.understanding import classifiers
from seecite.core.dates import month_named
from seecite.core.items import Span
from seecite.core.references import without_references
from seecite.core.terms import content_words, is_year, stems, terms

Role = Literal["subject", "period", "field", "topic", "document", "above", "below", "referent"]

_SURE_OF_AN_OPERATION = 0.15
_MAY_BE_A_DOCUMENT = 0.2
_SURE_OF_A_WORD = 0.7
_ANSWER_TYPES: dict[str, AnswerType] = {
    "verdict": "yes or no",
    "several": "list",
    "files": "list",
    "summary": "overview",
    "comparison": "overview",
}


@dataclass(frozen=True)
class Phrase:
    """Some words of a question, with the part that they play in it."""

    role: str
    text: str
    span: Span
    probability: float = 1.0


@dataclass(frozen=True)
class Question:
    """benchmarks/examples/README.md says what each kind, value, operation and role means."""

    text: str
    kinds: Mapping[str, float] = field(default_factory=lambda: {"fact": 1.0})
    """The probability of each kind, likeliest first."""
    value: str = "other"
    operation: str | None = None
    phrases: tuple[Phrase, ...] = ()

    @property
    def kind(self) -> str:
        return next(iter(self.kinds))

    @property
    def answer_type(self) -> AnswerType:
        wants_number = self.kind in ("fact", "calculation") and self.value in ("number", "money", "total")
        return "number" if wants_number else _ANSWER_TYPES.get(self.kind, "phrase")

    @property
    def spelled_out(self) -> str:
        """As a model that was trained on whole questions wants it. "Max upload size" gets its "What is the"."""
        text = self.text.strip()
        first = [*stems(" ".join(terms(text)[:1])), ""][0]
        is_fragment = self.kind == "fact" and content_words(first) and len(content_words(text)) >= len(terms(text)) - 2
        whole = f"What is the {text}" if is_fragment else text[:1].upper() + text[1:]
        return whole if "?" in whole or whole.endswith(".") else f"{whole}?"

    @property
    def sides(self) -> list[Phrase]:
        """The things, or else the periods, that it sets against each other or adds up."""
        compares = self.kind in ("choice", "comparison", "calculation")
        return next((own for own in (self.of("subject"), self.of("period")) if compares and len(own) > 1), [])

    @property
    def options(self) -> list[str]:
        """The two sides of a choice, if it has just two."""
        return [side.text for side in self.sides] if self.kind == "choice" and len(self.sides) == 2 else []

    def with_subjects(self, names: Iterable[str]) -> Question:
        """With these names as subjects, where it has them, in place of whatever their words were taken for."""
        question = self
        for name in sorted(names, key=len):
            if (at := self.text.lower().find(name.lower())) >= 0:
                span = Span(at, at + len(name))
                kept = [own for own in question.phrases if own.span.end <= span.start or span.end <= own.span.start]
                phrases = sorted([*kept, Phrase("subject", self.text[slice(*span)], span)], key=lambda own: own.span)
                question = replace(question, phrases=tuple(phrases))
        return question

    def taken_as(self, kind: str) -> Question:
        return replace(self, kinds={kind: self.kinds[kind], **self.kinds})

    def for_side(self, side: Phrase) -> Question:
        """The look-up that gives one side's value."""
        others = [phrase for phrase in self.of("subject", "period", "document") if phrase not in self.sides]
        about = " ".join(phrase.text for phrase in sorted([side, *others], key=lambda phrase: phrase.span))
        measured = self.words("field") or " ".join(self.rest("subject", "period", "document")) or "total"
        return self.asking_for(measured, about, self.operation in ("earlier", "later"))

    def without_other_sides(self, side: Phrase) -> Question:
        """The same question about one side alone. The others' words are blanked, so that every span stays true."""
        text, others = self.text, [phrase for phrase in self.sides if phrase is not side]
        for start, end in (phrase.span for phrase in others):
            text = text[:start] + " " * (end - start) + text[end:]
        return replace(self, text=text, phrases=tuple(phrase for phrase in self.phrases if phrase not in others))

    def asking_for(self, name: str, about: str, is_date: bool = False) -> Question:
        """A look-up of one named value, with those of its subjects, periods and documents that `about` has."""
        is_clause = bool(terms(name)) and not content_words(terms(name)[0])
        start = name if is_clause else f"When is the {name}" if is_date else f"What is the {name}"
        text = f"{start} for {about}?" if about else f"{start}?"
        asked = Phrase("field", name, Span(len(start) - len(name), len(start)))
        kept = replace(self, phrases=tuple(self.of("subject", "period", "document"))).reworded(text, len(start))
        return Question(text, value=understand(f"{start}?").value, phrases=(asked, *kept.phrases))

    def reworded(self, text: str, start: int = 0) -> Question:
        """The same question in other words. It keeps the phrases that those have after `start`."""
        places = ((phrase, text.find(phrase.text, start)) for phrase in self.phrases)
        kept = tuple(replace(phrase, span=Span(at, at + len(phrase.text))) for phrase, at in places if at >= 0)
        return replace(self, text=text, phrases=kept)

    def of(self, *roles: Role) -> list[Phrase]:
        return [phrase for phrase in self.phrases if phrase.role in roles]

    def words(self, *roles: Role) -> str:
        return " ".join(phrase.text for phrase in self.of(*roles))

    def without(self, *phrases: Phrase) -> str:
        """Its text less these phrases."""
        text = self.text
        for phrase in sorted(phrases, key=lambda phrase: phrase.span, reverse=True):
            text = text[: phrase.span.start] + text[phrase.span.end :]
        return " ".join(text.split())

    def rest(self, *roles: Role) -> list[str]:
        """The words that say something, and play none of these parts."""
        words = content_words(self.without(*self.of(*roles)))
        return [word for word in words if not stems(word) <= classifiers.asking_words()]


@lru_cache(maxsize=256)
def understand(text: str) -> Question:
    kinds, values, operations = (classifiers.of_text(name, text) for name in ("kind", "value", "operation"))
    return Question(text, kinds, next(iter(values)), _operation(operations), _phrases(text))


def _operation(probabilities: Mapping[str, float]) -> str | None:
    """The likeliest, if no other comes near it. To take "least" for "most" would give a confident wrong answer."""
    likely = [name for name in probabilities if name != "-"]
    best, rival, *_ = *(probabilities[name] for name in likely), 0.0, 0.0
    return likely[0] if best >= max(_SURE_OF_AN_OPERATION, 1.5 * rival) else None


def _role(word: str, roles: Mapping[str, float]) -> tuple[str, float]:
    role, probability = next(iter(roles.items()))
    # Years and months are literal forms. The short names of months are also common words.
    if role == "-" and len(word) > 3 and (month_named(word.lower()) or (is_year(word) and word >= "1980")):
        return "period", 1.0
    # In "which invoice" the word stands where a field would, but few words could name a sort of file at all.
    is_document = role == "field" and roles.get("document", 0) > _MAY_BE_A_DOCUMENT
    return ("document", roles["document"]) if is_document else (role, probability)


def _phrases(text: str) -> tuple[Phrase, ...]:
    likeliest = {span: _role(text[slice(*span)], roles) for span, roles in classifiers.of_words("role", text).items()}
    phrases, plain = [], without_references(text)
    for role, run in groupby(likeliest, lambda span: likeliest[span][0]):
        spans = list(run)
        # A slip that follows a name looks like more of the name, but less surely.
        while (
            role == "subject" and len(spans) > 1 and likeliest[spans[-1]][1] < _SURE_OF_A_WORD <= likeliest[spans[0]][1]
        ):
            spans.pop()
        words = text[spans[0].start : spans[-1].end]
        # "Figure 3" and "page 14" say where to look, and name nothing.
        if role != "-" and any(map(str.isalnum, words)) and words in plain:
            probability = max(likeliest[span][1] for span in spans)
            phrases.append(Phrase(role, words, Span(spans[0].start, spans[-1].end), probability))
    return tuple(phrases)
