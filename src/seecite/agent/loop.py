"""The one loop. It yields requests and is sent replies, so anything that can generate can drive it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from PIL.Image import Image

from seecite.agent.answer import NOTHING_RELEVANT, Answer, Citation, Conclusion, Usage
from seecite.agent.free import FreeReader
from seecite.agent.guided import GuidedReader
from seecite.agent.inquiry import Inquiry, NoUsableReplyError, Steps, Value
from seecite.agent.one_shot import OneShotReader
from seecite.agent.prompting import Prompts
from seecite.agent.strategies import PROFILES, Strategy
from seecite.agent.trace import Node, Step, Trace
from seecite.core.errors import ContextOverflowError
from seecite.core.settings import Settings
from seecite.index.scope import Scope
from seecite.index.search import Found
from seecite.models import extractor
from seecite.models.protocol import Model

_CLOSEST = 3


class Reader(Protocol):
    def read(self, hits: Sequence[Found]) -> Steps[None]:
        """Record evidence from the hits in the open node."""

    def conclude(self) -> Steps[Conclusion]:
        """Answer from the record, or decline."""


def investigate(inquiry: Inquiry, reader: Reader) -> Steps[Conclusion]:
    graph = inquiry.trace.graph
    graph.append(Node(0, [], inquiry.question))
    hits = inquiry.scope.search(inquiry.question, inquiry.photo, inquiry.strategy.hits or inquiry.profile.hits)
    graph.append(Node(len(graph), [0], inquiry.question, [found.hit for found in hits]))
    if not hits:
        return NOTHING_RELEVANT
    try:
        yield from reader.read(hits)
        return (yield from reader.conclude())
    except NoUsableReplyError as error:
        return Conclusion(objection=str(error))


def drive(steps: Steps[Value], model: Model) -> Value:
    """Run some steps to their end with a model."""
    try:
        request = next(steps)
        while True:
            try:
                reply = model.generate(request)
            except ContextOverflowError as overflow:
                request = steps.throw(overflow)
            else:
                request = steps.send(reply)
    except StopIteration as end:
        value: Value = end.value
        return value


@dataclass(frozen=True)
class Agent:
    model: Model
    strategy: Strategy
    settings: Settings

    def inquiry(self, question: str, photo: Image | None, scope: Scope) -> Inquiry:
        profile = PROFILES[self.settings.profile or self.model.profile]
        return Inquiry(
            question,
            photo,
            scope,
            self.strategy,
            profile,
            self.model.grid,
            Prompts(self.settings.prompts),
            partial(extractor.extract, device=self.settings.device),
            Trace(question, self.strategy.name, self.model.name, profile.name),
            self.settings.constrain,
        )

    def answer(
        self, question: str, photo: Image | None, scope: Scope, on_step: Callable[[Step], None] | None = None
    ) -> Answer:
        started = time.perf_counter()
        inquiry = self.inquiry(question, photo, scope)
        if on_step:
            inquiry.on_step = on_step
        conclusion = drive(investigate(inquiry, _reader_for(inquiry)), self.model)
        return _answer(inquiry, conclusion, Usage.of(inquiry.trace.steps, time.perf_counter() - started))


def _reader_for(inquiry: Inquiry) -> Reader:
    if inquiry.strategy.one_shot_prompt:
        return OneShotReader(inquiry)
    return GuidedReader(inquiry) if inquiry.profile.name == "guided" else FreeReader(inquiry)


def _answer(inquiry: Inquiry, conclusion: Conclusion, usage: Usage) -> Answer:
    trace, guess = inquiry.trace, conclusion.guess
    if conclusion.objection is None:
        citations = dict.fromkeys(Citation(entry.source, entry.quote) for entry in conclusion.evidence)
        return Answer(True, guess, conclusion.explanation, guess, list(citations), [], usage, trace)
    failed = bool(trace.steps and trace.steps[-1].error and not guess)
    text = f"{'No answer' if failed else 'Not in these files'}: {conclusion.objection}."
    if stale := inquiry.scope.stale:
        text += f" Files that have changed or gone were left out ({len(stale)}); index again to include them."
    # The reasoning behind a withheld answer would give that answer away.
    explanation = "" if guess else conclusion.explanation
    closest = [hit for node in trace.graph for hit in node.hits][:_CLOSEST]
    return Answer(False, text, explanation, guess, [], closest, usage, trace)
