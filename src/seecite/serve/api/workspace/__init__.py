"""The routes that only the web app uses, under /api/workspace. They change with it."""

from fastapi import APIRouter

from seecite.library import Library
from seecite.serve.api.questions import Questions
from seecite.serve.api.workspace.browsing import browsing_routes
from seecite.serve.api.workspace.conversations import conversation_routes
from seecite.serve.api.workspace.sources import source_routes
from seecite.serve.history import History
from seecite.serve.indexing import IndexingQueue
from seecite.serve.uploads import Uploads
from seecite.serve.workspace.folders import Trees
from seecite.serve.workspace.places import Places


def workspace_routes(
    library: Library, questions: Questions, history: History, uploads: Uploads, queue: IndexingQueue
) -> APIRouter:
    routes, trees = APIRouter(prefix="/api/workspace", include_in_schema=False), Trees(library, uploads.folder)

    def places() -> Places:
        scope = library.scope()
        scope.allow_offline = True
        return Places(scope, trees.current())

    routes.include_router(source_routes(library, trees, uploads, queue))
    routes.include_router(browsing_routes(library, places))
    routes.include_router(conversation_routes(library, questions, history, places))
    return routes
