"""The tools that search and read. They need no answering model."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Annotated, Any

from mcp.server.mcpserver import Image
from pydantic import Field

from seecite.agent.profiles import PROFILES
from seecite.agent.prompting.views import View
from seecite.core.errors import MissingPathError
from seecite.core.paths import prefix_of
from seecite.core.retrieval import RetrievedItem
from seecite.core.source import Source, checked_box
from seecite.library import Library
from seecite.models.grids import PatchGrid
from seecite.readers.picture import jpeg
from seecite.serve.api.requests import photo_in
from seecite.serve.documents import as_json, files_as_json, paths_of, record_of
from seecite.serve.mcp.arguments import Document, Kind, Offset, Photo, Since, Until, Where, Within
from seecite.serve.mcp.results import MOST_LISTED, cut_text, listed, trimmed, within_file
from seecite.tools.files import File
from seecite.tools.topics import Topic

_FREE = PROFILES["free"].limits


class ReadingTools:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.all: list[Callable[..., Any]] = [self.search, self.find, self.files, self.outline, self.read, self.view]
        self.all += [self.tables, self.query, self.map, self.status]

    def search(
        self,
        query: str = "",
        k: Annotated[int, Field(ge=1, le=50)] = 5,
        within: Within = None,
        topic: Annotated[int | None, Field(description="Keep to this topic of the map.")] = None,
        image: Photo = None,
        kind: Kind = None,
        since: Since = None,
        until: Until = None,
        where: Where = None,
        offset: Offset = 0,
    ) -> Any:
        """Find the best pages, pictures, passages and moments for some words, a photo or both.
        A hit's `text` is only its best passage: use read or view for the rest.
        """
        photo, paths = photo_in(image) if image else None, self._paths(within)
        hits = self._library.search(
            query, k, photo, paths, kind=kind, since=since, until=until, where=where, topic=topic
        )
        return listed("hits", hits, offset, self._to_come)

    def find(self, text: str, within: Within = None, offset: Offset = 0) -> Any:
        """Find every place that holds this text, whatever its case, accents and line breaks."""
        return listed("hits", self._library.find(text, self._paths(within)), offset, self._to_come)

    def files(
        self,
        within: Within = None,
        kind: Kind = None,
        since: Since = None,
        until: Until = None,
        where: Where = None,
        offset: Offset = 0,
    ) -> Any:
        """List the files, with their ids, titles, lengths and metadata, and the folders that hold them."""
        found = self._library.files(self._paths(within), kind=kind, since=since, until=until, where=where)
        folders = {} if offset else {"folders": self._folders(found)}
        return (
            listed("files", found, offset, self._to_come, convert=lambda some: trimmed(files_as_json(some))) | folders
        )

    def outline(
        self,
        document: Document,
        depth: Annotated[int | None, Field(ge=1, description="Leave out sections below this level.")] = None,
        offset: Offset = 0,
    ) -> Any:
        """List a file's sections."""
        sections = [each for each in self._library.outline(self._path(document)) if each.level <= (depth or each.level)]
        return listed("sections", sections, offset, convert=within_file)

    def read(
        self,
        document: Document,
        pages: Annotated[int | list[int] | str | None, Field(description='Such as "3-5, 9".')] = None,
        section: Annotated[str | None, Field(description="A title in its outline.")] = None,
        start: Annotated[float | None, Field(description="Seconds into a recording, or a line or row.")] = None,
        end: float | None = None,
        offset: Annotated[int, Field(ge=0, description="Characters to skip, to go on after a cut.")] = 0,
    ) -> str:
        """Read a file, or a part of it, as Markdown. Of a recording, it gives the timed transcript."""
        return cut_text(self._library.read(self._path(document), pages, section, start, end), offset)

    def view(
        self,
        document: Document,
        page: int | None = None,
        part: int | None = None,
        member: Annotated[str | None, Field(description="A file inside it, as a hit's source names it.")] = None,
        line: Annotated[int | None, Field(description="A line of a text file, or a row of a sheet.")] = None,
        box: Annotated[list[float] | None, Field(description="Zoom in: left, top, right, bottom, from 0 to 1.")] = None,
        start: Annotated[float | None, Field(description="Seconds into a recording.", ge=0)] = None,
        end: Annotated[float | None, Field(ge=0)] = None,
        pixels: Annotated[int, Field(description="For all the pictures.", ge=10**4, le=4 * 10**6)] = _FREE.hit_pixels,
    ) -> list[str | Image]:
        """See a page, a picture, a passage or a stretch of a recording: its words, and its picture or timed frames."""
        path, read, lines = self._path(document), self._library.tools().read, None if line is None else (line, line)
        place = Source(path, page, None, start, end or start, lines, part=part, member=member)
        if (item := read.first_item(path) if place == Source(path) else read.containing(place)) is None:
            paged = page and read.page(path, 1, member)
            extent = read.extent(Source(path, 1 if paged else None, end=start and 0, member=member))
            extent = " (it has no pages)" if page and not paged else extent
            raise MissingPathError(f"The document has nothing there{extent}. Give a hit's page, part, line or times.")
        view = replace(View.of(RetrievedItem.whole(item), _FREE), pixels=pixels, box=checked_box(box) if box else None)
        drawn = view.drawn(PatchGrid())
        pictures = [each if isinstance(each, str) else Image(data=jpeg(each.image), format="jpeg") for each in drawn]
        return [f"{item.source}\n{item.text}", *pictures]

    def tables(
        self,
        within: Within = None,
        page: Annotated[int | None, Field(description="Keep to tables on this page, such as a hit's.")] = None,
        offset: Offset = 0,
    ) -> Any:
        """List the tables in the files, with their names and columns in SQL."""
        found = [table for table in self._library.tables(self._paths(within)) if page in (None, table.source.page)]
        return listed("tables", found, offset, self._to_come)

    def query(self, sql: str, within: Within = None, offset: Offset = 0) -> Any:
        """Run one read-only statement, in DuckDB's SQL, over those tables."""
        result = as_json(self._library.query(sql, self._paths(within)))
        rows = listed("rows", result.pop("rows"), offset, convert=list)
        return trimmed(result) | rows

    def map(self, offset: Offset = 0) -> Any:
        """List the topics that the files fall into, with typical sources."""
        return listed("topics", list(map(_titled, self._library.map(describe=False))), offset)

    def status(self) -> Any:
        """Count the files, and list those that could not be read, were skipped, or have changed since indexing."""
        status = as_json(self._library.status())
        lists = {name: value for name, value in status.items() if isinstance(value, list)}
        more = {f"{name}_in_all": len(value) for name, value in lists.items() if len(value) > MOST_LISTED}
        return status | {name: value[:MOST_LISTED] for name, value in lists.items()} | more

    def _path(self, document: str) -> str:
        return record_of(self._library, document).path

    def _paths(self, within: Sequence[str] | None) -> list[str] | None:
        return paths_of(self._library, within)

    @property
    def _to_come(self) -> str:
        return self._library.tools().files.to_come

    def _folders(self, files: Sequence[File]) -> list[dict[str, Any]]:
        """The largest of the folders that hold some of these files but not all, at any depth."""
        ids = {prefix_of(path): folder for folder, path in self._library.scope().catalogue.folders_by_id.items()}
        starts = (file.path[: at + 1] for file in files for at, mark in enumerate(file.path) if mark in "/\\")
        counts = Counter(start for start in starts if start in ids)
        largest = [(start, count) for start, count in counts.most_common() if count < len(files)][:MOST_LISTED]
        return [{"folder": ids[start], "path": start, "files": count} for start, count in sorted(largest)]


def _titled(topic: Topic) -> Topic:
    """Until a model has written a topic's title, its examples' headings or names stand in."""
    names = dict.fromkeys(source.heading or PurePath(source.member or source.path).stem for source in topic.examples)
    return replace(topic, title=topic.title or "; ".join(list(names)[:3]))
