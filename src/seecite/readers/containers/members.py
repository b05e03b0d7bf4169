"""Reading the files inside a file, each by its ordinary reader, within limits that all its levels share."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import count
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import IO, Protocol, runtime_checkable

from PIL.Image import Image

from seecite.core.blocks import FileInfo, Table
from seecite.core.errors import UnreadableError, why_unreadable
from seecite.core.items import Item
from seecite.readers import picture, pixels
from seecite.readers.kinds import format_of, has_words, is_recording, suffix_of, why_unsupported
from seecite.readers.options import Options, Reading

DEEPEST = 5
MOST_MEMBERS = 100_000
LARGEST_UNPACKED = 4_000_000_000
_GREATEST_RATIO = 200
_ALWAYS_ALLOWED = 100_000_000
_LEAST_COST = 10_000
"""The bytes that a member counts as at least, so that a small file cannot hold a great many."""
_MOST_OMISSIONS = 100
_SNAPSHOT_EDGE = 1600


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    suffix: str = ""
    """What it is, where its name does not say."""

    @classmethod
    def holding(cls, name: str, content: bytes, suffix: str = "") -> Member:
        return cls(name, len(content), lambda: BytesIO(content), suffix)


type Contents = Iterator[tuple[Item, Image | None] | FileInfo | Member | list[Member]]
"""What a reader gives, and then the members. Those that are known beforehand come as a list, to be refused at once."""


@runtime_checkable
class Container(Protocol):
    def contents(self, path: Path, options: Options) -> Contents: ...


def read(path: Path, options: Options) -> Reading:
    unpacker = _Unpacker(path, options)
    yield from unpacker.items(path, "", 0)
    omissions = unpacker.omissions
    if len(omissions) > _MOST_OMISSIONS:
        omissions = [*omissions[: _MOST_OMISSIONS - 1], f"and {len(omissions) - _MOST_OMISSIONS + 1:,} more parts"]
    if unpacker.is_spent:
        omissions.insert(0, f"the rest of it: {unpacker.over_the_limit}")
    yield replace(unpacker.info, omissions=tuple(omissions))


class _Unpacker:
    """One outermost file on its way to becoming items, whose parts and tables are numbered throughout."""

    def __init__(self, path: Path, options: Options) -> None:
        self.info, self.is_spent = FileInfo(), False
        self.omissions: list[str] = []
        self._path, self._options = str(path), options
        self._room = min(max(_GREATEST_RATIO * path.stat().st_size, _ALWAYS_ALLOWED), LARGEST_UNPACKED)
        self._members = MOST_MEMBERS
        self._parts, self._tables = count(), count()
        self.over_the_limit = (
            f"it unpacks to more than the limit of {self._room // 10**6:,} MB "
            f"or {min(self._room // _LEAST_COST, MOST_MEMBERS):,} files; unpack or split it"
        )

    def items(self, path: Path, name: str, depth: int) -> Iterator[tuple[Item, Image | None]]:
        known = format_of(path)
        assert known
        reader, options = known.reader, self._options
        parts, tables = _Numbering(self._parts), _Numbering(self._tables)
        names: Counter[str] = Counter()
        for found in reader.contents(path, options) if isinstance(reader, Container) else reader.read(path, options):
            if isinstance(found, FileInfo):
                self.omissions += [f"{name}: {omission}" if name else omission for omission in found.omissions]
                self.info = self.info if name or self.info != FileInfo() else replace(found, omissions=())
            elif isinstance(found, tuple):
                item, image = found
                yield _renumbered(self._adopted(item, image, name) if name else item, parts, tables), image
            else:
                if isinstance(found, list) and not self._has_room(found):
                    raise UnreadableError(self.over_the_limit)
                for member in found if isinstance(found, list) else [found]:
                    yield from self._member(member, "/".join(filter(None, [name, _unique(member, names)])), depth + 1)
                    if self.is_spent:
                        return

    def _has_room(self, members: list[Member]) -> bool:
        return len(members) <= self._members and sum(map(_cost, members)) <= self._room

    def _member(self, member: Member, name: str, depth: int) -> Iterator[tuple[Item, Image | None]]:
        if not self._has_room([member]):
            self.is_spent = True
            return
        self._room, self._members = self._room - _cost(member), self._members - 1
        try:
            own = _checked_name(member, depth)
            if self._options.words_only and not has_words(own):
                return
            with tempfile.TemporaryDirectory(prefix="seecite-") as folder:
                with member.open() as source, Path(folder, own).open("wb") as target:
                    copyfileobj(source, target)
                yield from self.items(Path(folder, own), name, depth)
        except Exception as error:  # Whatever a parser raises costs only its own member.
            self.omissions.append(f"{name}: {why_unreadable(error)}")

    def _adopted(self, item: Item, image: Image | None, name: str) -> Item:
        """A member's item as the container's. It cannot be drawn again, so it keeps its picture."""
        if item.visual and not item.snapshot:
            if image is None:
                item = replace(item, word_boxes=None)
            else:
                # The picture that comes with a PDF's page may be too small to read.
                is_page = item.source.path.endswith(".pdf")
                item = replace(
                    item, snapshot=picture.jpeg(pixels.render(item, None, _SNAPSHOT_EDGE) if is_page else image)
                )
        embeds = tuple(embed for embed in item.embeds if embed.startswith("#"))
        return replace(item, source=replace(item.source, path=self._path, member=name), embeds=embeds)


class _Numbering(dict[int, int]):
    """From a member's own numbers to the container's."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers

    def __missing__(self, own: int) -> int:
        self[own] = next(self._numbers)
        return self[own]


def _renumbered(item: Item, parts: _Numbering, tables: _Numbering) -> Item:
    source = item.source if item.source.part is None else replace(item.source, part=parts[item.source.part])
    embeds = tuple(f"#{parts[int(embed[1:])]}" if embed.startswith("#") else embed for embed in item.embeds)
    blocks = (
        replace(block, number=tables[block.number]) if isinstance(block, Table) else block for block in item.blocks
    )
    return replace(item, source=source, embeds=embeds, blocks=tuple(blocks))


def _cost(member: Member) -> int:
    return max(member.size, _LEAST_COST)


def _unique(member: Member, names: Counter[str]) -> str:
    """Its name as one printable line. A second "scan.pdf" becomes "scan (2).pdf"."""
    steps = "".join(letter if letter.isprintable() else " " for letter in member.name).replace("\\", "/").split("/")
    name = given = PurePosixPath("/".join(step for step in steps if step.strip(". ")) or "unnamed")
    while names[str(name)]:
        names[str(given)] += 1
        name = given.with_name(f"{given.stem} ({names[str(given)]}){given.suffix}")
    names[str(name)] = 1
    return str(name)


def _checked_name(member: Member, depth: int) -> str:
    """The name to unpack it under. Only a suffix that seecite knows comes from the container."""
    named = Path(PurePosixPath(member.name.replace("\\", "/")).name + member.suffix)
    if (known := format_of(named)) is None:
        raise UnreadableError(why_unsupported(named))
    if depth > DEEPEST:
        raise UnreadableError(f"it is nested more than {DEEPEST} deep; unpack it")
    if is_recording(named):
        raise UnreadableError("a recording inside another file is not read; save it as a file of its own")
    if member.size > known.largest:
        raise UnreadableError(f"it is over the limit of {known.largest // 10**6:,} MB for its kind; split it")
    return f"member{suffix_of(named)}"
