"""The guided profile's limits, and its way through the steps that every strategy shares."""

from collections.abc import Sequence
from pathlib import Path

from seecite.agent.actions.routing import labels_for
from seecite.agent.baselines.one_shot import OneShotPolicy
from seecite.agent.conversation import Turn
from seecite.agent.episode import Episode, Policy, Profile
from seecite.agent.profiles.guided.baselines import GuidedSummaryPolicy, check
from seecite.agent.profiles.guided.candidates import premises_of
from seecite.agent.profiles.guided.follow_ups import restated
from seecite.agent.profiles.guided.photo import PhotoPolicy, region_of
from seecite.agent.profiles.guided.policy import GuidedPolicy
from seecite.agent.prompting.caller import ModelCaller, Steps
from seecite.agent.prompting.views import View
from seecite.agent.strategies import TILE, Limits
from seecite.agent.trace import Intent
from seecite.agent.understanding.question import Question, understand
from seecite.core.items import short_title
from seecite.core.retrieval import Query
from seecite.models.formats import Phrase, ShortAnswer
from seecite.tools.labels import Label

_TOPICS_OFFERED = 3


class GuidedProfile(Profile):
    name = "guided"
    prompts = Path(__file__).parent / "prompts"
    findings_are_guesses = True
    limits = Limits(
        searches=4,
        hits=8,
        sources=8,
        rounds=3,
        passages=1,
        frames=2,
        hit_pixels=TILE,
        zoom_pixels=5 * TILE,
        memory_pixels=3 * TILE,
        reply_tokens=32,
    )

    def policy(self, episode: Episode) -> Policy:
        state = episode.state
        if episode.strategy.one_shot_prompt:
            short_answer = ShortAnswer() if episode.settings.constrain else Phrase()
            return OneShotPolicy(episode, check, short_answer, prose=160, line=100)
        if not episode.strategy.records:
            return GuidedSummaryPolicy(episode)
        question = _understood(episode)
        return PhotoPolicy(episode, question) if state.photo else GuidedPolicy(episode, question, None)

    def restate(self, episode: Episode, history: Sequence[Turn]) -> Steps[str]:
        yield from ()
        return restated(episode.state.question, history, episode.tools)

    def bind(self, episode: Episode) -> Steps[tuple[Intent, str]]:
        yield from ()
        question, photo = _understood(episode), episode.state.photo
        referent = next((phrase.text for phrase in question.of("referent")), "") if photo else ""
        region = region_of(referent, photo, episode.tools) if photo and referent else None
        premises = premises_of(question, episode.tools)
        subjects, periods = tuple(premises.subjects), tuple(premises.periods)
        return Intent(question.text, referent, region, periods, question.answer_type, subjects=subjects), question.text

    def choose_topics(self, episode: Episode, query: Query, shortlist: Sequence[int]) -> Steps[list[int]]:
        if episode.strategy.routing == "boost":
            # The shortlist is nearly always right, and asking a small model would first cost it the titles.
            return list(shortlist[:2])
        offered = shortlist[:_TOPICS_OFFERED]
        labels = yield from self.label_topics(episode, offered)
        shown, digit = [labels[topic] for topic in offered], Phrase(f"[1-{len(offered)}]")
        choice = yield from episode.model.call("route", "route", digit, query=query.words, labels=shown)
        return [topic for number, topic in enumerate(offered, 1) if choice.startswith(str(number))]

    def label_topics(self, episode: Episode, topics: Sequence[int]) -> Steps[dict[int, Label]]:
        return labels_for(episode, topics, _write_label, batch_size=1, keep_rough=True)


def _understood(episode: Episode) -> Question:
    state, question = episode.state, understand(episode.state.question)
    if state.field_name:
        return question.asking_for(state.field_name, "")
    if question.kind != "choice":
        return question
    # The library's own titles tell where a name starts and ends better than the tagger does.
    titled = episode.tools.read.items(episode.tools.search.titled(question.text))
    titles = {short_title(item.title) for item in titled}
    return question.with_subjects(titles) if len(titles) == 2 else question


def _write_label(model: ModelCaller, samples: Sequence[Sequence[View]]) -> Steps[list[Label]]:
    title = yield from model.call("label", "title", Phrase(r"[^\n.]{3,50}\.?"), samples=samples[0])
    description = yield from model.call(
        "label", "title", Phrase(r"[^\n.]{10,140}\.?"), samples=samples[0], describe=True, max_tokens=40
    )
    return [Label(title.rstrip("."), description, rough=True)]
