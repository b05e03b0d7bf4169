"""The names by which a model knows files: their paths, less the folders that all files in scope share."""

from functools import cached_property
from itertools import takewhile

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.source import Source
from seecite.tools.files import File
from seecite.tools.toolbox import Toolbox

type FileKey = tuple[str, str | None]
"""A file's path and, for one inside a ZIP, a mail or a PDF, its name there."""


class FileNames:
    def __init__(self, tools: Toolbox) -> None:
        self._tools = tools
        self._shown: dict[str, FileKey] = {}

    def name(self, path: str) -> str:
        self._shown[(name := path[self._shared :]).casefold()] = path, None
        return name

    def label(self, source: Source) -> str:
        name = self.name(source.path)
        if source.member:
            self._shown[f"{name}, {source.member}".casefold()] = source.path, source.member
            self._shown.setdefault(source.member.casefold(), (source.path, source.member))
        return ", ".join(filter(None, [name, source.position]))

    def matching(self, words: str) -> list[File]:
        """The files that have each of the words in their name, title or metadata."""
        wanted = words.casefold().split()
        return [file for file, described in self._described if all(word in described for word in wanted)]

    def paths(self, name: str) -> tuple[str, ...] | None:
        """The files that a name, or a part of one, stands for. None, for no name, means all."""
        return tuple(path for path, _ in self._meant(name)) if name.strip() else None

    def few(self, name: str, most: int = 1) -> list[FileKey]:
        """The files that a name stands for, such as those in a folder. No name will do only for a lone file."""
        if len(meant := self._meant(name)) > (most if name.strip() else 1):
            raise UsageError(f'"{name}" fits {len(meant)} files. Name one, as it is shown.')
        return meant

    def _meant(self, name: str) -> list[FileKey]:
        if (name := name.strip().casefold()) in self._shown:
            return [self._shown[name]]
        if not (files := self.matching(name)):
            raise MissingPathError(f'No file is called "{name}". The tool `files` lists them.')
        exact = [file for file in files if file.path[self._shared :].casefold() == name]
        return [(file.path, None) for file in exact or files]

    @cached_property
    def _shared(self) -> int:
        """The length of the shared folders. What the first and last path share, all do."""
        paths = self._tools.files.paths
        pairs = zip(min(paths, default=""), max(paths, default=""), strict=False)
        start = "".join(one for one, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        return max(start.rfind("/"), start.rfind("\\")) + 1

    @cached_property
    def _described(self) -> list[tuple[File, str]]:
        return [
            (file, " ".join([file.path[self._shared :], file.title, *file.metadata.values()]).casefold())
            for file in self._tools.files()
        ]
