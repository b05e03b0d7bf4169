"""The public face of seecite."""

import logging
import os
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from PIL.Image import Image

from seecite.agent.agent import Agent
from seecite.agent.answer import Answer
from seecite.agent.conversation import Turn
from seecite.agent.strategies import strategy_named
from seecite.agent.trace import Event
from seecite.agent.wording import checked_question
from seecite.core.errors import LibraryError, MissingPathError, UnreadableError, UsageError
from seecite.core.items import Hit
from seecite.core.paths import PathLike, absolute, full_name, is_remote, is_under
from seecite.core.retrieval import Query
from seecite.core.settings import Settings
from seecite.core.source import Source
from seecite.index.embedding import encoders
from seecite.index.ingest.file_indexer import FileIndexer
from seecite.index.ingest.scan import FolderScan, record_roots, recorded_roots
from seecite.index.ingest.status import Status
from seecite.index.ingest.sync import Progress, Report, Sync, finish_writing
from seecite.index.retrieval.filters import Filters, Within, files_within
from seecite.index.retrieval.scope import Scope
from seecite.index.retrieval.search import Searcher
from seecite.index.storage.locking import sole_writer
from seecite.index.storage.store import Store
from seecite.models.choose import load_model
from seecite.models.protocol import Model
from seecite.readers import picture, pixels
from seecite.readers.isolation import reader_process
from seecite.readers.media.cues import cues_in
from seecite.readers.options import DEFAULT_SPEECH_MODEL, Options
from seecite.runtime.cpu_limits import held_to
from seecite.tools.labels import LabelCache
from seecite.tools.toolbox import Toolbox

log = logging.getLogger(__name__)

PHOTO_EDGE = 2048

Photo = PathLike | Image | None
Day = date | str | None


@dataclass(frozen=True)
class Topic:
    """A unit of the KnowledgeMap. It has no title or description until a model has written them."""

    id: int
    title: str | None
    description: str | None
    items: int
    files: int
    examples: list[Source]
    position: tuple[float, float]
    """Where to draw it, from 0 to 1 each way."""


class Library:
    """An index of some files, kept in a folder or an object store. Only `add` and `create` make one.

    Keyword arguments are settings, such as `model` or `text_encoder`.
    """

    def __init__(self, location: PathLike | None = None, **settings: Any) -> None:
        self.settings = Settings.load(library=location and os.fspath(location), **settings)
        named = self.settings.library
        self.location = named.rstrip("/") if "://" in named else str(absolute(named))
        self._opened: Store | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy in another process opens the store for itself, and does not share out its own work."""
        return vars(self) | {"_opened": None, "settings": self.settings.model_copy(update={"ray": None})}

    def add(
        self,
        *paths: PathLike,
        passwords: Sequence[str] = (),
        exclude: Sequence[str] | None = None,
        on_progress: Callable[[Progress], None] = lambda progress: None,
    ) -> Report:
        """Bring the library in step with these files and folders, reading only what has changed.

        What `exclude` names stays excluded from these paths until another list is given.
        """
        store, settings = Store.open(self.location), self.settings
        roots = _roots(paths, store)
        options = Options(_listed(passwords), settings.speech_model or DEFAULT_SPEECH_MODEL, settings.device)
        intake = FileIndexer(*self._encoders(store), options, settings.read_timeout)
        with self._writing(store) as store, held_to(settings.jobs), reader_process(bool(settings.jobs)) as readers:
            recorded = recorded_roots(self.location)
            patterns = None if exclude is None else list(filter(None, _listed(exclude)))
            wanted = recorded | {root: recorded.get(root, []) if patterns is None else patterns for root in roots}
            if wanted != recorded:
                record_roots(self.location, wanted)
            sync = Sync(store, intake, readers, on_progress, settings.ray)
            report = sync.run(roots, FolderScan.of(roots, wanted, self.location))
            LabelCache(store).forget_removed()
            return report

    def create(self) -> None:
        """Make an empty library, unless there is one."""
        if Store.open(self.location) is None:
            with self._writing(None) as store:
                store.prepare()

    def watch(self, *paths: PathLike, stop: threading.Event | None = None, **options: Any) -> Iterator[Report]:
        """`add` now, and again after every change, until `stop` is set."""
        from seecite.index.ingest.watching import changes

        if any(map(is_remote, paths)):
            raise UsageError("A bucket cannot be watched. Index it again from time to time instead.")
        roots = list(map(Path, _roots(paths, Store.open(self.location))))
        for _ in changes(roots, self.location, stop):
            # A drive that has been unplugged waits for its return.
            if present := [
                root for root in roots if root.exists() or (self._opened and str(root) in self._opened.files())
            ]:
                yield self.add(*present, **options)

    def remove(self, *paths: PathLike) -> list[str]:
        """Forget files, named as for `within`, and return their paths. The files themselves are not touched."""
        removed = files_within(paths, self._store.files())
        with self._writing(self._store) as store:
            store.delete(removed)
            finish_writing(store)
            LabelCache(store).forget_removed()
            named, roots = list(map(full_name, paths)), recorded_roots(self.location)
            record_roots(self.location, {r: roots[r] for r in roots if not any(is_under(r, path) for path in named)})
        return removed

    def search(
        self,
        query: str = "",
        k: int = 5,
        image: Photo = None,
        within: Within | None = None,
        *,
        kind: str | Sequence[str] | None = None,
        since: Day = None,
        until: Day = None,
        topic: int | None = None,
    ) -> list[Hit]:
        """The best pages, pictures, passages and moments for some words, a photo or both."""
        if k < 1:
            raise UsageError(f"Cannot return {k} hits. Ask for one or more.")
        query = checked_question(query) if image is None or (query and query.strip()) else ""
        scope = self.scope(within, Filters.of(kind, since, until))
        scope.allow_offline = True
        tools = Toolbox(scope if topic is None else scope.of_topic(topic))
        if to_come := tools.files.to_come:
            log.warning("%s", to_come)
        return [found.hit for found in tools.search(Query(query, load_photo(image)), k)]

    def ask(
        self,
        question: str,
        image: Photo = None,
        within: Within | None = None,
        strategy: str = "full",
        model: PathLike | Model | None = None,
        base_url: str | None = None,
        *,
        kind: str | Sequence[str] | None = None,
        since: Day = None,
        until: Day = None,
        history: Sequence[Turn] = (),
        on_event: Callable[[Event], None] | None = None,
    ) -> Answer:
        """Answer with citations, or abstain. `history` holds earlier questions, each with its answer's text."""
        question, chosen = checked_question(question), strategy_named(strategy, self.settings.memory)
        photo, scope = load_photo(image), self.scope(within, Filters.of(kind, since, until))
        agent = Agent(self.model(model, base_url), chosen, self.settings)
        return agent.answer(question, photo, Toolbox(scope), on_event, history)

    def ask_each(
        self,
        question: str,
        within: Within | None = None,
        *,
        kind: str | Sequence[str] | None = None,
        since: Day = None,
        until: Day = None,
        on_progress: Callable[[Progress], None] = lambda progress: None,
        **options: Any,
    ) -> Iterator[tuple[str, Answer]]:
        """Put one question to every file in scope. Yields each file's path and answer; `options` go to `ask`."""
        scope = self.scope(within, Filters.of(kind, since, until))
        paths = [path for path in sorted(scope.catalogue.by_file) if scope.paths is None or path in scope.paths]
        for done, path in enumerate(paths):
            on_progress(Progress(path, done, len(paths)))
            yield path, self.ask(question, within=path, **options)

    def map(
        self,
        describe: bool | Collection[int] = True,
        model: PathLike | Model | None = None,
        on_progress: Callable[[Progress], None] = lambda progress: None,
    ) -> list[Topic]:
        """The KnowledgeMap's units, largest first. A model writes the missing titles of all, none or those given."""
        scope = self.scope()
        units, sources = scope.map.units, scope.catalogue.sources
        tools = Toolbox(scope)
        labels = tools.topics.labels(unit.id for unit in units)
        wanted = (unit for unit in units if (describe if isinstance(describe, bool) else unit.id in describe))
        if missing := [unit.id for unit in wanted if unit.id not in labels]:
            agent = Agent(self.model(model), strategy_named("full"), self.settings)
            labels |= agent.label_topics(missing, tools, lambda done: on_progress(Progress("", done, len(missing))))
        topics = [
            Topic(
                unit.id,
                labels[unit.id].title if unit.id in labels else None,
                labels[unit.id].description if unit.id in labels else None,
                len(unit.members),
                len({sources[item].path for item in unit.members if item in sources}),
                [sources[item] for item in unit.exemplars if item in sources],
                position,
            )
            for unit, position in zip(units, scope.map.positions(), strict=True)
        ]
        return sorted(topics, key=lambda topic: -topic.items)

    def transcript(self, path: PathLike) -> str:
        """What is said in a recording, as WebVTT."""
        from seecite.readers.media.subtitles import webvtt

        scope = self.scope(path)
        if len(files := list(scope.paths or scope.catalogue.files)) > 1:
            raise UsageError(f"{path} names {len(files)} files. Name one recording.")
        cues = sorted(cue for item in scope.items(scope.catalogue.by_file.get(files[0], [])) for cue in cues_in(item))
        if not cues:
            cause = (
                "has changed since it was indexed. Index it again" if scope.stale else "has no speech. Name a recording"
            )
            raise UsageError(f"{path} {cause}.")
        return webvtt(cues)

    def render(self, source: Source, edge: int = 1600, crop: bool = False) -> Image | None:
        """The page, picture or frame that holds a source, with its box marked. None if it has no pixels."""
        item = self.tools().read.containing(source)
        if item is None or not item.visual:
            return None
        return pixels.marked(item, source.box, edge, crop)

    def status(self) -> Status:
        return Status.of(self._store)

    def model(self, model: PathLike | Model | None = None, base_url: str | None = None) -> Model:
        """The model that `ask` would use with these arguments, loaded."""
        if model is not None and not isinstance(model, str | os.PathLike):
            return model
        given = {"model": model and os.fspath(model), "base_url": base_url}
        return load_model(self.settings.model_copy(update={name: value for name, value in given.items() if value}))

    def tools(self, within: Within | None = None) -> Toolbox:
        """What an agent may use, for code that drives one itself."""
        return Toolbox(self.scope(within))

    def scope(self, within: Within | None = None, limits: Filters | None = None) -> Scope:
        """The part of the index that these files make up."""
        store = self._store
        searcher, catalogue = Searcher(store, *self._encoders(store)), store.catalogue
        files = catalogue.files
        paths = files if within is None else files_within(within, files)
        if limits and limits != Filters():
            paths = [path for path in paths if limits.admit(files[path])]
        # A search with no filter is quicker.
        return Scope(searcher, catalogue, None if len(paths) == len(files) else set(paths))

    @property
    def _store(self) -> Store:
        self._opened = self._opened or Store.open(self.location)
        if self._opened is None:
            raise LibraryError(
                f"There is no library at {self.location}. Make one with `seecite index PATH`, "
                "or name yours with --library."
            )
        return self._opened

    @contextmanager
    def _writing(self, store: Store | None) -> Iterator[Store]:
        with sole_writer(self.location) as still_alone:
            self._opened = store = store or Store.create(self.location, *self._encoders(None))
            store.before_commit = still_alone
            yield store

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


def _roots(paths: Sequence[PathLike], store: Store | None) -> list[str]:
    if not paths or not all(map(os.fspath, paths)):
        raise UsageError("There is nothing to index. Name a file or a folder.")
    roots = list(map(full_name, paths))
    for path, root in zip(paths, roots, strict=True):
        # An indexed file that has been deleted is a change to take in. A missing folder may only be unmounted.
        is_there = is_remote(root) or Path(root).exists()
        if not is_there and not (store and Path(root).parent.is_dir() and root in store.files_under([root])):
            raise MissingPathError(f"There is no file or folder at {path}. Check the path.")
    return roots


def _listed(words: Sequence[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def load_photo(image: Photo) -> Image | None:
    if image is None or isinstance(image, Image):
        return image and picture.plain(image)
    if not absolute(image).is_file():
        raise MissingPathError(f"There is no picture at {image}. Check the path.")
    try:
        return picture.load(absolute(image), edge=PHOTO_EDGE)
    except UnreadableError as error:
        raise UnreadableError(f"Cannot use {image}: {error}.") from error
