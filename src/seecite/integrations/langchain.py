"""A LangChain retriever."""

from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import Field

from seecite.integrations import metadata_of
from seecite.library import Library


class SeeciteRetriever(BaseRetriever):
    """Searches a library. `search_kwargs`, such as `within` or `where`, go to `Library.search`."""

    library: Library
    k: int = 5
    search_kwargs: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(self, query: str, **callbacks: Any) -> list[Document]:
        hits = self.library.search(query, self.k, **self.search_kwargs)
        return [Document(hit.text, metadata=metadata_of(hit) | {"score": hit.score}) for hit in hits]
