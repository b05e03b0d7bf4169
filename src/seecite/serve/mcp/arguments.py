"""The arguments that several tools share, as an agent reads of them."""

from datetime import date
from typing import Annotated

from pydantic import Field

from seecite.readers.kinds import KINDS

Within = Annotated[list[str] | None, Field(description="Keep to these documents and folders, by their ids.")]
Kind = Annotated[str | list[str] | None, Field(description=f"Keep to these kinds: {', '.join(KINDS)}.")]
Since = Annotated[date | None, Field(description="Keep to files last saved on or after this day.")]
Until = Annotated[date | None, Field(description="Keep to files last saved on or before this day.")]
Where = Annotated[dict[str, str] | None, Field(description='Text that the metadata must hold: {"sender": "acme"}.')]
Document = Annotated[str, Field(description="The id in a hit's source, or in the list of files.")]
Offset = Annotated[int, Field(ge=0, description="How many to skip, to go on with a long list.")]
Photo = Annotated[str | None, Field(description="A photo, in base64.")]
