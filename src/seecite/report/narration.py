"""A line of plain words for each thing that the agent does."""

from seecite.agent.trace import Event, Intent, Node, Notice, Step

_DOING = {
    "restate": "Took the conversation into account",
    "bind": "Worked out what is asked",
    "label": "Wrote a topic's title",
    "route": "Chose where to search",
    "caption": "Described a picture",
    "read": "Read what was found",
    "plan": "Chose the next step",
    "answer": "Drafted an answer",
    "verify": "Checked it against the sources",
}


def narrated(event: Event) -> str | None:
    match event:
        case Intent(referent=referent):
            return f"In the photo: {referent}" if referent else None
        case Node(id=number, tool=tool, query=query) if tool != "search":
            return " ".join(f"Step {number}: {tool} {query}".split())
        case Node(id=number, query=query, hits=hits, units=units):
            where = ", ".join(unit.title for unit in units if unit.title)
            best = f"best of {len(hits)}: {hits[0].source}" if hits else "nothing"
            return f"Search {number}: {query or 'the photo'}{f' (in {where})' if where else ''} → {best}"
        case Step(purpose=purpose, error=error, reply=reply):
            done = f"Reply not usable: {error}" if error else _DOING.get(purpose, "Asked the model")
            return f"  {done} ({reply.seconds:.1f} s)"
        case Notice(text=text):
            return f"  {text}"
    return None
