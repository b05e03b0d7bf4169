"""What the loop works with: an episode, actions, a policy that chooses them, and a profile that supplies the policy."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from seecite.agent.answer import NOTHING_RELEVANT, Conclusion
from seecite.agent.conversation import Turn
from seecite.agent.memory.graph import Memory
from seecite.agent.prompting.caller import ModelCaller, Steps
from seecite.agent.prompting.names import FileNames
from seecite.agent.prompting.views import View
from seecite.agent.state import AgentState
from seecite.agent.strategies import Limits, Strategy
from seecite.agent.trace import Intent, Node
from seecite.core.retrieval import Query, RetrievedItem
from seecite.core.settings import ProfileName, Settings
from seecite.tools.labels import Label
from seecite.tools.toolbox import Toolbox


@dataclass
class Episode:
    """One run of the loop: a question's state, with the parts that work on it."""

    state: AgentState
    model: ModelCaller
    memory: Memory
    tools: Toolbox
    strategy: Strategy
    profile: Profile
    limits: Limits
    settings: Settings

    @cached_property
    def policy(self) -> Policy:
        """The policy depends on the intent, so it is chosen on first use, after binding."""
        return self.profile.policy(self)

    @cached_property
    def names(self) -> FileNames:
        return FileNames(self.tools)


@dataclass(frozen=True)
class Observation:
    """What actions return: a search's hits, and views of places that were asked for."""

    hits: Sequence[RetrievedItem] = ()
    views: Sequence[View] = ()
    remark: str = ""
    """What else the model should know, such as a mistake in its call, or where a long result stops."""
    parts: Sequence[tuple[Node, Observation]] = ()
    """When the results of several actions are given together, each with its node."""


class Action(Protocol):
    """A use of the tools. It opens a node of the memory graph, or adds to the newest one."""

    def run(self, episode: Episode) -> Steps[Observation | None]:
        """Take the action. None means that it was refused, as a repeated search is."""


class Policy(ABC):
    """Decides for one question what to record, what to do next and what to answer."""

    answers_while_reading = False
    """Whether a `read` call's reply is itself a candidate answer. Training rewards it as both."""

    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.state, self.model, self.memory = episode.state, episode.model, episode.memory
        self.conclusion = NOTHING_RELEVANT

    @abstractmethod
    def observe(self, observation: Observation) -> Steps[None]:
        """Record the evidence, summary and visuals of the newest node."""

    def follow_ups(self) -> Sequence[Action]:
        """The actions that carry on with the newest node, such as a zoom. They count as no search."""
        return ()

    def plan(self) -> Steps[Sequence[Action]]:
        """The actions that open the next node, or none to answer."""
        yield from ()
        return ()

    def conclude(self) -> Steps[Conclusion]:
        """Answer or decline. By default, as `observe` has concluded."""
        yield from ()
        return self.conclusion


class Profile(Protocol):
    """How the work is divided between the engine and a class of models. It keeps no state."""

    name: ProfileName
    limits: Limits
    prompts: Path
    """The folder of its own prompt files."""
    findings_are_guesses: bool
    """Whether the model only offers candidates, and the engine decides whether one is given as the answer."""

    def restate(self, episode: Episode, history: Sequence[Turn]) -> Steps[str]:
        """Turn a follow-up into a question that stands on its own."""

    def bind(self, episode: Episode) -> Steps[tuple[Intent | None, str]]:
        """MM-R2's binding: what the question and its photo ask for, and the words of the first search.

        There is no intent yet if the policy's first reply will give it.
        """

    def choose_topics(
        self, episode: Episode, query: Query, shortlist: Sequence[int]
    ) -> Steps[Sequence[int] | Mapping[int, str]]:
        """MM-R2's routing: the topics to search, each perhaps with a query, from a shortlist, likeliest first."""

    def label_topics(self, episode: Episode, topics: Sequence[int]) -> Steps[dict[int, Label]]:
        """The topics' titles and descriptions. Those that are missing are written now."""

    def policy(self, episode: Episode) -> Policy:
        """The policy for the episode's strategy and intent."""
