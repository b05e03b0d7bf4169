"""What a query asks for letter by letter: quoted phrases, codes and amounts."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from seecite.core.folding import folded
from seecite.core.terms import TERM, content_words, is_year, term
from seecite.index.retrieval import exact
from seecite.index.retrieval.signals.vocabulary import words_in
from seecite.index.storage import rows
from seecite.index.storage.catalogue import Catalogue
from seecite.index.storage.store import Store

_QUOTED = re.compile(r'"([^"]+)"|[“„]([^“”]+)[”“]|«([^»]+)»')
_TOKEN = re.compile(r"[^\W_]+(?:[-/_.,'’][^\W_]+|(?<=\d)[ \u00a0\u202f]\d{3}\b(?<![\d.,]\d{3} \d{3}))*")
_NOT_A_CODE = re.compile(
    r"[a-z]{1,2}(19|20)\d\d|(19|20)\d\d(s|[-/]\d\d|[-/](19|20)\d\d|[a-z]\d)|\d+(st|nd|rd|th|-[a-z-]+)"
)
_GROUPED = re.compile(r"\d{1,3}([ '’]\d{3})+([.,]\d+)?")
_SHORTEST = 4
_MOST_LITERALS, _MOST_ROWS = 4, 60


@dataclass(frozen=True)
class Literal:
    pattern: re.Pattern[str]
    """Matches it in a folded text."""
    text: str
    """A phrase as typed; otherwise all the keywords that it may be indexed under."""
    is_phrase: bool = False
    words: int = 1
    """How many of the query's words it takes up."""

    def holders(self, store: Store, catalogue: Catalogue, paths: Collection[str] | None) -> set[str]:
        """The items that hold it, or some of them if there are many."""
        if self.is_phrase:
            ordered = sorted(catalogue.files.keys() if paths is None else catalogue.files.keys() & paths)
            places = islice(exact.candidates(self.text, store, catalogue, ordered), 5 * _MOST_ROWS)
            ids = [rows.item_id(path, numbers[0]) for path, numbers in places]
        else:
            ids = [match.item_id for match in store.search_index.by_keywords(self.text, paths, _MOST_ROWS)]
        return {item.id for item in store.texts(set(ids)) if self.pattern.search(folded(item.text))} if ids else set()


def literals_in(query: str) -> list[Literal]:
    phrases = [phrase for found in _QUOTED.findall(query) if re.search(r"\w", phrase := "".join(found).strip(" ,.?"))]
    quoted = [
        Literal(_whole(exact.pattern_for(each).pattern), each, True, len(content_words(each))) for each in phrases
    ]
    return [*quoted, *dict.fromkeys(_codes_and_amounts(folded(query)))][:_MOST_LITERALS]


def _codes_and_amounts(query: str) -> Iterator[Literal]:
    for token in _TOKEN.findall(query):
        token = token.removesuffix("'s")
        number = TERM.fullmatch(re.sub("[ ']", "", token) if _GROUPED.fullmatch(token) else token)
        if len(re.sub(r"\W", "", token)) < _SHORTEST or not re.search(r"\d", token) or is_year(token):
            continue
        if number and not re.match(r"0\d", token):
            yield replace(_amount(*term(number).partition(".")[::2]), words=len(words_in(token)))
        elif not _NOT_A_CODE.fullmatch(token):
            parts = re.findall(r"\d+|[^\W\d_]+", token)
            spellings = dict.fromkeys([token, "".join(parts), *parts])
            yield Literal(_whole(r"[-/_. ]?".join(parts)), " ".join(spellings), words=len(words_in(token)))


def _amount(whole: str, decimals: str) -> Literal:
    """95720 is also 95,720.00, 95.720,00, 95 720 and 95'720, but not 195,720 or 95,720.50."""
    groups = [whole[max(0, end - 3) : end] for end in range(len(whole), 0, -3)][::-1]
    indian = re.sub(r"(?<=\d)(?=(\d\d)*\d{3}$)", ",", whole)
    fractions = dict.fromkeys([decimals, decimals.ljust(2, "0")])
    spellings = dict.fromkeys(
        start + (fraction and point + fraction)
        for start, points in [
            (whole, ".,"),
            (indian, "."),
            *((mark.join(groups), ".,".replace(mark, "")) for mark in ",.'’ "),
        ]
        for point in points
        for fraction in fractions
    )
    either = "|".join(re.escape(spelling) for spelling in spellings)
    return Literal(re.compile(rf"(?<!\d)(?<!\d[.,'])(?:{either})(?![.,']?\d)"), " ".join(spellings))


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])")
