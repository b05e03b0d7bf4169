"""Questions that ask for several values at once. Each is looked up by itself."""

from collections.abc import Sequence

from seecite.agent.answer import Conclusion, overview
from seecite.agent.profiles.guided.methods.values import value_for
from seecite.agent.profiles.guided.reading import Reader
from seecite.agent.prompting.caller import Steps
from seecite.agent.understanding.question import Question
from seecite.core.retrieval import RetrievedItem

_MOST_VALUES = 6


def answer(reader: Reader, question: Question, hits: Sequence[RetrievedItem]) -> Steps[Conclusion | None]:
    """Only with all of them: a part of an answer would pass for the whole, and the passage shows that part anyway."""
    fields = question.of("field")
    if not 2 <= len(fields) <= _MOST_VALUES:
        return None
    lines = []
    for field in fields:
        about = question.words("subject", "period", "document")
        if not (value := (yield from value_for(reader, question.asking_for(field.text, about), hits))):
            return None
        lines.append(Conclusion(f"{field.text}: {value.text}", evidence=value.evidence))
    is_distinct = len({line.guess.partition(": ")[2] for line in lines}) == len(lines)
    return overview(lines, []) if is_distinct else None
