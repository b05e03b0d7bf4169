"""The one loop. It yields requests and is sent replies, so anything that can generate can drive it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from PIL.Image import Image

from seecite.agent.answer import Answer, Citation, Conclusion, Usage
from seecite.agent.binding import bind
from seecite.agent.conversation import Turn, restate
from seecite.agent.free.reader import FreeReader
from seecite.agent.guided.digest import DigestReader
from seecite.agent.guided.identity import PhotoReader
from seecite.agent.guided.reader import GuidedReader
from seecite.agent.inquiry import Inquiry, NoUsableReplyError, Steps, Value
from seecite.agent.memory import share_out
from seecite.agent.one_shot import OneShotReader
from seecite.agent.planning import is_fresh
from seecite.agent.prompting import Prompts
from seecite.agent.reading import Reader
from seecite.agent.searching import Search, retrieve
from seecite.agent.strategies import PROFILES, Strategy
from seecite.agent.summarising import SummarisingReader
from seecite.agent.trace import Event, Node, Notice, Trace
from seecite.core.errors import ContextOverflowError
from seecite.core.settings import Settings
from seecite.models import extractor
from seecite.models.protocol import Model, Replier
from seecite.tools.toolbox import Toolbox

_CLOSEST = 3


def investigate(inquiry: Inquiry, reader_for: Callable[[Inquiry], Reader]) -> Steps[Conclusion]:
    search: Search | None = yield from bind(inquiry)
    reader = reader_for(inquiry)
    try:
        while search and is_fresh(inquiry, search):
            hits = yield from retrieve(inquiry, search)
            yield from reader.read(hits)
            search = None if _at_limit(inquiry) else (yield from reader.plan())
        conclusion = yield from reader.conclude()
    except NoUsableReplyError as error:
        conclusion = Conclusion(objection=str(error))
    _close(inquiry, conclusion)
    return conclusion


def drive(steps: Steps[Value], model: Replier) -> Value:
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

    def inquiry(self, question: str, photo: Image | None, tools: Toolbox) -> Inquiry:
        profile = PROFILES[self.settings.profile or self.model.profile]
        trace = Trace(question, self.strategy.name, self.model.name, profile.name, memory_pixels=profile.memory_pixels)
        trace.graph.append(Node(0, [], question, "question"))
        return Inquiry(
            question,
            photo,
            tools,
            self.strategy,
            replace(profile, searches=self.settings.searches or profile.searches),
            self.model.grid,
            Prompts(self.settings.prompts),
            partial(extractor.extract, device=self.settings.device),
            trace,
            self.settings.constrain,
        )

    def answer(
        self,
        question: str,
        photo: Image | None,
        tools: Toolbox,
        on_event: Callable[[Event], None] | None = None,
        history: Sequence[Turn] = (),
    ) -> Answer:
        started = time.perf_counter()
        inquiry = self.inquiry(question, photo, tools)
        if on_event:
            inquiry.on_event = on_event
        if history:
            inquiry.question = inquiry.node.query = drive(restate(inquiry, history), self.model)
        conclusion = drive(investigate(inquiry, reader_for), self.model)
        return _answer(inquiry, conclusion, Usage.of(inquiry.trace.steps, time.perf_counter() - started))


def reader_for(inquiry: Inquiry) -> Reader:
    if inquiry.strategy.one_shot_prompt:
        return OneShotReader(inquiry)
    if not inquiry.strategy.records:
        return SummarisingReader(inquiry)
    if not inquiry.guided:
        return FreeReader(inquiry)
    if inquiry.intent.answer_type == "overview":
        return DigestReader(inquiry)
    return PhotoReader(inquiry) if inquiry.intent.referent else GuidedReader(inquiry, inquiry.question, inquiry.photo)


def _at_limit(inquiry: Inquiry) -> bool:
    trace, profile = inquiry.trace, inquiry.profile
    if reached := len(trace.searches) >= profile.searches or len(trace.retrieved) >= profile.sources:
        inquiry.notice(
            Notice("limit", f"Stopped at the limit: {profile.searches} searches or {profile.sources} sources.")
        )
    return reached


def _close(inquiry: Inquiry, conclusion: Conclusion) -> None:
    """Add the answer's node, under the nodes that it rests on. A withheld guess stays out of it."""
    trace = inquiry.trace
    share_out(inquiry)
    holding = [node.id for node in trace.searches if any(entry in conclusion.evidence for entry in node.evidence)]
    parents = list(conclusion.parents or holding or [trace.graph[-1].id])
    trace.graph.append(Node(len(trace.graph), parents, "" if conclusion.objection else conclusion.guess, "answer"))


def _answer(inquiry: Inquiry, conclusion: Conclusion, usage: Usage) -> Answer:
    trace, guess = inquiry.trace, conclusion.guess
    if conclusion.objection is None:
        citations = dict.fromkeys(Citation(entry.source, entry.quote) for entry in conclusion.evidence)
        return Answer(True, guess, conclusion.explanation, guess, list(citations), [], usage, trace)
    failed = bool(trace.steps and trace.steps[-1].error and not guess)
    text = f"{'No answer' if failed else 'Not in these files'}: {conclusion.objection}."
    if stale := inquiry.tools.files.stale:
        text += f" Files that have changed or gone were left out ({len(stale)}); index again to include them."
    text = f"{text} {inquiry.tools.files.to_come}".rstrip()
    # The reasoning behind a withheld answer would give that answer away.
    explanation = "" if guess else conclusion.explanation
    closest = list({hit.source: hit for node in trace.graph for hit in node.hits}.values())[:_CLOSEST]
    return Answer(False, text, explanation, guess, [], closest, usage, trace)
