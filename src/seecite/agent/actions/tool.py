"""A tool's call as the model writes it, and the action that makes it a node of the memory graph."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict

from seecite.agent.actions.search import SearchAction
from seecite.agent.episode import Episode, Observation
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.fields import JsonReply
from seecite.agent.prompting.views import View
from seecite.core.errors import MissingPathError, UnreadableError, UsageError
from seecite.core.items import Item
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import Source


def _as_enum(schema: dict[str, Any]) -> None:
    """More servers know `enum` than `const`."""
    schema["properties"]["tool"]["enum"] = [schema["properties"]["tool"].pop("const")]


class ToolCall(JsonReply):
    model_config = ConfigDict(json_schema_extra=_as_enum)

    tool: Any

    @abstractmethod
    def __str__(self) -> str:
        """What is asked for, in words that follow the tool's name."""

    @abstractmethod
    def use(self, episode: Episode) -> Observation:
        """The result. An error that names a mistake in the call is shown to the model."""

    def action(self, episode: Episode, parents: Sequence[int], thought: str) -> ToolAction | SearchAction:
        return ToolAction(self, parents, thought)

    def is_repeat(self, episode: Episode) -> bool:
        return self.action(episode, (), "").identity in episode.state.searched


@dataclass(frozen=True)
class ToolAction:
    call: ToolCall
    parents: Sequence[int] = (0,)
    thought: str = ""

    @property
    def identity(self) -> tuple[object, ...]:
        return (self.call.model_dump_json(),)

    def run(self, episode: Episode) -> Steps[Observation | None]:
        yield from ()
        state, call = episode.state, self.call
        if self.identity in state.searched:
            state.notice("repeat", f"Did not do this again: {call.tool} {call}.")
            return None
        state.searched.add(self.identity)
        state.open_node(str(call), self.parents, thought=self.thought)
        state.node.tool = call.tool
        try:
            observation = call.use(episode)
        except (UsageError, MissingPathError, UnreadableError) as error:
            observation = Observation(remark=f"It failed: {error}")
        views = [view for view in observation.views if not view.places]
        state.node.hits = [RetrievedItem(view.item, view.spans).hit for view in views]
        state.node.listed = list(dict.fromkeys([*state.node.listed, *(p for v in observation.views for p in v.places)]))
        state.emit(state.node)
        return observation


def report(lines: Sequence[str], places: Sequence[Source]) -> Observation:
    """What a tool says in its own words. It can be cited, if there are places that it was drawn from."""
    if not places:
        return Observation(remark="\n".join(lines))
    return Observation(views=[View(Item(places[0], ""), caption="\n".join(lines), places=places)])


def first_of(lines: Sequence[str], most: int, cure: str) -> list[str]:
    """Up to `most` lines, with a mark in place of the others."""
    return [*lines[:most], *([f"[… and {len(lines) - most} more. {cure}]"] if len(lines) > most else [])]


def in_file(name: str) -> str:
    return f" in {name}" if name else ""
