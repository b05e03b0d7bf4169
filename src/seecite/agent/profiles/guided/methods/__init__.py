"""Ways to an answer in which code does the work, and the model at most reads single values."""

from collections.abc import Sequence

from seecite.agent.answer import Conclusion
from seecite.agent.profiles.guided.methods import across_files, forms, several, sides, summaries, tables, which_files
from seecite.agent.profiles.guided.reading import Reader
from seecite.agent.prompting.caller import Steps
from seecite.agent.understanding.question import Question
from seecite.core.references import names_a_page
from seecite.core.retrieval import RetrievedItem

_BY_KIND = {
    "fact": (forms.answer, tables.answer),
    "several": (several.answer,),
    "files": (which_files.answer,),
    "calculation": (tables.answer, sides.answer, across_files.answer, forms.answer),
    "choice": (tables.answer, sides.answer),
    "summary": (summaries.answer,),
    "comparison": (summaries.answer,),
}
_NEVER_DECLINE = (summaries.answer, which_files.answer)
_LIKELY = 0.08


def work_out(reader: Reader, question: Question, hits: Sequence[RetrievedItem]) -> Steps[Conclusion | None]:
    """The conclusion of the first method that applies, if any does."""
    # A method declines what does not fit it, so those of a second likely kind can safely be tried too.
    for kind in (kind for kind, probability in question.kinds.items() if probability >= _LIKELY):
        for method in _BY_KIND.get(kind, ()):
            may_try = method not in _NEVER_DECLINE or (kind == question.kind and not names_a_page(question.text))
            if may_try and (conclusion := (yield from method(reader, question.taken_as(kind), hits))):
                _remember(reader, conclusion)
                return conclusion
    return None


def _remember(reader: Reader, conclusion: Conclusion) -> None:
    state, tools = reader.episode.state, reader.episode.tools
    for entry in conclusion.evidence:
        if entry not in state.trace.evidence and (item := tools.read.containing(entry.source)):
            state.record(entry, item)
    if conclusion.guess:
        state.node.summary = " ".join(f"{conclusion.explanation} {conclusion.guess}".split())
