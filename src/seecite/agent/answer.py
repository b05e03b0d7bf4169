"""What a question returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import computed_field

from seecite.agent.trace import Evidence, Trace
from seecite.core.items import Hit, Item, Span
from seecite.core.source import Source

Outcome = Literal["answer", "passage", "not_found"]


@dataclass(frozen=True)
class Citation:
    """A place that an answer rests on, with the source's own words there. What was only seen has no quote."""

    source: Source
    quote: str | None


@dataclass(frozen=True)
class Usage:
    """What an answer cost."""

    model_calls: int
    prompt_tokens: int
    visual_tokens: int
    output_tokens: int
    seconds: float


@dataclass(frozen=True)
class Answer:
    """The reply to a question, with its citations and how it was reached."""

    answered: bool
    text: str
    """The direct answer; or the passage that probably holds it; or why there is neither."""
    explanation: str
    guess: str
    """The best candidate even when it is withheld. For evaluation: never show it as an answer."""
    citations: list[Citation]
    closest: list[Hit]
    """The best hits, when there is no answer."""
    usage: Usage
    trace: Trace
    caveats: list[str] = field(default_factory=list)
    """Plain sentences on what was not searched, not checked or assumed."""
    heading: str = ""
    """The heading that a passage stands under."""
    marks: list[Span] = field(default_factory=list)
    """The key words of a passage, as offsets into `text`."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Outcome:
        return "answer" if self.answered else "passage" if self.citations else "not_found"


@dataclass(frozen=True)
class Passage:
    """A part of an item that can be read by itself."""

    item: Item
    span: Span
    heading: str = ""
    columns: str = ""
    """The header of the table that it starts inside."""
    fit: float = 0.0
    """The reranker's logit for it."""
    relevance: float = 0.0
    """The search's, for its item."""
    score: float = 0.0
    """What it is ranked by: its fit, less how far its item ranks below the best."""

    @property
    def text(self) -> str:
        return self.item[self.span]

    @property
    def context(self) -> str:
        return ": ".join(filter(None, [self.heading, self.columns]))


@dataclass(frozen=True)
class Conclusion:
    """A candidate answer, with the reason to withhold it if there is one."""

    guess: str = ""
    explanation: str = ""
    evidence: Sequence[Evidence] = ()
    objection: str | None = None
    parents: Sequence[int] = ()
    """The nodes that it follows from. By default, those that hold its evidence."""
    absent: bool = False
    """Whether the objection is that the files lack the answer, and not that the model failed to find it."""
    caveats: Sequence[str] = ()
    passage: Passage | None = None
    """What to show if there is no answer. By default it is chosen from the evidence or the hits."""


NOTHING_RELEVANT = Conclusion(objection="nothing that was found answers the question", absent=True)
UNSUPPORTED = "the sources found do not support an answer"


def overview(
    claims: Sequence[Conclusion] | Mapping[str, Sequence[Conclusion]], disagreements: Sequence[Conclusion]
) -> Conclusion:
    """A long answer: a line for each claim, with the numbers of its citations. Groups of claims may have titles."""
    groups = {**(claims if isinstance(claims, Mapping) else {"": claims}), "The sources disagree": disagreements}
    evidence = [entry for own in groups.values() for claim in own for entry in claim.evidence]
    cited = list(dict.fromkeys((entry.source, entry.quote) for entry in evidence))

    def line(claim: Conclusion) -> str:
        numbers = sorted({cited.index((entry.source, entry.quote)) + 1 for entry in claim.evidence})
        return f"- {' '.join(claim.guess.split())} " + "".join(f"[{number}]" for number in numbers)

    parts = ("\n".join([f"{title}:" * bool(title), *map(line, own)]) for title, own in groups.items() if own)
    return Conclusion("\n\n".join(parts).strip(), evidence=evidence) if evidence else NOTHING_RELEVANT
