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
from seecite.serve.documents import paths_of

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


class _Scoped(BaseModel):
    model_config = ConfigDict(extra="forbid")

    image: str | None = Field(None, description="A photo, in base64 or as a data: URL.")
    within: list[str] | None = Field(None, description="Ids of documents.")
    kind: list[str] | None = None
    since: date | None = None
    until: date | None = None

    def arguments(self, library: Library) -> dict[str, Any]:
        """The request as keyword arguments for the library."""
        return dict(self) | {
            "image": photo_in(self.image) if self.image else None,
            "within": paths_of(library, self.within),
        }


class SearchRequest(_Scoped):
    query: Words = ""
    k: int = Field(5, ge=1, le=100)
    topic: int | None = Field(None, description="The id of a unit of the map.")


class AskRequest(_Scoped):
    question: Words
    strategy: str = "full"
    history: list[tuple[Words, str]] = Field([], max_length=100, description="Earlier questions, each with its answer.")
