"""What each token of an episode was for: the node that it helped to make, and the scope of its rewards."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from seecite.agent.answer import Conclusion
from seecite.agent.baselines.one_shot import Tag
from seecite.agent.episode import Episode
from seecite.agent.trace import Node, Step
from seecite.core.items import Span
from seecite.core.source import Source
from seecite.evaluation.shown import matches
from seecite.models.protocol import Request
from seecite.training.data.tasks import Task, lies_in
from seecite.training.methods import RewardScope, TokenAction

UNTRAINED = ("label", "caption")
"""Calls that describe the library, and are no part of answering a question."""

Parts = list[tuple[Span, TokenAction]]
_BY_BLOCK: dict[str, RewardScope] = {
    Tag.OBSERVE: "observation",
    Tag.EVIDENCE: "perception",
    Tag.THINK: "thought",
    Tag.ANSWER: "derivation",
}
_BETWEEN_ELEMENTS = re.compile(r"[\s,]*")


class Attribution:
    """Divides a finished episode's replies among its nodes. `requests` has one for each step of its trace."""

    def __init__(self, episode: Episode, conclusion: Conclusion, requests: Sequence[Request]) -> None:
        self._episode, self._conclusion, self._requests = episode, conclusion, requests
        self._trace = trace = episode.state.trace
        self._answer = trace.graph[-1].id
        reads = [at for at, step in enumerate(trace.steps) if step.purpose == "read"]
        self._glances = reads if episode.policy.answers_while_reading else []

    def actions(self, number: int, positions: Sequence[int]) -> list[TokenAction]:
        """For the tokens of a step's reply that end at these offsets."""
        parts, rest = self._parts(number, self._trace.steps[number])
        return [next((own for span, own in parts if span.start < end <= span.end), rest) for end in positions]

    def dead_ends(self) -> frozenset[int]:
        """The nodes that the answer does not descend from, and the glances that it does not rest on."""
        nodes = {*(node.id for node in self._trace.searches), *map(self._glance_node, self._glances)}
        return frozenset(nodes - self._trace.lineage([self._answer]))

    def valuable(self, task: Task) -> frozenset[int]:
        """The nodes that brought evidence, by whichever tool, and the glances that read it rightly in vain."""
        observations, steps = self._episode.memory.observations, self._trace.steps
        right = (at for at in self._glances if task.answerable and matches(task, steps[at].reply.text.strip()))
        in_vain = {self._glance_node(at) for at in right if any(map(task.place_of, self._seen(at)))} - {self._answer}
        return frozenset(in_vain).union(
            node.id
            for node in self._trace.searches
            if any(task.place_of(each.source) for each in (*node.hits, *observations.get(node.id, ())))
        )

    def _parts(self, number: int, step: Step) -> tuple[Parts, TokenAction]:
        """The parts of a reply that have a purpose of their own, and the purpose of the rest."""
        if self._episode.strategy.tagged:
            blocks = [(span, TokenAction(self._answer, _BY_BLOCK[tag])) for tag, span in step.offsets.items()]
            return blocks, TokenAction(self._answer, "other")
        if number in self._glances:
            return [], TokenAction(self._glance_node(number), "glance")
        if step.offsets.keys() & {"evidence", "actions"}:
            return self._turn(number, step), TokenAction(self._answer, "derivation")
        by_purpose = {
            "bind": TokenAction(step.node + 1, "derivation"),
            "plan": TokenAction(step.node + 1, "derivation"),
            "route": TokenAction(step.node, "routing"),
            "read": TokenAction(step.node, "perception"),
        }
        return [], by_purpose.get(step.purpose, TokenAction(self._answer, "derivation"))

    def _turn(self, number: int, step: Step) -> Parts:
        """One reply reads and acts. An entry belongs to the node of its source, and an action to the node it opens."""
        parts, shown = Parts(), self._episode.memory.shown
        for span, entry in _elements(step, "evidence"):
            is_known = isinstance(source := entry.get("source"), int) and 1 <= source <= len(shown)
            parts.append(
                (span, TokenAction(shown[entry["source"] - 1].node.id if is_known else self._answer, "perception"))
            )
        if "evidence" in step.offsets:
            parts.append((step.offsets["evidence"], TokenAction(step.node, "perception")))
        opened = self._opened_after(number)
        for span, call in _elements(step, "actions"):
            # An action that was refused opened nothing, and is never masked.
            if node := next((node for node in opened if _was_opened_by(node, call)), None):
                opened.remove(node)
                parts.append((span, TokenAction(node.id, "routing" if node.tool == "search" else "derivation")))
        return parts

    def _opened_after(self, number: int) -> list[Node]:
        steps = self._trace.steps
        later = (step.node for step in steps[number + 1 :] if step.purpose not in (*UNTRAINED, "route"))
        last = next(later, self._answer)
        return [node for node in self._trace.searches if steps[number].node < node.id <= last]

    def _seen(self, number: int) -> list[Source]:
        return [view.item.source for view in self._requests[number].values["views"]]

    def _glance_node(self, number: int) -> int:
        """The answer's, if that rests on what the glance saw, as an abstention does on all. Or else its own."""
        seen, cited = self._seen(number), self._conclusion.evidence
        is_used = not cited or any(lies_in(entry.source, source) for entry in cited for source in seen)
        return self._answer if is_used else -1 - number


def _was_opened_by(node: Node, call: dict[str, Any]) -> bool:
    return node.tool == call.get("tool") and (
        node.tool != "search" or node.query.strip() == str(call.get("query")).strip()
    )


def _elements(step: Step, name: str) -> Iterator[tuple[Span, dict[str, Any]]]:
    """The objects of a list in a JSON reply, each with its place."""
    text, (start, end) = step.reply.text, step.offsets.get(name, Span(0, 0))
    position = start + 1 if text[start:end].startswith("[") else end
    while (gap := _BETWEEN_ELEMENTS.match(text, position)) and gap.end() < end - 1:
        element, position = json.JSONDecoder().raw_decode(text, gap.end())
        if isinstance(element, dict):
            yield Span(gap.end(), position), element
