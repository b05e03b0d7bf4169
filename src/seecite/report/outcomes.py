"""What every interface needs in order to show an answer, a passage and "not found" differently."""

from collections.abc import Iterator
from typing import Any

from seecite.agent.answer import Answer, Citation
from seecite.core.items import Hit


def passage_lead(answer: Answer) -> str:
    """What stands above a passage, so that it is not taken for an answer."""
    first = answer.citations[0]
    what = "moment" if first.source.start is not None else "passage" if first.quote else "picture"
    return f"No direct answer, but this {what} may hold it:"


def marked_runs(answer: Answer) -> Iterator[tuple[str, bool]]:
    """The text in runs, each with whether it is a key word."""
    at = 0
    for start, end in sorted(answer.marks):
        if end > (start := max(start, at)):
            yield answer.text[at:start], False
            yield answer.text[start:end], True
            at = end
    yield answer.text[at:], False


def is_shown_already(citation: Citation, answer: Answer) -> bool:
    """Whether it is the citation of a passage, which needs no second printing."""
    return answer.outcome == "passage" and citation is answer.citations[0]


def other_hits(answer: Answer) -> list[Hit]:
    """The closest hits, less those that are cited."""
    return [hit for hit in answer.closest if not any(_overlap(hit, citation) for citation in answer.citations)]


def _overlap(hit: Hit, citation: Citation) -> bool:
    ours, theirs = hit.source, citation.source
    if ours.start is None or theirs.start is None:
        return ours.contains(theirs)
    return ours.path == theirs.path and ours.start <= (theirs.end or 0) and theirs.start <= (ours.end or 0)


def fields_of(answer: Answer) -> dict[str, Any]:
    """For JSON, which would leave out the outcome since it is a property."""
    return {"outcome": answer.outcome, **vars(answer)}
