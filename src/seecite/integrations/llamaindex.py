"""A LlamaIndex retriever."""

import asyncio
from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from seecite.integrations import metadata_of
from seecite.library import Library


class SeeciteRetriever(BaseRetriever):
    """Searches a library. Further arguments, such as `within` or `where`, go to `Library.search`."""

    def __init__(self, library: Library, k: int = 5, **search_kwargs: Any) -> None:
        super().__init__()
        self._library, self._k, self._search_kwargs = library, k, search_kwargs

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self._library.search(query_bundle.query_str, self._k, **self._search_kwargs)
        return [NodeWithScore(node=TextNode(text=hit.text, metadata=metadata_of(hit)), score=hit.score) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)
