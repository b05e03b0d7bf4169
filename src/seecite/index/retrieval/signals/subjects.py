"""Which files a query is about, by what each file is: its name, folders, title, metadata, opening words and year."""

import math
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from weakref import WeakKeyDictionary

from seecite.core.terms import is_year
from seecite.index.retrieval.signals.vocabulary import Vocabulary, slips, stem_of, words_in
from seecite.index.storage import rows
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.records import FileRecord
from seecite.index.storage.store import Store

_SAMPLED_ITEMS, _SAMPLED_LETTERS = 500, 2000
_OPENING_WORDS, _ALL_OPENING_WORDS, _MOST_OPENINGS = 300, 100_000, 4000
"""With more files, fewer words of each are read, and in the end only their names."""
_TITLE, _HALVING = 0.6, 50
"""How surely a word of a file's title, or its first word, describes it; and after how many words that has halved."""
_NAME_BY_CHANCE, _WORD_BY_CHANCE = 0.01, 0.15
_MOST_ODDS = 3.1
"""What one word can give a file. A year gives a little less, so that a firm's name outweighs it."""
_YEAR_ODDS = 2.5
_NAMING_ODDS, _CLOSE_ODDS, _MOST_NAMED = 2.0, 2.0, 4
_SPENT = 0.55
"""From this sureness, a word such as "lease" is taken to mean the named file, and none of its pages."""
_MOST_DESCRIBED = 1000
"""A word that describes more files says too little to be worth the time."""
_LONG_FILE, _RECURRING = 20, 0.2
_SAYS_NOTHING = re.compile(r"\.\w+$|\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,}(-[0-9a-f]{4,})*\b")
"""A suffix, or a hash, in which a year may seem to stand."""
_SHORT_YEAR = re.compile(r"(?:[cf]y|q[1-4](?:20)?)([0-4]\d)")
"""As in FY21, Q321 and Q32021."""
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Named:
    """What a query says of the files."""

    odds: Mapping[str, float]
    """By path, the logarithm of how much likelier the query is for that file than for one that it says nothing of."""
    paths: Collection[str] = ()
    """The few files that it plainly names."""
    words: Collection[str] = ()
    """The words that serve only to name them."""
    is_unwritten: bool = False
    """Whether it names a file of one item by a word that is not in its text, such as its folder's name."""


class Subjects:
    """For each word, the files that it describes, and how surely, from 0 to 1."""

    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._records = {path: record for path, record in catalogue.files.items() if record.items}
        paths = list(self._records)
        self.vocabulary = Vocabulary(_starts(store, _sample(self._records.values()), _SAMPLED_LETTERS))
        firsts = [rows.item_id(path, 0) for path in paths] if len(paths) <= _MOST_OPENINGS else []
        openings = _starts(store, firsts, 7 * min(_OPENING_WORDS, _ALL_OPENING_WORDS // max(len(firsts), 1)))
        shared = len(_shared_folder(paths))
        self._files, self._years = defaultdict[str, dict[str, float]](dict), defaultdict[str, list[str]](list)
        self._unwritten = set[tuple[str, str]]()
        for path, record in self._records.items():
            opening, name = words_in("".join(openings.get(path, ""))), _name_words(record, shared)
            described = {opening[at]: _TITLE * _HALVING / (_HALVING + at) for at in reversed(range(len(opening)))}
            titled = dict.fromkeys(words_in(" ".join([record.title or "", *record.metadata.values()])), _TITLE)
            if record.items == 1:
                self._unwritten.update((word, path) for word in [*titled, *name] if word not in described)
            for word, sureness in (described | titled | dict.fromkeys(name, 1.0)).items():
                self._files[word][path] = sureness
            for year in set(_years_in(name)) or _main_year(opening, self.vocabulary.by_file.get(path, {})):
                self._years[year].append(path)

    @classmethod
    def of(cls, store: Store, catalogue: Catalogue) -> Subjects:
        with _BUILDING:
            if catalogue not in _held:
                _held[catalogue] = cls(store, catalogue)
            return _held[catalogue]

    def named(self, query: str, paths: Collection[str] | None) -> Named:
        """Naive Bayes: each word comes either from what a file is, or from the library at large."""
        typed = words_in(query)
        meant = self._meant(typed)
        evidence = {words: self._odds(word) for words, word in meant.items()}
        # A file can tell of earlier years, but hardly of later ones, so the latest counts most.
        years = list(enumerate(sorted(set(_years_in(typed)), reverse=True), 1))
        by_year = {path: _YEAR_ODDS / rank for rank, year in reversed(years) for path in self._years.get(year, ())}
        odds = defaultdict[str, float](float)
        for files in [*evidence.values(), by_year]:
            for path, more in files.items():
                if paths is None or path in paths:
                    odds[path] += more
        best = max(odds.values(), default=0.0)
        chosen = [path for path in odds if odds[path] > best - _CLOSE_ODDS]
        if not 0 < len(chosen) <= _MOST_NAMED:
            return Named(odds)
        naming = [words for words, files in evidence.items() if all(files.get(p, 0) >= _NAMING_ODDS for p in chosen)]
        if not naming:
            return Named(odds)
        picking = {word for words in naming for word in words}
        picking |= {year for _, year in years if set(chosen).issubset(self._years.get(year, ()))}
        picking |= {word for word in typed if all(self._files.get(word, {}).get(p, 0) >= _SPENT for p in chosen)}
        spent = {word for word in picking if not any(self._tells_pages_apart(word, path) for path in chosen)}
        if len(chosen) > 1:  # A name that they all bear would favour the one that repeats it most, such as a leaflet.
            borne = (words for words in naming if all(self._files[meant[words]][path] == 1 for path in chosen))
            spent.update(*borne)
        is_unwritten = any((meant[words], path) in self._unwritten for words in naming for path in chosen)
        return Named(odds, chosen, spent, is_unwritten)

    def describing(self, path: str, words: Collection[str]) -> set[str]:
        """Those of some words that are in a file's name or title, or among its first."""
        return {word for word in words if self._files.get(word, {}).get(path, 0) >= _TITLE / 2}

    def _meant(self, typed: Sequence[str]) -> dict[tuple[str, ...], str]:
        """The words of files that some typed words stand for, as "north wind" and "nortwind" do for "northwind"."""
        meant: dict[tuple[str, ...], str] = {p: "".join(p) for p in pairwise(typed) if "".join(p) in self._files}
        for word in typed:
            if stem_of(word) and not is_year(word):
                is_known = word in self._files or word in self.vocabulary.counts
                meant[word,] = word if is_known else next(iter(slips(word, self._files)), word)
        return meant

    def _odds(self, word: str) -> dict[str, float]:
        """A word says less of a file if it is no name, or if it is common in the files that it does not describe."""
        vocabulary, files = self.vocabulary, self._files.get(word, {})
        if len(files) > _MOST_DESCRIBED:
            return {}
        elsewhere = vocabulary.counts[word] - sum(vocabulary.count(word, path) for path in files)
        by_chance = _NAME_BY_CHANCE if vocabulary.is_name(word) else _WORD_BY_CHANCE
        by_chance += 2 * elsewhere / (vocabulary.size + 1)
        # The small deduction keeps a long query's many faint matches from adding up.
        odds = ((path, math.log1p(sureness / by_chance) - 0.3) for path, sureness in files.items())
        return {path: min(each, _MOST_ODDS) for path, each in odds if each > 0}

    def _tells_pages_apart(self, word: str, path: str) -> bool:
        """Whether a word that picked a file may pick its page too, as when a long file keeps using it."""
        if self._records[path].items < _LONG_FILE:
            # A short file has no cover: its first page may be the very one that is asked for. But a name that
            # it repeats, as a contract does a party's, would only draw a search to its opening and its signatures.
            is_party = self.vocabulary.is_name(word) and self.vocabulary.count(word, path) > 1
            return not (is_year(word) or is_party) and self._files.get(word, {}).get(path, 1) < 1
        return self.vocabulary.count(word, path) > max(2, _RECURRING * self.vocabulary.sampled.get(path, 0))


_held: WeakKeyDictionary[Catalogue, Subjects] = WeakKeyDictionary()
_BUILDING = threading.Lock()


def _sample(records: Collection[FileRecord]) -> list[str]:
    """The ids of items at even steps through the library."""
    step = max(1.0, sum(record.items for record in records) / _SAMPLED_ITEMS)
    ids, at = [], 0.0
    for record in records:
        while at < record.items:
            ids.append(rows.item_id(record.path, int(at)))
            at += step
        at -= record.items
    return ids


def _starts(store: Store, ids: Collection[str], letters: int) -> dict[str, list[str]]:
    """How some items' texts start, by file."""
    texts = defaultdict(list)
    for item in store.texts(ids):
        texts[item.path].append(item.text[:letters])
    return texts


def _shared_folder(paths: Sequence[str]) -> str:
    """How all of some sorted paths start. Where the library's files are kept says nothing of any of them."""
    folders = (re.findall(r"[^/\\]*[/\\]", path) for path in (paths[0], paths[-1])) if paths else ((), ())
    return "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*folders, strict=False)))


def _name_words(record: FileRecord, shared: int) -> list[str]:
    """The words of its name and folders, less the start that all paths share."""
    name = _SAYS_NOTHING.sub(" ", record.path[shared:])
    return words_in(f"{name} {_CAMEL_CASE.sub(' ', name)}")


def _years_in(words: Collection[str]) -> list[str]:
    years = (f"20{short[1]}" if (short := _SHORT_YEAR.fullmatch(word)) else word for word in words)
    return [year for year in years if len(year) == 4 and is_year(year)]


def _main_year(opening: Sequence[str], counts: Mapping[str, int]) -> list[str]:
    """The year that a file mentions most, if any. One that it opens with counts for more."""
    votes = Counter({year: 2 * counts[year] for year in _years_in(counts)})
    for year in dict.fromkeys(_years_in(opening)[:3]):
        votes[year] += votes[year] // 2 + 3
    return sorted(votes, key=lambda year: (votes[year], year))[-1:]
