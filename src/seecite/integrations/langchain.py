"""A LangChain retriever and tool."""

from typing import Any, Literal

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool
from pydantic import Field

from seecite.agent.answer import Answer
from seecite.integrations import metadata_of
from seecite.library import Library
from seecite.report.markdown import answer_markdown


class SeeciteRetriever(BaseRetriever):
    """Searches a library. `search_kwargs`, such as `within` or `where`, go to `Library.search`."""

    library: Library
    k: int = 5
    search_kwargs: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(self, query: str, **callbacks: Any) -> list[Document]:
        hits = self.library.search(query, self.k, **self.search_kwargs)
        return [Document(hit.text, metadata=metadata_of(hit.source) | {"score": hit.score}) for hit in hits]


class SeeciteTool(BaseTool):
    """Asks a library. A model reads the reply as Markdown, and the message's artifact is the `Answer`."""

    name: str = "ask_files"
    description: str = (
        "Ask the user's own files a question. Gives a cited answer, or a passage that may hold one, "
        "or says that the files lack it. Pass its notes on to the user."
    )
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"
    library: Library
    ask_kwargs: dict[str, Any] = Field(default_factory=dict)

    def _run(self, question: str) -> tuple[str, Answer]:
        answer = self.library.ask(question, **self.ask_kwargs)
        return answer_markdown(answer), answer
