"""The server's past answers. Each lasts for as long as the files that it cites, and never quotes one that has gone."""

import json
import logging
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from seecite.agent.answer import Answer
from seecite.agent.trace import Node, Trace
from seecite.core.errors import LibraryError, MissingPathError
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.records import FileRecord
from seecite.library import Library
from seecite.serve.kept import KeptFiles

log = logging.getLogger(__name__)

KEPT = 200
"""How many answers are listed, and how many are kept of those that are in no conversation."""
_NAME = re.compile(r"[0-9a-f-]{1,60}")
_UNTRACEABLE = {"label", "route", "restate"}
"""Steps whose prompts quote files that the trace does not name: topics' examples and titles, and earlier answers."""


@dataclass(frozen=True)
class _Record:
    digests: dict[str, str]
    """Of every file whose text it may hold, when the question was asked."""
    value: Answer
    titles_traced: bool = False
    """Whether those files include the examples that its topics' titles were written from."""
    premises: Sequence[str] = ()
    """The files that the question quotes."""

    @property
    def _support(self) -> set[str]:
        answer = self.value
        uncited = [] if answer.answered else answer.trace.evidence
        return {
            *self.premises,
            *(each.source.path for each in answer.citations),
            *(each.source.path for each in uncited),
        }

    def gist(self) -> Gist:
        answer, cited = self.value, {path: self.digests[path] for path in self._support & self.digests.keys()}
        return Gist(answer.trace.question, answer.text, answer.answered, cited)

    def less(self, has_gone: Callable[[str, str], bool]) -> _Record | None:
        """The record without anything that came from the files which have gone. None if the answer rests on one."""
        gone = {path for path, digest in self.digests.items() if has_gone(path, digest)}
        if gone & self._support:
            return None
        answer = self.value
        steps = [step for step in answer.trace.steps if step.purpose not in _UNTRACEABLE]
        graph = answer.trace.graph if self.titles_traced and not gone else list(map(_untitled, answer.trace.graph))
        answer = replace(answer, trace=replace(answer.trace, steps=steps, graph=graph))
        digests = {path: digest for path, digest in self.digests.items() if path not in gone}
        return _Record(digests, _redacted(answer, gone), True, self.premises)


_JSON = TypeAdapter(_Record)


@dataclass(frozen=True)
class Gist:
    """What a list shows of an answer."""

    question: str
    text: str
    answered: bool
    cited: dict[str, str]
    """The digests of the files that it rests on, by path."""


def new_name(conversation: str | None = None) -> str:
    """For an answer or a conversation. Names sort by time, and an answer's ends in its conversation's."""
    return "-".join(filter(None, [f"{time.time_ns() // 10**6}{secrets.token_hex(4)}", conversation]))


def conversation_of(name: str) -> str:
    return name.rpartition("-")[2]


def time_of(name: str) -> float:
    return int(name[:13]) / 1000 if name[:13].isdecimal() else 0


class History:
    def __init__(self, library: Library) -> None:
        self._library, self._blobs = library, KeptFiles(library.location, layout.ANSWERS)
        self._gists: dict[str, tuple[str | None, Gist]] = {}
        """By name, each with its file's stamp."""

    def keep(
        self, answer: Answer, files: Mapping[str, FileRecord], name: str | None = None, premises: Sequence[str] = ()
    ) -> str:
        """Save an answer and return its name. `files` is what the library held when the question was asked."""
        name, topics = name or new_name(), self._library.tools().topics
        titles = {route.id: route.title for node in answer.trace.graph for route in node.units if route.title}
        labels = topics.labels(titles.keys() & topics.sizes().keys())
        traced = titles == {topic: label.title for topic, label in labels.items()}
        paths = _paths_in(answer) | {item.source.path for topic in labels for item in topics.examples(topic)}
        digests = {path: files[path].digest if path in files else "" for path in (*paths, *premises)}
        record = _Record(digests, answer, traced, premises)
        self.put_back({f"{name}.json": _JSON.dump_json(record.less(lambda path, digest: False) or record)})
        conversations = BlobStore(self._library.location, layout.CONVERSATIONS).names()
        loose = [old for old in self.names() if conversation_of(old) == old and f"{old}.json" not in conversations]
        with suppress(OSError):
            self._blobs.delete(*(f"{old}.json" for old in loose[:-KEPT]))
        return name

    def get(self, name: str) -> Answer:
        try:
            answer = self._shown(name, self.gone_by_now()) if _NAME.fullmatch(name) else None
        except ValidationError:
            raise LibraryError(f"That answer's file, {layout.ANSWERS}/{name}.json, is damaged. Ask again.") from None
        if answer is None:
            raise MissingPathError("That answer is not kept. A file that it rested on may have changed; ask again.")
        return answer

    def discard(self, name: str) -> None:
        if name not in self.names():
            raise MissingPathError("That answer is not kept.")
        self._blobs.delete(f"{name}.json")

    def take(self, conversation: str) -> dict[str, bytes]:
        """Delete a conversation's answers, and give their files."""
        return self._blobs.take(f"{name}.json" for name in self.names() if conversation_of(name) == conversation)

    def put_back(self, saved: Mapping[str, bytes]) -> None:
        for name, content in saved.items():
            self._blobs.write(name, content)
            # Checked after writing, so that a removal at the same moment is seen by one of the two.
            _forget_removed(self._blobs, name, self._library.scope().catalogue.files)

    def listing(self) -> Iterator[dict[str, Any]]:
        """Newest first."""
        has_gone = self.gone_by_now()
        for name in reversed(self.names()[-KEPT:]):
            if gist := self.gist(name, has_gone):
                yield {"id": name, "question": gist.question, "text": gist.text, "answered": gist.answered}

    def gist(self, name: str, has_gone: Callable[[str, str], bool]) -> Gist | None:
        stamp, known = self._blobs.stamp(f"{name}.json"), self._gists.pop(name, None)
        if stamp is None or known is None or known[0] != stamp:
            if (saved := self._blobs.read(f"{name}.json")) is None:
                return None
            try:
                known = stamp, _JSON.validate_json(saved).gist()
            except ValidationError:
                log.warning("Leaving out a past answer whose file, %s/%s.json, is damaged.", layout.ANSWERS, name)
                return None
        self._gists[name] = known
        return None if any(starmap(has_gone, known[1].cited.items())) else known[1]

    def names(self) -> list[str]:
        return sorted(name.removesuffix(".json") for name in self._blobs.names() if name.endswith(".json"))

    def _shown(self, name: str, has_gone: Callable[[str, str], bool]) -> Answer | None:
        saved = self._blobs.read(f"{name}.json")
        record = None if saved is None else _JSON.validate_json(saved).less(has_gone)
        return record.value if record else None

    def gone_by_now(self) -> Callable[[str, str], bool]:
        """A file also counts as gone if it has changed on the disk, and the library has yet to notice."""
        scope = self._library.scope()
        scope.allow_offline = True
        return lambda path, digest: not scope.is_current(path) or scope.catalogue.files[path].digest != digest


def forget_removed(location: str, files: Mapping[str, FileRecord]) -> None:
    """The removal hook."""
    blobs = BlobStore(location, layout.ANSWERS)
    for name in blobs.names():
        _forget_removed(blobs, name, files)


def _forget_removed(blobs: BlobStore, name: str, files: Mapping[str, FileRecord]) -> None:
    left, saved = None, blobs.read(name)
    with suppress(ValidationError):  # There is no telling what a damaged one quotes.
        left = _JSON.validate_json(saved or b"").less(lambda path, old: path not in files or files[path].digest != old)
    if left is None:
        blobs.delete(name)
    elif (content := _JSON.dump_json(left)) != saved:
        blobs.write(name, content)


def _paths_in(value: Answer | Node) -> set[str]:
    paths: set[Any] = set()
    json.loads(to_json(value), object_hook=lambda fields: paths.add(fields.get("path")))
    return paths - {None}


def _untitled(node: Node) -> Node:
    return replace(node, units=[replace(route, title=None, query="") for route in node.units])


def _redacted(answer: Answer, gone: set[str]) -> Answer:
    """Once a model has seen a file, anything that it writes may quote it. Only the answer and its quotes are kept."""
    trace = answer.trace
    if not gone or gone.isdisjoint(_paths_in(answer)):
        return answer
    first_seen = min((node.id for node in trace.graph if not gone.isdisjoint(_paths_in(node))), default=1)

    def redacted(node: Node) -> Node:
        return replace(
            node,
            query=node.query if node.id <= first_seen or node.kind == "answer" else "",
            thought="",
            summary="",
            hits=[hit for hit in node.hits if gone.isdisjoint([hit.source.path, (hit.picture or hit.source).path])],
            evidence=[
                replace(entry, finding=entry.quote or "") if entry.relevant else entry
                for entry in node.evidence
                if entry.source.path not in gone
            ],
            listed=[place for place in node.listed if place.path not in gone],
            visuals=[visual for visual in node.visuals if visual.source.path not in gone],
        )

    graph = list(map(redacted, trace.graph))
    left: Trace = replace(
        trace, graph=graph, steps=[], notices=[], retrieved=[s for s in trace.retrieved if s.path not in gone]
    )
    closest = [hit for hit in answer.closest if any(hit in node.hits for node in graph)]
    told_of = (place for node in trace.graph for place in node.listed)
    was_read = any(source.path in gone for source in (*trace.retrieved, *told_of))
    if answer.outcome == "not_found":  # A refusal may say what was found instead.
        answer = replace(answer, text="Not in these files.")
    explanation, guess = ("", answer.text * answer.answered) if was_read else (answer.explanation, answer.guess)
    return replace(answer, explanation=explanation, guess=guess, closest=closest, trace=left)
