"""Having the model check an answer against the sources that it cites."""

from collections.abc import Sequence
from dataclasses import replace

from seecite.agent.answer import UNSUPPORTED, Conclusion
from seecite.agent.grounding.quotes import occurrences
from seecite.agent.prompting.caller import ModelCaller, NoUsableReplyError, Steps
from seecite.agent.prompting.fields import JsonReply, Statement
from seecite.agent.prompting.views import View, around, moments
from seecite.agent.state import AgentState
from seecite.agent.strategies import Limits
from seecite.agent.trace import Evidence
from seecite.core.passages import passages
from seecite.models.formats import Schema


class Verdict(JsonReply):
    reasoning: Statement = ""
    supported: bool


def verified(model: ModelCaller, conclusion: Conclusion) -> Steps[Conclusion]:
    """The conclusion, objected to unless a new call finds support in the sources themselves, without the notes."""
    try:
        verdict = yield from model.call(
            "verify",
            "verify",
            Schema(Verdict),
            sources_of(model.state, model.limits, conclusion.evidence),
            record=conclusion.evidence,
            answer=conclusion.guess,
        )
    except NoUsableReplyError as error:
        return replace(conclusion, objection=f"the answer could not be checked: {error}")
    return conclusion if verdict.supported else replace(conclusion, objection=UNSUPPORTED)


def sources_of(state: AgentState, limits: Limits, record: Sequence[Evidence]) -> list[View]:
    """A fresh view for each entry. They share one search's pixels, and what was only seen gets three shares."""
    items = [state.items[entry.source] for entry in record]
    shares = [item.visual * (3 if entry.quote is None else 1) for entry, item in zip(record, items, strict=True)]
    views = []
    for entry, item, share in zip(record, items, shares, strict=True):
        quotes = occurrences(entry.quote or "", item.text)[:1]
        context = [span for span in passages(item.text) for q in quotes if span.start < q.end and q.start < span.end]
        pixels = min(limits.hits * limits.hit_pixels * share // max(sum(shares), 1), limits.hit_pixels)
        views.append(View(item, context, pixels, around(entry.source.box), times=moments(entry.source, limits.frames)))
    return views
