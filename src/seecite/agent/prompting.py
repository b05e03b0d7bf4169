"""Filling prompt files. A file of the same name in the user's folder replaces the built-in one."""

import secrets
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import FileSystemLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from seecite.core.errors import MissingPathError, UsageError
from seecite.models.protocol import Picture

Parts = Sequence[str | Picture]


class Prompts:
    def __init__(self, folder: str | None = None) -> None:
        own = [Path(folder).expanduser().resolve()] if folder else []
        if own and not own[0].is_dir():
            raise MissingPathError(f"There is no prompts folder at {folder}. Correct the prompts setting.")
        self._files = _environment(*own, Path(__file__).parent / "prompts")

    def fill(
        self, name: str, draw: Callable[[Any], Parts] = lambda subject: (), **values: Any
    ) -> tuple[str | Picture, ...]:
        """The prompt's text, with a picture or some frames wherever it calls `picture(...)`."""
        pictures: list[Picture] = []
        mark = secrets.token_hex()  # No document can hold it, so none can pose as a picture.

        def picture(subject: Any) -> str:
            drawn = draw(subject)
            pictures.extend(part for part in drawn if isinstance(part, Picture))
            return "".join(mark if isinstance(part, Picture) else part for part in drawn)

        try:
            first, *rest = self._files.get_template(f"{name}.txt").render(picture=picture, **values).strip().split(mark)
        except TemplateError as error:
            raise UsageError(f"The prompt {name}.txt is wrong ({error}). Correct or delete it.") from None
        parts: list[str | Picture] = [first]
        for drawn, text in zip(pictures, rest, strict=True):
            parts += [drawn, text]
        return tuple(part for part in parts if part)


@cache
def _environment(*folders: Path) -> SandboxedEnvironment:
    loader = FileSystemLoader(folders, encoding="utf-8-sig")
    return SandboxedEnvironment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
