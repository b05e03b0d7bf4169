from dataclasses import dataclass

from seecite.agent.actions.search import SearchAction
from seecite.agent.agent import Agent
from seecite.agent.episode import Observation, Policy
from seecite.agent.loop import run_episode
from seecite.agent.prompting.caller import drive
from seecite.agent.prompting.views import View
from seecite.agent.strategies import STRATEGIES
from tests.conftest import EXAMPLES
from tests.doubles import ScriptedModel


@dataclass
class OpenPage:
    number: int

    def run(self, episode):
        yield from ()
        episode.state.open_node(f"page {self.number}", [0])
        item = episode.tools.read.page(str(EXAMPLES / "corpus" / "annual-report.pdf"), self.number)
        return Observation(views=[View(item)])


class Scripted(Policy):
    """Takes the given actions, a list to a turn."""

    def __init__(self, episode, *turns):
        super().__init__(episode)
        self.turns, self.observed = list(turns), []

    def observe(self, observation):
        yield from ()
        self.observed.append((bool(observation.hits), [view.source.page for view in observation.views]))

    def plan(self):
        yield from ()
        return self.turns.pop(0)


def test_the_loop_takes_any_policys_actions_and_stops_when_all_are_refused(report):
    model = ScriptedModel()
    episode = Agent(model, STRATEGIES["react"], report.settings).episode("Bikes?", None, report.tools())
    repeat = SearchAction("the bikes")
    episode.policy = Scripted(episode, [OpenPage(2), repeat, OpenPage(1)], [repeat], [OpenPage(2)])
    drive(run_episode(episode), model.generate)
    trace = episode.state.trace
    assert episode.policy.observed == [(True, []), (False, [2, 1])]
    assert [node.query for node in trace.graph] == ["Bikes?", "Bikes?", "page 2", "page 1", ""]
    assert [notice.kind for notice in trace.notices] == ["repeat", "repeat"]
