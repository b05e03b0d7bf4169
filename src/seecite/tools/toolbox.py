"""All the tools, bound to one part of a library."""

from collections.abc import Iterable

from seecite.index.retrieval.scope import Scope
from seecite.tools.document import Document
from seecite.tools.files import Files
from seecite.tools.find import Find
from seecite.tools.read import Read
from seecite.tools.search import Search
from seecite.tools.sql import Sql
from seecite.tools.topics import Topics


class Toolbox:
    """The agent's only way to a library. Every tool keeps to the scope, and takes and gives plain values."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.files, self.search, self.read, self.topics = Files(scope), Search(scope), Read(scope), Topics(scope)
        self.find, self.sql = Find(scope), Sql(scope)

    def document(self, path: str) -> Document:
        return Document(self._scope, path)

    def within(self, paths: Iterable[str]) -> Toolbox:
        """The same tools, kept to those of these files that are in scope."""
        return Toolbox(self._scope.narrowed(paths))
