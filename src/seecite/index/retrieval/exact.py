"""Finding every place that holds a text.

Each file's text is held in memory with nothing between its words, where one quick scan finds the items that may
match. Only those are fetched, and checked with a pattern.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, batched, pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from seecite.core.folding import folded
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.records import FileRecord
from seecite.index.storage.store import Store

_BETWEEN_WORDS = b" \t\n\r\f\v|-"
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff]")
_FILES_A_FETCH = 2000


class _Squeezed(NamedTuple):
    record: FileRecord
    text: bytes
    starts: list[int]
    """Where each item starts in it."""


_held: WeakKeyDictionary[Store, dict[str, _Squeezed]] = WeakKeyDictionary()


def pattern_for(text: str) -> re.Pattern[str]:
    """Matches the text in a folded one, across line breaks, cells and a hyphen at a line's end."""
    wanted = " ".join(folded(unicodedata.normalize("NFC", text)).split())

    def joint(letter: str, following: str) -> str:
        if letter.isalpha() and following.isalpha() and not _UNSPACED.match(letter):
            return r"(?:-\n)?"
        return r"\n?" if letter == "-" or _UNSPACED.search(letter + following) else ""

    gap = r"\s+" if "|" in wanted else r"\s[\s|]*"
    pieces = (gap if letter == " " else re.escape(letter) + joint(letter, after) for letter, after in pairwise(wanted))
    return re.compile("".join(pieces) + re.escape(wanted[-1:]))


def candidates(text: str, store: Store, catalogue: Catalogue, paths: Sequence[str]) -> Iterator[tuple[str, range]]:
    """In order, each item in which the text may start: its file, and its number with those that it runs on into."""
    wanted, held = _squeezed(unicodedata.normalize("NFC", text)), _held.setdefault(store, {})
    for path, (_, content, starts) in _loaded(held, store, catalogue, paths).items():
        at = content.find(wanted)
        while 0 <= at < len(content):
            first = bisect_right(starts, at) - 1
            last_match = content.rfind(wanted, at, starts[first + 1] + len(wanted) - 1)
            yield path, range(first, max(first + 1, bisect_right(starts, last_match + len(wanted) - 1)))
            at = content.find(wanted, starts[first + 1])


def _loaded(
    held: dict[str, _Squeezed], store: Store, catalogue: Catalogue, paths: Sequence[str]
) -> dict[str, _Squeezed]:
    """These files' texts, in order. Other threads change what is held, so it is read only once."""
    files, known = catalogue.files, held.copy()
    for path in known.keys() - files.keys():
        held.pop(path, None)
    missing = (p for p in paths if p not in known or not (known[p].record is files[p] or known[p].record == files[p]))
    for some in batched(missing, _FILES_A_FETCH, strict=False):
        texts: dict[str, list[bytes]] = {path: [] for path in some}
        for item in store.texts(paths=some):
            texts[item.path].append(_squeezed(item.text))
        for path, items in texts.items():
            starts = list(accumulate(map(len, items), initial=0))
            held[path] = known[path] = _Squeezed(files[path], b"".join(items), starts)
    return {path: known[path] for path in paths}


def _squeezed(text: str) -> bytes:
    return folded(text).encode(errors="replace").translate(None, _BETWEEN_WORDS)
