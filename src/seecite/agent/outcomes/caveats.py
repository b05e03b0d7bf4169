"""Saying what was not searched, so that "not in these files" claims no more than is known."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from seecite.agent.answer import Answer, Citation
from seecite.tools.toolbox import Toolbox

_NAMED = 3
_ONLY = "The search was kept to"


def not_searched(tools: Toolbox, is_answered: bool, citations: Sequence[Citation]) -> list[str]:
    """An answer is told only of what could make it incomplete. Any other reply is told of all that was left out."""
    files, caveats = tools.files, []
    if stale := len(files.stale):
        caveats.append(f"Files that have changed or gone were left out ({stale}); index again to include them.")
    if files.to_come:
        caveats.append(files.to_come)
    for file in tools.within({citation.source.path for citation in citations}).files():
        caveats += [f"Part of {PurePath(file.path).name} was not read: {part}." for part in file.omissions[:1]]
    if is_answered:
        return caveats
    if not files.in_library:
        caveats.append("The library is empty. Add some files to it.")
    elif files.count < files.in_library:
        chosen = _names([file.path for file in files()]) if 0 < files.count <= _NAMED else f"{files.count} files"
        caveats.append(f"{_ONLY} {chosen}, of the library's {files.in_library:,} files.")
    if unread := files.unread():
        cause = f" ({next(iter(unread.values()))})" if len(unread) == 1 else ""
        caveats.append(f"{_names(list(unread))} {_was(len(unread))} not searched{cause}.")
    return caveats


def of_one_file(answer: Answer) -> Answer:
    """The answer to a question that is put to each file in turn, where it goes without saying that one was searched."""
    return replace(answer, caveats=[caveat for caveat in answer.caveats if not caveat.startswith(_ONLY)])


def _names(paths: Sequence[str]) -> str:
    names = [PurePath(path).name for path in paths[:_NAMED]]
    more = len(paths) - len(names)
    *others, last = [*names, *([f"{more:,} more"] if more else [])]
    return f"{', '.join(others)} and {last}" if others else last


def _was(count: int) -> str:
    return "was" if count == 1 else "were"
