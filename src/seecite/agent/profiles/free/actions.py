"""The actions that the model can ask for while it reads. Each is a part of its reply, and knows how to run."""

from abc import abstractmethod
from dataclasses import replace

from seecite.agent.episode import Episode, Observation
from seecite.agent.prompting.caller import Steps
from seecite.agent.prompting.fields import JsonReply, Region, as_box
from seecite.agent.prompting.views import View
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import WHOLE, nested


class _OnSource(JsonReply):
    """An action that shows more of one of the sources just read, named by its number."""

    source: int

    @abstractmethod
    def show(self, view: View, episode: Episode) -> View | None:
        """What is asked for, or None if the source has no such place."""

    def run(self, episode: Episode) -> Steps[Observation]:
        yield from ()
        latest = episode.memory.latest
        view = self.show(latest[self.source - 1], episode) if 1 <= self.source <= len(latest) else None
        return Observation(views=[view] if view else [])


class Zoom(_OnSource):
    """Enlarge a region of the source's picture."""

    region: Region

    def show(self, view: View, episode: Episode) -> View | None:
        if not (view.shows_pixels and (box := as_box(self.region))):
            return None
        return replace(view, pixels=episode.limits.zoom_pixels, box=nested(box, view.box or WHOLE))


class PageRequest(_OnSource):
    """Read another page of the source's file."""

    page: int

    def show(self, view: View, episode: Episode) -> View | None:
        item = episode.tools.read.page(view.source.path, self.page) if 0 < self.page < 2**31 else None
        limits = replace(episode.limits, passages=2 * episode.limits.passages)
        return View.of(RetrievedItem.whole(item), limits) if item else None


class SpanRequest(_OnSource):
    """Go more closely through a stretch of the source's recording."""

    start: float
    end: float

    def show(self, view: View, episode: Episode) -> View | None:
        if not (item := episode.tools.read.clip(view.source.path, self.start, self.end)):
            return None
        return replace(View.of(RetrievedItem.whole(item), episode.limits), pixels=episode.limits.zoom_pixels)
