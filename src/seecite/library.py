"""The public face of seecite."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL.Image import Image

from seecite.agent.answer import Answer
from seecite.agent.loop import Agent
from seecite.agent.strategies import strategy_named
from seecite.agent.trace import Step
from seecite.core.errors import LibraryError, MissingPathError, UnreadableError, UsageError
from seecite.core.items import Hit
from seecite.core.settings import Settings
from seecite.core.source import Source
from seecite.index import encoders
from seecite.index.files import PathLike, absolute
from seecite.index.scope import Scope, Within, files_within
from seecite.index.search import Searcher
from seecite.index.store import Store, sole_writer
from seecite.index.sync import Failure, Progress, Report, Sync
from seecite.models.choose import load_model
from seecite.models.protocol import Model
from seecite.readers import picture, pixels

LONGEST_QUESTION = 4000
_PHOTO_EDGE = 2048


@dataclass(frozen=True)
class Status:
    location: str
    format_version: int
    text_encoder: str
    picture_encoder: str
    files: int
    items: int
    failed: list[Failure]
    stale: list[str]
    """Files that have changed or gone since they were indexed."""


class Library:
    """An index of some files, kept in a folder or an object store. Only `add` creates it.

    Keyword arguments are settings, such as `model` or `text_encoder`.
    """

    def __init__(self, location: PathLike | None = None, **settings: Any) -> None:
        self.settings = Settings.load(library=location and os.fspath(location), **settings)
        named = self.settings.library
        self.location = named if "://" in named else str(absolute(named))
        self._opened: Store | None = None

    def add(
        self,
        *paths: PathLike,
        passwords: Sequence[str] = (),
        on_progress: Callable[[Progress], None] = lambda progress: None,
    ) -> Report:
        """Bring the library in step with these files and folders, reading only what has changed."""
        if not paths or not all(map(os.fspath, paths)):
            raise UsageError("There is nothing to index. Name a file or a folder.")
        roots = [absolute(path) for path in paths]
        store = Store.open(self.location)
        for path, root in zip(paths, roots, strict=True):
            # An indexed file that has been deleted is a change to take in. A missing folder may only be unmounted.
            if not root.exists() and not (store and root.parent.is_dir() and store.files([str(root)])):
                raise MissingPathError(f"There is no file or folder at {path}. Check the path.")
        text_encoder, picture_encoder = self._encoders(store)
        with sole_writer(self.location):
            self._opened = store or Store.create(self.location, text_encoder, picture_encoder)
            secrets = [passwords] if isinstance(passwords, str) else passwords
            return Sync(self._opened, text_encoder, picture_encoder, secrets, on_progress).run(roots)

    def remove(self, *paths: PathLike) -> list[str]:
        """Forget files, named as for `within`, and return their paths. The files themselves are not touched."""
        removed = files_within(paths, self._store.files())
        with sole_writer(self.location):
            self._store.delete(removed)
            self._store.tidy()
        return removed

    def search(
        self, query: str = "", k: int = 5, image: PathLike | Image | None = None, within: Within | None = None
    ) -> list[Hit]:
        """The best pages, pictures and passages for some words, a photo or both."""
        if k < 1:
            raise UsageError(f"Cannot return {k} hits. Ask for one or more.")
        query = checked_question(query) if image is None or (query and query.strip()) else ""
        scope = self.scope(within)
        scope.allow_offline = True
        return [found.hit for found in scope.search(query, load_photo(image), k)]

    def ask(
        self,
        question: str,
        image: PathLike | Image | None = None,
        within: Within | None = None,
        strategy: str = "full",
        model: PathLike | Model | None = None,
        base_url: str | None = None,
        *,
        on_step: Callable[[Step], None] | None = None,
    ) -> Answer:
        """Answer with citations, or abstain."""
        question, chosen = checked_question(question), strategy_named(strategy)
        photo, scope = load_photo(image), self.scope(within)
        return Agent(self.model(model, base_url), chosen, self.settings).answer(question, photo, scope, on_step)

    def render(self, source: Source, edge: int = 1600) -> Image | None:
        """The page or picture that holds a source, with its box marked. None for a text file."""
        item = self.scope().page(source.path, source.page) if source.lines is None else None
        if item is None:
            return None
        page = pixels.render(item, None, edge)
        return pixels.marked(page, source.box) if source.box else page

    def status(self) -> Status:
        records = self._store.files().values()
        indexed = [record for record in records if not record.problem]
        return Status(
            self.location,
            **vars(self._store.manifest),
            files=len(indexed),
            items=sum(record.items for record in indexed),
            failed=[Failure(record.path, record.problem) for record in records if record.problem],
            stale=[record.path for record in indexed if not record.is_current()],
        )

    def model(self, model: PathLike | Model | None = None, base_url: str | None = None) -> Model:
        """The model that `ask` would use with these arguments, loaded."""
        if model is not None and not isinstance(model, str | os.PathLike):
            return model
        given = {"model": model and os.fspath(model), "base_url": base_url}
        return load_model(self.settings.model_copy(update={name: value for name, value in given.items() if value}))

    def scope(self, within: Within | None = None) -> Scope:
        """What an agent may search, for code that drives one itself."""
        store = self._store
        return Scope(
            Searcher(store, *self._encoders(store)), None if within is None else files_within(within, store.files())
        )

    @property
    def _store(self) -> Store:
        self._opened = self._opened or Store.open(self.location)
        if self._opened is None:
            raise LibraryError(
                f"There is no library at {self.location}. Make one with `seecite index PATH`, "
                "or name yours with --library."
            )
        return self._opened

    def _encoders(self, store: Store | None) -> tuple[encoders.Encoder, encoders.Encoder]:
        """A library goes on using the encoders that built it: vectors from two cannot be compared."""

        def settled(setting: str, default: str) -> encoders.Encoder:
            wanted = getattr(self.settings, setting)
            recorded = getattr(store.manifest, setting) if store else None
            if wanted and Path(wanted).expanduser().is_dir():
                wanted = str(absolute(wanted))
            if wanted and recorded and wanted != recorded:
                raise LibraryError(
                    f"The library was built with the {setting} {recorded}, not {wanted}. "
                    f"Drop that setting, or delete {self.location} and run `seecite index` again."
                )
            return encoders.PretrainedEncoder(recorded or wanted or default, self.settings.device)

        return (
            settled("text_encoder", encoders.DEFAULT_TEXT_ENCODER),
            settled("picture_encoder", encoders.DEFAULT_PICTURE_ENCODER),
        )


def checked_question(question: str) -> str:
    if not question or not question.strip():
        raise UsageError('The question is empty. Put one in quotes, such as "What was the rent?".')
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is over the limit of {LONGEST_QUESTION} characters. Shorten it.")
    return question.strip().encode(errors="replace").decode()


def load_photo(image: PathLike | Image | None) -> Image | None:
    if image is None or isinstance(image, Image):
        return image and picture.plain(image)
    if not absolute(image).is_file():
        raise MissingPathError(f"There is no picture at {image}. Check the path.")
    try:
        return picture.load(absolute(image), edge=_PHOTO_EDGE)
    except UnreadableError as error:
        raise UnreadableError(f"Cannot use {image}: {error}.") from error
