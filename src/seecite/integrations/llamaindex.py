"""A LlamaIndex retriever and query engine."""

import asyncio
from typing import Any

from llama_index.core.base.response.schema import Response
from llama_index.core.query_engine import CustomQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
from pydantic import Field

from seecite.integrations import metadata_of
from seecite.library import Library
from seecite.report.markdown import answer_markdown


class SeeciteRetriever(BaseRetriever):
    """Searches a library. Further arguments, such as `within` or `where`, go to `Library.search`."""

    def __init__(self, library: Library, k: int = 5, **search_kwargs: Any) -> None:
        super().__init__()
        self._library, self._k, self._search_kwargs = library, k, search_kwargs

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self._library.search(query_bundle.query_str, self._k, **self._search_kwargs)
        return [
            NodeWithScore(node=TextNode(text=hit.text, metadata=metadata_of(hit.source)), score=hit.score)
            for hit in hits
        ]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


class SeeciteQueryEngine(CustomQueryEngine):
    """Asks a library. The response is Markdown, with a node for each citation, and the outcome in its metadata."""

    library: Library
    ask_kwargs: dict[str, Any] = Field(default_factory=dict)

    def custom_query(self, query_str: str) -> Response:
        answer = self.library.ask(query_str, **self.ask_kwargs)
        cited = (TextNode(text=each.quote or "", metadata=metadata_of(each.source)) for each in answer.citations)
        metadata = {"outcome": answer.outcome, "text": answer.text, "caveats": answer.caveats}
        return Response(answer_markdown(answer), [NodeWithScore(node=node) for node in cited], metadata)

    async def acustom_query(self, query_str: str) -> Response:
        return await asyncio.to_thread(self.custom_query, query_str)
