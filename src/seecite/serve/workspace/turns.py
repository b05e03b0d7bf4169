"""Asking in a conversation. A question goes on when its page is closed, and any page can follow its progress."""

import io
import logging
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PIL.Image import Image

from seecite.agent.answer import Answer
from seecite.agent.conversation import RECENT_TURNS
from seecite.agent.trace import Event
from seecite.core.errors import BusyError, MissingPathError, SeeciteError, first_line
from seecite.index.storage.records import FileRecord
from seecite.index.storage.rows import file_id
from seecite.library import Library
from seecite.readers import picture, pixels
from seecite.serve.api.jobs import Ticket
from seecite.serve.api.questions import Questions
from seecite.serve.documents import paths_of
from seecite.serve.history import History, conversation_of, new_name
from seecite.serve.workspace.conversations import Conversation, Conversations, Selection, Turn
from seecite.serve.workspace.steps import progress_of

log = logging.getLogger(__name__)

STOPPED = "Stopped."
_REGION_EDGE = 1024
_LONGEST_TITLE = 120


@dataclass
class Running:
    """A question that is being answered."""

    ticket: Ticket
    progress: list[dict[str, str]] = field(default_factory=list)


class Turns:
    def __init__(self, library: Library, questions: Questions, history: History, conversations: Conversations) -> None:
        self._library, self._questions, self._history, self._conversations = library, questions, history, conversations
        self.running: dict[str, Running] = {}
        """By turn."""
        self._changing = threading.RLock()

    def ask(
        self, name: str | None, question: str, within: list[str], photo: Image | None, about: Selection | None
    ) -> Conversation:
        """Add a turn to a conversation, or start one with it."""
        with self._changing:
            title = " ".join(question.split())[:_LONGEST_TITLE]
            conversation = self._conversations.get(name) if name else Conversation(new_name(), title, [])
            if any(turn.id in self.running for turn in conversation.turns):
                raise BusyError("The last question is still being answered. Wait for it, or stop it.")
            turn = Turn(new_name(conversation.id), question, within, photo is not None, about)
            arguments, files = self._arguments(turn, photo, conversation), self._library.scope().catalogue.files
            on_event, on_end = partial(self._hear, turn, files), partial(self._fail, turn)
            self.running[turn.id] = Running(self._questions.jobs.run(self._questions.work(arguments), on_event, on_end))
            if photo:
                self._conversations.keep_photo(turn, picture.jpeg(photo))
            conversation.turns.append(turn)
            self._conversations.save(conversation)
            return conversation

    def ask_again(self, name: str, earlier: str) -> Conversation:
        """The same question, photo and files. It takes the place of a turn that never had an answer."""
        with self._changing:
            turn = self._conversations.get(name).turn(earlier)
            kept = self._conversations.photo(turn)
            self.ask(name, turn.question, turn.within, picture.load(io.BytesIO(kept)) if kept else None, turn.about)
            with self._conversations.editing(name) as conversation:
                if turn.cited is None:
                    conversation.turns.remove(turn)
                    self._conversations.drop_photo(turn)
            return conversation

    def stop(self, turn: Turn) -> None:
        self._end(turn, error=STOPPED)

    def _arguments(self, turn: Turn, photo: Image | None, conversation: Conversation) -> dict[str, Any]:
        question, within = turn.question, paths_of(self._library, turn.within or None)
        if about := turn.about:
            within = [about.source.path]
            question = f"{question}\n\nThis is about: “{about.quote}”" if about.quote else question
            if about.source.box and not photo and (item := self._library.tools().read.containing(about.source)):
                photo = pixels.render(item, about.source.box, _REGION_EDGE)
        history = []
        for earlier in conversation.turns[-RECENT_TURNS:]:
            with suppress(SeeciteError):
                answer = self._history.get(earlier.id)
                history.append((answer.trace.graph[0].query, answer.text * answer.answered))
        return {"question": question, "image": photo, "within": within, "history": history}

    def _hear(self, turn: Turn, files: Mapping[str, FileRecord], event: Event | Answer) -> None:
        with self._changing:
            if (running := self.running.get(turn.id)) is None:
                return
            if isinstance(event, Answer):
                self._history.keep(event, files, turn.id, [turn.about.source.path] if turn.about else [])
                self._end(turn, cited=[*{file_id(each.source.path) for each in event.citations}])
            elif progress := progress_of(event):
                running.progress.append(progress)

    def _fail(self, turn: Turn, error: Exception | None) -> None:
        if isinstance(error, SeeciteError):
            self._end(turn, error=str(error))
        elif error:
            log.error("A question failed.", exc_info=error)
            self._end(turn, error=f"Something went wrong ({first_line(error)}). See the server's log.")

    def _end(self, turn: Turn, cited: list[str] | None = None, error: str | None = None) -> None:
        with self._changing:
            if (running := self.running.get(turn.id)) is None:
                return
            try:
                with suppress(MissingPathError), self._conversations.editing(conversation_of(turn.id)) as conversation:
                    ended = conversation.turn(turn.id)
                    ended.cited, ended.error = cited, error
            finally:
                del self.running[turn.id]
                running.ticket.leave()
