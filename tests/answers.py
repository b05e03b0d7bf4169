"""An answer of each outcome, made by hand for the tests of interfaces."""

from dataclasses import replace

from seecite import Answer, Citation, Hit, Trace, Usage
from seecite.agent.trace import Node
from seecite.core.items import Span


def not_found(**more):
    trace = Trace("Which?", "full", "scripted", "guided", graph=[Node(0, [], "Which?", "question")])
    return replace(Answer(False, "Not in these files.", "", "", [], [], Usage(0, 0, 0, 0, 0), trace), **more)


def answer_of(text, source, quote, **more):
    return not_found(answered=True, text=text, guess=text, citations=[Citation(source, quote)], **more)


def passage_of(text, source, *key_words, **more):
    marks = [Span(text.index(word), text.index(word) + len(word)) for word in key_words]
    return not_found(text=text, citations=[Citation(source, text)], closest=[Hit(source, text, 1)], marks=marks, **more)
