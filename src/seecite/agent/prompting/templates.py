"""Prompt templates. A file is looked for in the user's folder, then in the profile's, then among the shared ones."""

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

_SUCCESSORS = {"read": "act", "answer": "act", "overview": "act", "record": "act", "doubt": "verify"}
"""Prompts that are no longer used, each with the one that does its work."""


class Prompts:
    def __init__(self, folder: str | None = None, *built_in: Path, **constants: Any) -> None:
        """`folder` is the user's, and `constants` are variables that every template gets."""
        own = [Path(folder).expanduser().resolve()] if folder else []
        if own and not own[0].is_dir():
            raise MissingPathError(f"There is no prompts folder at {folder}. Correct the prompts setting.")
        for old, new in _SUCCESSORS.items():
            if own and (own[0] / f"{old}.txt").exists():
                raise UsageError(
                    f"The prompt {old}.txt in {folder} is no longer used: {new}.txt does its work, with other "
                    f"variables and another reply. Delete it, and make your changes to a copy of {new}.txt."
                )
        self._files = _environment(*own, *built_in, Path(__file__).parents[1] / "prompts")
        self._constants = constants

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
            filled = self._files.get_template(f"{name}.txt").render(self._constants, picture=picture, **values)
        except TemplateError as error:
            raise UsageError(f"The prompt {name}.txt is wrong ({error}). Correct or delete it.") from None
        pairs = zip(filled.strip().split(mark), [*pictures, None], strict=True)
        return tuple(part for pair in pairs for part in pair if part)


@cache
def _environment(*folders: Path) -> SandboxedEnvironment:
    loader = FileSystemLoader(folders, encoding="utf-8-sig")
    return SandboxedEnvironment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
