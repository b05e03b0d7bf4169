"""A conversation as it is shown: each turn with its answer and evidence, or with the reason that it has none."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from seecite.agent.answer import Answer
from seecite.core.errors import LibraryError, MissingPathError
from seecite.report.outcomes import other_hits, passage_lead
from seecite.serve.history import History, time_of
from seecite.serve.workspace.conversations import Conversation, Turn
from seecite.serve.workspace.places import Places
from seecite.serve.workspace.results import excerpt
from seecite.serve.workspace.sources import condition_of
from seecite.serve.workspace.turns import STOPPED


@dataclass(frozen=True)
class Thread:
    history: History
    places: Places
    running: Collection[str]
    """The turns that are being answered. Taken before the conversation is read, so that none seems cut short."""

    def of(self, conversation: Conversation) -> dict[str, Any]:
        return {"id": conversation.id, "title": conversation.title, "turns": list(map(self._turn, conversation.turns))}

    def _turn(self, turn: Turn) -> dict[str, Any]:
        asked = {
            "id": turn.id,
            "question": turn.question,
            "asked": time_of(turn.id),
            "within": list(map(self.places.tree.label_of, turn.within)),
            "has_photo": turn.has_photo,
            "about": None,
        }
        if (about := turn.about) and self.places.scope.is_current(about.source.path):
            quote = None if about.source.box else about.quote
            asked["about"] = {"place": self.places.marked(about.source, quote), "quote": quote}
        return asked | self._outcome(turn)

    def _outcome(self, turn: Turn) -> dict[str, Any]:
        if turn.error:
            return {"state": "stopped" if turn.error == STOPPED else "failed", "reason": turn.error}
        if turn.cited is None and turn.id in self.running:
            return {"state": "running"}
        if turn.cited is None:
            return {"state": "failed", "reason": "The server stopped before it had answered."}
        try:
            return {"state": "done", "answer": self._answer(self.history.get(turn.id), turn)}
        except MissingPathError:
            return {"state": "withdrawn", "reason": self._why_withdrawn(turn.cited)}
        except LibraryError as error:
            return {"state": "withdrawn", "reason": str(error)}

    def _answer(self, answer: Answer, turn: Turn) -> dict[str, Any]:
        places, trace = self.places, answer.trace
        places.load(citation.source for citation in answer.citations)
        shown = {
            name: getattr(answer, name) for name in ("outcome", "text", "heading", "marks", "explanation", "caveats")
        }
        return shown | {
            "lead": passage_lead(answer) if answer.outcome == "passage" else None,
            "taken_as": trace.graph[0].query if trace.graph[0].query != trace.question and not turn.about else None,
            "citations": [
                {"place": places.marked(each.source, each.quote), "quote": each.quote} for each in answer.citations
            ],
            "closest": [
                {"place": places.unmarked(hit.source), "text": excerpt(hit.text)} for hit in other_hits(answer)
            ],
            "seconds": answer.usage.seconds,
        }

    def _why_withdrawn(self, cited: list[str]) -> str:
        for document in cited:
            if (record := self.places.scope.catalogue.by_id.get(document)) is None:
                return "It rested on a file that has been moved or removed."
            if (state := condition_of(record).state) in ("changed", "missing"):
                what = "has changed" if state == "changed" else "was moved or deleted"
                return f"It rested on {self.places.tree.name_of(record.path)}, which {what}."
        return "A file that it rested on has changed."
