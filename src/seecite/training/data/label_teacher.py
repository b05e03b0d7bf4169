"""A teacher for when there is no stronger model: it derives each step's reply from a task's labels."""

import json
from collections.abc import Sequence
from typing import Any

from seecite.agent.baselines.one_shot import tagged_reply
from seecite.agent.episode import Episode
from seecite.agent.grounding.quotes import closest_sentence, occurrences
from seecite.agent.prompting.views import View
from seecite.agent.trace import INSUFFICIENT, NO_RELEVANT_INFORMATION
from seecite.agent.understanding.question import understand
from seecite.core.items import Item, short_title
from seecite.core.values import value_of
from seecite.models.formats import Phrase, Schema, Tagged
from seecite.models.protocol import Model, Reply, Request
from seecite.tools.labels import Label
from seecite.training.data.tasks import Task, gold_topics, gold_words

_LINE_LENGTH = 100


class LabelTeacher:
    """A model whose replies come from the labels. Titles and captions are not in them, so `student` writes those."""

    name = "labels"

    def __init__(self, task: Task, episode: Episode, student: Model) -> None:
        self._task, self._episode, self._student = task, episode, student
        self.profile, self.grid = student.profile, student.grid

    def generate(self, request: Request) -> Reply:
        step = {"bind": self._bind, "route": self._route, "read": self._read, "plan": self._plan}
        step |= {"answer": self._answer, "verify": lambda request: {"reasoning": "", "supported": True}}
        if request.purpose not in step:
            return self._student.generate(request)
        reply = self._turn(request) if "steps" in request.values else step[request.purpose](request)
        if isinstance(request.format, Schema):
            reply = json.dumps(request.format.fields(**reply).model_dump(), ensure_ascii=False)
        return Reply(reply, logprobs=(0.0,))

    def _bind(self, request: Request) -> Any:
        question = self._task.question
        return {"need": question, "answer_type": understand(question).answer_type}

    def _route(self, request: Request) -> Any:
        tools = self._episode.tools
        gold = tools.topics.labels(gold_topics(self._task, tools)).values()
        offered: Sequence[Label] = request.values["labels"]
        numbers = [number for number, label in enumerate(offered, 1) if label in gold]
        return str((numbers or [1])[0]) if isinstance(request.format, Phrase) else {"units": numbers}

    def _read(self, request: Request) -> Any:
        views = request.values["views"]
        findings = self._findings(views)
        summary = " ".join(findings.values())[:240] or NO_RELEVANT_INFORMATION
        if isinstance(request.format, Phrase):
            if not self._episode.strategy.records:
                return summary
            return self._gold if self._settles(views) else NO_RELEVANT_INFORMATION
        return {"summary": summary, "useful": [{"source": number, "priority": 5} for number in findings]}

    def _turn(self, request: Request) -> Any:
        """A reply of the free profile: the evidence, and then the next actions or the answer."""
        shown = [each.view for each in self._episode.memory.shown]
        views, notes = request.values["views"], []
        for number, finding in self._findings(views).items():
            quote = finding if occurrences(finding, views[number - 1].item.text) else ""
            notes.append({"source": shown.index(views[number - 1]) + 1, "finding": finding, "quote": quote})
        titles = dict.fromkeys(short_title(view.item.title) for view in views)
        subjects = [title for title in titles if occurrences(title, self._task.question)]
        reply: dict[str, Any] = {"subjects": subjects, "evidence": notes}
        if self._task.answers and value_of(self._gold):
            reply["answer_type"] = "number"
        if self._task.answerable and not self._missing():
            return reply | {"answer": self._gold}
        if not request.values["closing"] and (actions := self._actions(shown)):
            return reply | {"actions": actions, "parents": self._fruitful() or [0]}
        return reply | {"absent": "Nothing that was found answers the question."}

    def _actions(self, shown: Sequence[View]) -> list[dict[str, Any]]:
        """Read a missing page that is beside one that was shown, or else search for what has been named."""
        beside = {(view.source.path, view.source.page + step) for view in shown if view.source.page for step in (-1, 1)}
        found = {self._task.place_of(view.item.source) for view in shown}
        places = [place for place in self._task.evidence if place not in found and (place.file, place.page) in beside]
        if places and self._task.answerable:
            name = self._episode.names.name
            return [{"tool": "read", "file": name(place.file), "pages": str(place.page)} for place in places]
        return [{"tool": "search", "query": query}] if (query := self._next_query()) else []

    def _next_query(self) -> str | None:
        """Search for a missing piece only once the question or a source has named it, as a student must."""
        episode = self._episode
        read = [view.text for views in episode.memory.observations.values() for view in views]
        known = " ".join([self._task.question, *read])
        titles = [short_title(item.title) for item in self._missing()]
        tried = [node.query for node in episode.state.trace.searches]
        return next((title for title in titles if occurrences(title, known) and title not in tried), None)

    def _plan(self, request: Request) -> Any:
        query = self._next_query()
        if isinstance(request.format, Phrase):
            return f"Search: {query}" if query else "Answer"
        if query is None:
            return {"action": "answer"}
        thought = f"Nothing has been read yet on {query}."
        return {"thought": thought, "action": "search", "query": query, "parents": self._fruitful() or [0]}

    def _answer(self, request: Request) -> Any:
        views = request.values["views"]
        answer = self._gold if self._task.answerable and not self._missing(views) else INSUFFICIENT
        if isinstance(request.format, Phrase):
            return answer
        if isinstance(request.format, Tagged):
            findings = {number: _line(finding) for number, finding in self._findings(views).items()}
            entries = [findings.get(number, NO_RELEVANT_INFORMATION) for number in range(1, len(views) + 1)]
            thought = f"Sources that bear on the question: {', '.join(map(str, findings)) or 'none'}."
            return tagged_reply(_line("; ".join(view.item.title for view in views)), entries, thought, answer)
        return {"parents": self._fruitful(), "answer": answer}

    @property
    def _gold(self) -> str:
        answer = self._task.answers[0]
        return answer.capitalize() if answer in ("yes", "no") else answer

    def _findings(self, views: Sequence[View]) -> dict[int, str]:
        """The finding in each view that is evidence, by the view's number."""
        findings = {}
        for number, view in enumerate(views, 1):
            if self._task.answerable and self._task.place_of(view.item.source):
                nearest = closest_sentence(self._task.question, view.item)
                seen = self._gold if view.shows_pixels or not nearest else " ".join(view.item[nearest].split())
                findings[number] = gold_words(self._task, view.item) or seen
        return findings

    def _settles(self, views: Sequence[View]) -> bool:
        relevant = [view for view in views if self._task.answerable and self._task.place_of(view.item.source)]
        places = {self._task.place_of(view.item.source) for view in relevant}
        is_all = bool(relevant) and len(places) == len(self._task.evidence)
        is_visible = any(view.shows_pixels for view in relevant) or self._task.wants_a_verdict
        return (is_all and is_visible) or any(occurrences(self._gold, view.text) for view in relevant)

    def _missing(self, views: Sequence[View] = ()) -> list[Item]:
        """The first item of each piece of evidence that has not been shown."""
        episode, task = self._episode, self._task
        observed = [view for own in episode.memory.observations.values() for view in own]
        shown = {task.place_of(view.item.source) for view in (*observed, *views)}
        openings = (episode.tools.read.first_item(place.file) for place in task.evidence if place not in shown)
        return list(filter(None, openings))

    def _fruitful(self) -> list[int]:
        observations = self._episode.memory.observations.items()
        return [node for node, views in observations if any(self._task.place_of(view.item.source) for view in views)]


def _line(words: str) -> str:
    return words.replace("<", " ")[:_LINE_LENGTH]
