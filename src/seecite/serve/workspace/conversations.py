"""Conversations, kept in the library. Their answers are in the history, which forgets them with their files."""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import TTLCache
from pydantic import TypeAdapter, ValidationError

from seecite.core.errors import LibraryError, MissingPathError
from seecite.core.folding import folded
from seecite.core.source import Source
from seecite.index.storage import layout
from seecite.index.storage.blobs import BlobStore
from seecite.index.storage.records import FileRecord
from seecite.library import Library
from seecite.serve.history import History, conversation_of, time_of
from seecite.serve.kept import KeptFiles

log = logging.getLogger(__name__)

LISTED = 100
_UNDO_SECONDS = 600
_PREVIEW = 140
_LIST_MARKS = re.compile(r"(?m)^- | ?\[\d+]")


@dataclass(frozen=True)
class Selection:
    """The words or region of a file that a question is about."""

    source: Source
    quote: str
    digest: str


@dataclass
class Turn:
    id: str
    """Also the name of its answer."""
    question: str
    within: list[str] = field(default_factory=list)
    """Ids of files and folders."""
    has_photo: bool = False
    about: Selection | None = None
    cited: list[str] | None = None
    """Ids of the files that its answer rests on. None until it has one."""
    error: str | None = None


@dataclass
class Conversation:
    id: str
    title: str
    turns: list[Turn]

    def turn(self, name: str) -> Turn:
        for turn in self.turns:
            if turn.id == name:
                return turn
        raise MissingPathError("That question is not in this conversation.")


_JSON = TypeAdapter(Conversation)


class Conversations:
    """An answer that was asked for outside the web app counts as a conversation of one turn."""

    def __init__(self, library: Library, history: History) -> None:
        self._library, self._history = library, history
        self._files = KeptFiles(library.location, layout.CONVERSATIONS)
        self._deleted: TTLCache[str, tuple[dict[str, bytes], dict[str, bytes]]] = TTLCache(100, _UNDO_SECONDS)
        self._editing = threading.RLock()

    def get(self, name: str) -> Conversation:
        if name.isalnum() and (saved := self._files.read(f"{name}.json")):
            try:
                return _JSON.validate_json(saved)
            except ValidationError:
                raise LibraryError(f"The file {layout.CONVERSATIONS}/{name}.json is damaged.") from None
        if name.isalnum() and (gist := self._history.gist(name, self._history.gone_by_now())):
            return Conversation(name, gist.question, [Turn(name, gist.question, cited=[])])
        raise MissingPathError("This conversation is no longer kept.")

    def save(self, conversation: Conversation) -> None:
        name = f"{conversation.id}.json"
        self._files.write(name, _JSON.dump_json(conversation))
        # After writing, so that a removal is seen by one of the two.
        if any(turn.about for turn in conversation.turns):
            _forget_removed(self._files, name, self._library.scope().catalogue.files)

    @contextmanager
    def editing(self, name: str) -> Iterator[Conversation]:
        with self._editing:
            yield (conversation := self.get(name))
            self.save(conversation)

    def photo(self, turn: Turn) -> bytes | None:
        return self._files.read(f"{turn.id}.jpg") if turn.has_photo else None

    def keep_photo(self, turn: Turn, jpeg: bytes) -> None:
        self._files.write(f"{turn.id}.jpg", jpeg)

    def drop_photo(self, turn: Turn) -> None:
        self._files.delete(f"{turn.id}.jpg")

    def listing(self, words: str = "") -> list[dict[str, Any]]:
        """The latest conversations whose titles, questions or answers hold all these words."""
        wanted, has_gone = folded(words).split(), self._history.gone_by_now()
        latest: dict[str, float] = {}
        for name in sorted([*self._history.names(), *(name.partition(".")[0] for name in self._files.names())]):
            latest[conversation_of(name)] = time_of(name)
        found: list[dict[str, Any]] = []
        for name in sorted(latest, key=latest.__getitem__, reverse=True):
            try:
                found += self._rows(self.get(name), wanted, has_gone)
            except LibraryError as error:
                log.warning("Leaving out a conversation. %s", error)
            except MissingPathError:
                continue
            if len(found) == LISTED:
                break
        return sorted(found, key=lambda row: -row["updated"])

    def delete(self, name: str) -> None:
        """It leaves the disk at once, and is held in memory for a while, for `restore`."""
        with self._editing:
            self.get(name)
            own = [each for each in self._files.names() if conversation_of(each.partition(".")[0]) == name]
            self._deleted[name] = self._files.take(own), self._history.take(name)

    def restore(self, name: str) -> None:
        with self._editing:
            if name not in self._deleted:
                raise MissingPathError("It is too late to bring that conversation back.")
            own, answers = self._deleted.pop(name)
            for each, content in own.items():
                self._files.write(each, content)
            if f"{name}.json" in own:
                _forget_removed(self._files, f"{name}.json", self._library.scope().catalogue.files)
            self._history.put_back(answers)

    def _rows(
        self, conversation: Conversation, wanted: list[str], has_gone: Callable[[str, str], bool]
    ) -> Iterator[dict[str, Any]]:
        """The conversation's row in the list, if it holds the wanted words."""
        gists = (self._history.gist(turn.id, has_gone) for turn in conversation.turns[0 if wanted else -1 :])
        lines = [*(gist.text for gist in gists if gist), *(turn.question for turn in conversation.turns[1:])]
        searched = folded(" ".join([conversation.title, conversation.turns[0].question, *lines]))
        if all(word in searched for word in wanted):
            best = max(lines, key=lambda line: sum(word in folded(line) for word in wanted), default="")
            row = {"id": conversation.id, "title": conversation.title, "preview": _LIST_MARKS.sub("", best)[:_PREVIEW]}
            yield row | {"updated": time_of(conversation.turns[-1].id), "turns": len(conversation.turns)}


def forget_removed(location: str, files: Mapping[str, FileRecord]) -> None:
    """The removal hook. A turn loses the words that were selected in a file which has changed or gone."""
    blobs = BlobStore(location, layout.CONVERSATIONS)
    for name in blobs.names():
        if name.endswith(".json"):
            _forget_removed(blobs, name, files)


def _forget_removed(blobs: BlobStore, name: str, files: Mapping[str, FileRecord]) -> None:
    def has_gone(about: Selection) -> bool:
        return about.source.path not in files or files[about.source.path].digest != about.digest

    try:
        conversation = _JSON.validate_json(blobs.read(name) or b"")
    except ValidationError:  # There is no telling what a damaged one quotes.
        blobs.delete(name)
        return
    turns = [replace(turn, about=None) if turn.about and has_gone(turn.about) else turn for turn in conversation.turns]
    if turns != conversation.turns:
        blobs.write(name, _JSON.dump_json(replace(conversation, turns=turns)))
