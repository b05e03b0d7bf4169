"""What a request may say. There is no field for a path, an address or a model."""

import base64
import io
from datetime import date
from typing import Annotated, Any

from PIL.Image import Image
from pydantic import BaseModel, ConfigDict, Field

from seecite.agent.wording import LONGEST_QUESTION
from seecite.core.errors import UnreadableError, UsageError
from seecite.library import PHOTO_EDGE, Library
from seecite.readers import picture
from seecite.serve.documents import paths_of, record_of

Words = Annotated[str, Field(max_length=LONGEST_QUESTION)]


def photo_in(data: str) -> Image:
    """Base64, bare or as a data: URL. An address is never fetched."""
    try:
        content = base64.b64decode(data.partition(",")[2] if data.startswith("data:") else data, validate=True)
        return picture.load(io.BytesIO(content), edge=PHOTO_EDGE)
    except UnreadableError as error:
        raise UsageError(f"The photo cannot be used: {error}.") from error
    except ValueError:
        raise UsageError("A photo must be sent as base64 data, not as a path or an address.") from None


class StrictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ScopedRequest(StrictRequest):
    within: list[str] | None = Field(None, description="Ids of documents and folders.")

    def arguments(self, library: Library) -> dict[str, Any]:
        """The request as keyword arguments for the library."""
        return dict(self) | {"within": paths_of(library, self.within)}


class FindRequest(ScopedRequest):
    text: str


class QueryRequest(ScopedRequest):
    sql: str


class FilesRequest(ScopedRequest):
    kind: str | list[str] | None = None
    since: date | None = None
    until: date | None = None
    where: dict[str, str] | None = Field(None, description="Text that the files' metadata must hold, by its name.")


class DocumentRequest(StrictRequest):
    document: str = Field(description="The id of a document.")

    def arguments(self, library: Library) -> dict[str, Any]:
        return self.model_dump(exclude={"document"}) | {"path": record_of(library, self.document).path}


class ReadRequest(DocumentRequest):
    pages: int | list[int] | str | None = Field(None, description='Such as "3-5, 9".')
    section: str | None = Field(None, description="A title in the outline.")
    start: float | None = Field(None, description="Seconds, or a line or row.")
    end: float | None = None


class _WithPhoto(FilesRequest):
    image: str | None = Field(None, description="A photo, in base64 or as a data: URL.")

    def arguments(self, library: Library) -> dict[str, Any]:
        return super().arguments(library) | {"image": photo_in(self.image) if self.image else None}


class SearchRequest(_WithPhoto):
    query: Words = ""
    k: int = Field(5, ge=1, le=100)
    topic: int | None = Field(None, description="The id of a topic of the map.")


class AskRequest(_WithPhoto):
    question: Words
    strategy: str = "full"
    history: list[tuple[Words, str]] = Field([], max_length=100, description="Earlier questions, each with its answer.")
