"""The tools that say what there is: `files` and `outline`."""

from dataclasses import replace
from pathlib import PurePath
from typing import Literal

from seecite.agent.actions.tables import described_table
from seecite.agent.actions.tool import ToolCall, first_of, report
from seecite.agent.episode import Episode, Observation
from seecite.agent.prompting.fields import Words
from seecite.agent.prompting.names import FileNames
from seecite.core.blocks import Section
from seecite.core.source import Source, clock
from seecite.tools.files import File

_MOST_FILES, _MOST_SECTIONS, _MOST_TABLES = 60, 120, 10
_LONGEST_TITLE = 80


class Files(ToolCall):
    tool: Literal["files"]
    match: Words = ""

    def __str__(self) -> str:
        return f'matching "{self.match}"' if self.match else "all"

    def use(self, episode: Episode) -> Observation:
        files = episode.names.matching(self.match)
        lines = [
            "; ".join([described_file(file, episode.names), f"saved {file.modified:%Y-%m-%d}", *_metadata(file)])
            for file in files[:_MOST_FILES]
        ]
        listed = first_of([*lines, *[""] * len(files[_MOST_FILES:])], _MOST_FILES, "Give words to match.")
        return report([f"Files: {len(files)}", *listed], [Source(file.path) for file in files[:_MOST_FILES]])


class Outline(ToolCall):
    tool: Literal["outline"]
    file: Words = ""

    def __str__(self) -> str:
        return f"of {self.file or 'the file'}"

    def use(self, episode: Episode) -> Observation:
        ((path, member),) = episode.names.few(self.file)
        sections = [each for each in episode.tools.document(path).outline() if member in (None, each.source.member)]
        # A long outline loses its deepest levels before it loses its end.
        levels = sorted({section.level for section in sections})
        fitting = [level for level in levels if sum(each.level <= level for each in sections) <= _MOST_SECTIONS]
        kept = [section for section in sections if section.level <= max(fitting or levels)]
        lines = first_of(list(map(_entry, kept)), _MOST_SECTIONS, "Use `find` or `search`.") or ["It has no headings."]
        if len(kept) < len(sections):
            lines.append(f"[… and {len(sections) - len(kept)} lesser headings.]")
        tables = list(map(described_table, episode.tools.within([path]).sql.tables()))
        lines += first_of(tables, _MOST_TABLES, "Read a table's page.")
        return report(lines, [Source(path, member=member)])


def described_file(file: File, names: FileNames, with_title: bool = True) -> str:
    has_title = with_title and file.title != PurePath(file.path).stem
    length = f"{file.pages} pp." if file.pages else clock(file.seconds) if file.seconds else ""
    return " ".join(filter(None, [names.name(file.path), f'"{_short(file.title)}"' * has_title, length]))


def _metadata(file: File) -> list[str]:
    return [f"{name}: {_short(value)}" for name, value in file.metadata.items()]


def _entry(section: Section) -> str:
    source = replace(section.source, heading=None)
    printed = f', printed "{section.label}"' if section.label and section.label != str(source.page) else ""
    return f"{'#' * section.level} {_short(section.title)}" + f" ({source.position}{printed})" * bool(source.position)


def _short(text: str) -> str:
    return " ".join(text[:_LONGEST_TITLE].split()) + "…" * (len(text) > _LONGEST_TITLE)
