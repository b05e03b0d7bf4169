"""Turning a policy's conclusion into one of the three outcomes."""

from collections.abc import Sequence
from dataclasses import replace

from seecite.agent.answer import Answer, Citation, Conclusion, Passage, Usage
from seecite.agent.outcomes.caveats import not_searched
from seecite.agent.outcomes.cutting import opening_of_options, with_whole_procedure
from seecite.agent.outcomes.premises import Premises, listed
from seecite.agent.outcomes.ranking import any_relevant, ranked_passages
from seecite.agent.state import AgentState
from seecite.core.items import Span
from seecite.core.retrieval import RetrievedItem
from seecite.core.terms import TERM, content_words, stems
from seecite.tools.toolbox import Toolbox

_CLOSEST = 3
_SCRAP = 3
"""Fewer words than this in a picture are only what OCR made of its shapes."""


def reply_to(state: AgentState, conclusion: Conclusion, tools: Toolbox, usage: Usage) -> Answer:
    trace, guess = state.trace, conclusion.guess
    if conclusion.objection is None:
        citations = list(dict.fromkeys(Citation(entry.source, entry.quote) for entry in conclusion.evidence))
        answer = Answer(True, guess, conclusion.explanation, guess, citations, [], usage, trace)
    else:
        closest = list({hit.source: hit for node in trace.graph for hit in node.hits}.values())[:_CLOSEST]
        # The reasoning behind a withheld answer would give that answer away.
        answer = Answer(False, "", "" if guess else conclusion.explanation, guess, [], closest, usage, trace)
        answer = _without_an_answer(answer, state, conclusion, tools)
    unnamed = _unnamed(state, answer.citations, tools) if state.intent.subjects else []
    caveats = [*answer.caveats, *conclusion.caveats, *unnamed, *not_searched(tools, answer.answered, answer.citations)]
    return replace(answer, caveats=list(dict.fromkeys(caveats)))


def _without_an_answer(answer: Answer, state: AgentState, conclusion: Conclusion, tools: Toolbox) -> Answer:
    steps = state.trace.steps
    failed = bool(steps and steps[-1].error and not answer.guess)
    if passage := None if conclusion.absent else conclusion.passage or _best_passage(state, tools):
        shown = _showing(answer, passage, state.question, tools)
        return replace(shown, caveats=[f"There is no answer because {conclusion.objection}."] if failed else [])
    return replace(answer, text=f"{'No answer' if failed else 'Not in these files'}: {conclusion.objection}.")


def _best_passage(state: AgentState, tools: Toolbox) -> Passage | None:
    """Of the sources in which the model saw evidence or, failing that, of all the hits."""
    trace, premises = state.trace, Premises(state.intent.subjects, (), tools)
    if noted := list(dict.fromkeys(filter(None, (state.items.get(entry.source) for entry in trace.evidence)))):
        hits = list(map(RetrievedItem.whole, noted))
    else:
        every = {hit.source: hit for node in reversed(trace.graph) for hit in reversed(node.hits)}
        hits = [
            replace(RetrievedItem.whole(item), score=hit.score, relevance=hit.relevance)
            for hit in sorted(every.values(), key=lambda hit: -hit.score)
            if (item := tools.read.containing(hit.source))
        ]
    about = [found for found in hits if not premises.unmet_by_file(found.item)]
    passages = ranked_passages(state.question, about, tools)
    return passages[0] if any_relevant(passages) else None


def _showing(answer: Answer, passage: Passage, question: str, tools: Toolbox) -> Answer:
    parts = with_whole_procedure(passage, tools)
    first, text = parts[0], "\n".join(part.text for part in parts)
    if opening := opening_of_options(first, tools):
        text = f"{opening.text}\n…\n{text}"
    if not text or (first.item.is_mostly_picture and len(content_words(text)) < _SCRAP):
        return replace(answer, text=f"See {first.item.source}.", citations=[Citation(first.item.source, None)])
    citations = [Citation(part.item.locate(part.span), text if part is first else part.text) for part in parts]
    asked = stems(question)
    marks = [Span(*word.span()) for word in TERM.finditer(text) if stems(word[0]) & asked]
    return replace(answer, text=text, citations=citations, heading=first.context, marks=marks)


def _unnamed(state: AgentState, citations: Sequence[Citation], tools: Toolbox) -> list[str]:
    """A file may well call a firm by another name, so this is only said."""
    if not (cited := [item for citation in citations if (item := tools.read.containing(citation.source))]):
        return []
    premises = Premises(state.intent.subjects, (), tools)
    unmet = [name for name in premises.unmet_by(*cited) if all(name in premises.unmet_by_file(item) for item in cited)]
    return [f"The cited files do not mention {listed(unmet)}."] if unmet else []
