"""The state of one question, and the one way in which its steps call the model."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from PIL.Image import Image

from seecite.agent.prompting import Parts, Prompts
from seecite.agent.strategies import TILE, Profile, Strategy
from seecite.agent.trace import Event, Evidence, Intent, Node, Notice, ShownMessage, ShownPicture, Step, Trace
from seecite.agent.views import View, fitted
from seecite.core.errors import ContextOverflowError
from seecite.core.items import Item
from seecite.core.source import Source
from seecite.models.extractor import Extractor
from seecite.models.formats import Format, MalformedReplyError
from seecite.models.grids import Grid
from seecite.models.protocol import Message, Picture, Reply, Request
from seecite.tools.toolbox import Toolbox

Value = TypeVar("Value")
Steps = Generator[Request, Reply, Value]
"""Work that yields requests, is sent their replies, and ends with a value."""

_ATTEMPTS = 3
_SMALLEST_SHARE = 1 / 16


class NoUsableReplyError(Exception):
    """The model failed every attempt at one step."""


@dataclass
class Inquiry:
    question: str
    photo: Image | None
    tools: Toolbox
    strategy: Strategy
    profile: Profile
    grid: Grid
    prompts: Prompts
    extractor: Extractor
    trace: Trace
    constrain: bool = True
    on_event: Callable[[Event], None] = lambda event: None
    items: dict[Source, Item] = field(default_factory=dict)
    """The item behind each piece of evidence and each remembered visual."""
    observations: dict[int, list[View]] = field(default_factory=dict)
    """Each node's raw results."""
    searched: set[tuple[object, ...]] = field(default_factory=set)
    _share: float = 1.0
    """The part of its usual text and pixels that a prompt gets. Halved whenever the context overflows."""

    @property
    def node(self) -> Node:
        return self.trace.graph[-1]

    @property
    def intent(self) -> Intent:
        return self.trace.intent or Intent(self.question)

    @property
    def guided(self) -> bool:
        return self.profile.name == "guided"

    @property
    def last_reply(self) -> Reply:
        return self.trace.steps[-1].reply

    def record(self, evidence: Evidence, item: Item) -> None:
        self.node.evidence.append(evidence)
        self.items[evidence.source] = item
        self._note_read([item])

    def notice(self, notice: Notice) -> None:
        self.trace.notices.append(notice)
        self.on_event(notice)

    def affordable(self, views: Sequence[View]) -> list[View]:
        """As many of these as the limit on sources allows."""
        read = set(self.trace.retrieved)
        return [view for view in views if len(read := read | {view.item.source}) <= self.profile.sources]

    def call(
        self,
        purpose: str,
        prompt: str,
        reply_format: Format[Value],
        views: Sequence[View] = (),
        *,
        max_tokens: int | None = None,
        candidates: Sequence[str] = (),
        review: Callable[[Value], str | None] = lambda value: None,
        **values: Any,
    ) -> Steps[Value]:
        """Get a reply in the format, telling the model what was wrong with each one that is not.

        `review` may name a fault in a well-formed reply. The model gets one chance to mend that.
        """
        max_tokens = max_tokens or self.profile.reply_tokens
        values["views"] = views
        repair: tuple[Message, ...] = ()
        usable: list[Value] = []
        failures = 0
        while failures < _ATTEMPTS:
            asked = self._message(prompt, **values)
            request = Request(purpose, (asked, *repair), reply_format, max_tokens, tuple(candidates), values)
            try:
                reply = yield request
            except ContextOverflowError as overflow:
                self._log(request, Reply(""), str(overflow))
                self._shrink(overflow)
                max_tokens = max(min(max_tokens, 512), max_tokens // 2)
                continue
            self._note_read([view.item for view in views])
            try:
                usable.append(_parse(reply, reply_format))
                fault = review(usable[-1]) if len(usable) == 1 else None
            except MalformedReplyError as error:
                fault = str(error)
            self._log(request, reply, fault)
            if fault is None:
                break
            failures += 1
            if reply.cut_off:
                max_tokens *= 2
            repair = (Message("assistant", (reply.text[:4000] or "…",)), self._message("repair", fault=fault))
        if not usable:
            raise NoUsableReplyError(f"the model gave no usable reply in {_ATTEMPTS} tries (the last: {fault})")
        return usable[-1]

    def _message(self, prompt: str, **values: Any) -> Message:
        def draw(subject: View | Image | None) -> Parts:
            if isinstance(subject, View):
                return subject.drawn(self.grid, self._share)
            pixels = max(int(self.profile.hit_pixels * self._share), TILE // 4, self.grid.unit)
            return fitted(subject, None, self.grid, pixels) if subject else ()

        def text(view: View) -> str:
            # The best passages go last to be cut.
            kept = replace(view, spans=view.spans[: max(1, round(len(view.spans) * self._share))])
            return kept.text if self._share > 1 / 4 else kept.text[: int(len(kept.text) * self._share * 2)]

        shared = {"question": self.question, "photo": self.photo, "intent": self.trace.intent, "text": text}
        shared |= {"profile": self.profile.name, "context": self.strategy.context}
        return Message("user", self.prompts.fill(prompt, draw, **(shared | values)))

    def _shrink(self, overflow: ContextOverflowError) -> None:
        if self._share <= _SMALLEST_SHARE:
            raise ContextOverflowError(f"{overflow}, even at a sixteenth of its size. Give the model a longer context.")
        self._share /= 2

    def _note_read(self, items: Sequence[Item]) -> None:
        read = self.trace.retrieved
        read += dict.fromkeys(item.source for item in items if item.source not in read)

    def _log(self, request: Request, reply: Reply, error: str | None) -> None:
        prompt = [ShownMessage(message.role, [_shown(part) for part in message.parts]) for message in request.messages]
        constraint = request.format.json_schema or request.format.grammar
        step = Step(self.node.id, request.purpose, prompt, constraint, reply, request.format.offsets(reply.text), error)
        self.trace.steps.append(step)
        self.on_event(step)


def _parse[Value](reply: Reply, reply_format: Format[Value]) -> Value:
    # Half an object can be mended into valid JSON, but "12" may be the start of "120".
    if reply.cut_off and reply_format.json_schema:
        raise MalformedReplyError("it was cut off; be briefer")
    return reply_format.parse(reply.text)


def _shown(part: str | Picture) -> str | ShownPicture:
    return part if isinstance(part, str) else ShownPicture(part.source, *part.image.size)
