"""How an answer was reached, in plain words: as it happens, and afterwards as a graph of steps."""

from typing import Any

from seecite.agent.answer import Answer
from seecite.agent.trace import Event, Intent, Node, Step, Text
from seecite.core.source import Source
from seecite.serve.workspace.places import Places

_PLACES_A_STEP = 6
_TOOLS = {
    "search": "Searched for",
    "find": "Looked for the exact words",
    "files": "Listed the files",
    "outline": "Looked at the contents of",
    "view": "Looked at",
    "zoom": "Looked closely at",
    "query": "Worked through a table",
    "calculate": "Calculated",
}
_CALLS = {"read": "Read what was found", "answer": "Drafted an answer", "verify": "Checked it against the sources"}


def progress_of(event: Event) -> dict[str, str] | None:
    """A `line` to show while waiting, or the next piece of the answer's `text`."""
    match event:
        case Text():
            return {"text": event.text}
        case Node():
            return {"line": f"{_title(event)}: {event.query}" if event.query else _title(event)}
        case Intent(referent=referent) if referent:
            return {"line": f"In the photo: {referent}"}
        case Step(purpose=purpose, error=None) if purpose in _CALLS:
            return {"line": _CALLS[purpose]}
    return None


def _title(node: Node) -> str:
    if node.kind != "search":
        return node.kind.capitalize()
    return _TOOLS.get(node.tool, node.tool.capitalize()) if node.query or node.tool != "search" else "Searched by photo"


def steps_of(answer: Answer, places: Places) -> list[dict[str, Any]]:
    trace = answer.trace
    lineage, cited = trace.lineage([trace.graph[-1].id]), {(each.source, each.quote) for each in answer.citations}

    def step(node: Node) -> dict[str, Any]:
        # Only what was cited is marked. The rest may be a small model's wrong guess.
        used = dict.fromkeys((each.source, each.quote) for each in node.evidence if (each.source, each.quote) in cited)
        seen: dict[str, Source] = {}  # The best place in each file.
        for hit in node.hits:
            seen.setdefault(hit.source.path, hit.source)
        return {
            "id": node.id,
            "parents": node.parents,
            "kind": node.kind,
            "title": _title(node),
            "words": node.query,
            "thought": node.thought * answer.answered,
            "leads_to_answer": node.id in lineage,
            "used": [{"place": places.marked(source, quote), "quote": quote} for source, quote in used],
            "seen": [places.unmarked(source) for source in list(seen.values())[:_PLACES_A_STEP]],
            "more_seen": max(len(seen) - _PLACES_A_STEP, 0),
        }

    return list(map(step, trace.graph))
