"""A reply as Markdown, for chat front ends and other frameworks."""

import re

from seecite.agent.answer import Answer, Citation
from seecite.report.outcomes import is_shown_already, marked_runs, other_hits, passage_lead

_RULE = "\n\n---\n"


def answer_markdown(answer: Answer) -> str:
    """The reply, and under a rule its caveats, working and sources."""

    def cited(number: int, citation: Citation) -> str:
        words = f"“{citation.quote}”" if citation.quote else "seen"
        return f"[{number}] {citation.source}" + f": {words}" * (not is_shown_already(citation, answer))

    sources = [cited(number, citation) for number, citation in enumerate(answer.citations, 1)]
    sources += (f"{'See also' if answer.citations else 'Closest'}: {hit.source}" for hit in other_hits(answer))
    notes = [
        *(f"**Note:** {escaped(caveat)}" for caveat in answer.caveats),
        escaped(answer.explanation),
        *(escaped(" ".join(line.split())) for line in sources),
    ]
    reply = _passage(answer) if answer.outcome == "passage" else escaped(answer.text)
    return _RULE.join(filter(None, [reply, "\n\n".join(filter(None, notes))]))


def reply_in(markdown: str) -> str:
    """The reply's own words, from what `answer_markdown` wrote."""
    return markdown.partition(_RULE)[0].replace("**", "").replace("\\", "")


def escaped(text: str) -> str:
    """Front ends render Markdown, where a document's words could otherwise become a link, a picture or a heading.

    Lines stay apart, by the two spaces that end them.
    """
    inert = re.sub(r"[\\`*<]|!(?=\[)|(?<=\])[(:]|^[#>=]|^-(?=-)", lambda mark: f"\\{mark[0]}", text, flags=re.M)
    return re.sub(r"(?<=[^\n])\n", "  \n", inert)


def _passage(answer: Answer) -> str:
    text = "".join(f"**{escaped(run)}**" if is_key else escaped(run) for run, is_key in marked_runs(answer))
    lines = [f"**{escaped(answer.heading)}**", ""] * bool(answer.heading) + text.split("\n")
    return f"*{passage_lead(answer)}*\n\n" + "\n".join(f"> {line}" for line in lines)
