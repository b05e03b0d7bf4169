"""Ranking items for a query in words: which file it is about, and then which page."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, takewhile

import numpy as np

from seecite.core.items import Item
from seecite.core.terms import content_words, is_year
from seecite.index.retrieval import boosts
from seecite.index.retrieval.encoding import QueryEncoder
from seecite.index.retrieval.fusion import Channel, best_per_item, fuse, keyword_channels
from seecite.index.retrieval.phrasing import is_description, keywords, without_instructions
from seecite.index.retrieval.signals import relevance
from seecite.index.retrieval.signals.headings import headings_of
from seecite.index.retrieval.signals.literals import literals_in
from seecite.index.retrieval.signals.subjects import Subjects
from seecite.index.retrieval.signals.vocabulary import words_in
from seecite.index.storage import rows
from seecite.index.storage.catalogue import Catalogue, Selection
from seecite.index.storage.search_index.matches import Match
from seecite.index.storage.store import Store

_HELPERS = ThreadPoolExecutor(thread_name_prefix="search")
_KEYWORDS_WEIGHT, _MEANING_WEIGHT, _LOOKS_WEIGHT = 0.5, 1.4, 0.5
_SPECIFIC_WORDS, _CLEAR_COVERAGE = 4, 0.5
"""A question of so many words, of which one text holds this share, is taken to be about text."""
_SCRAP = 8
"""Letters. A text encoder puts a scrap such as "Ah!" close to every query."""
_UNREAD_SHARE = 0.15
"""Of its weight, what is left to the text encoder if it knows none of the words, as in another language."""
_TRUSTED_RANGE = (0.5, 1.1)
"""The strength of a best text hit that is surely junk, and of one that surely is not."""
_WITHIN_REACH = 2.5
"""How far behind the best hit a file may be, for its headings still to matter."""
_OUTLINED_FILES, _LONGEST_OUTLINED = 3, 3000
"""How many of the best files' headings are looked at. A longer file, such as a log, would take too long to load."""


class WordRanking:
    """The `scores` of the items that match some words, and the `channels` that they came from."""

    def __init__(
        self,
        words: str,
        store: Store,
        encoder: QueryEncoder,
        catalogue: Catalogue,
        paths: Collection[str] | None,
        depth: int,
    ) -> None:
        self._store, self._encoder, self._catalogue, self._depth = store, encoder, catalogue, depth
        self._index = store.search_index
        self._selection = catalogue.selection(paths)
        self._asked = without_instructions(words)
        self._subjects = Subjects.of(store, catalogue)
        self._named = self._subjects.named(words, paths)
        self._inside, self._rest = self._narrowed()
        meaning = _HELPERS.submit(self._near_and_far, self._by_meaning)
        self._words = self._subjects.vocabulary.weighed(self._asked)
        self.literals = literals_in(self._asked)
        holders = _HELPERS.map(lambda literal: literal.holders(store, catalogue, paths), self.literals)
        worded = self._near_and_far(self._by_keywords)
        looks = self._by_looks() if self._looks_can_matter(worded) else []
        self._holders = list(holders)
        self.channels, scores = self._fused(worded, meaning.result(), looks)
        self.scores = self._boosted(scores)

    def relevance(self, item_id: str, item: Item) -> float:
        held = [item_id in holders for holders in self._holders]
        said = self._subjects.describing(item.source.path, self._words)
        share = self._subjects.vocabulary.coverage(self._words, f"{item.title} {item.text}", said)
        # "95720" is in "95,720.00", though not as a word.
        share = max(share, sum(held) / max(len(self._words), len(held), 1), any(held) / 2)
        meaning = self._closeness(self._cosines.get(item_id, 0.0))
        # A rare word such as "watermelon" is unknown to the text encoder, so a sure likeness must count without it.
        known = self._known_share()
        return relevance.calibrated(
            max(share + known * meaning, (0.5 + 0.5 * known) * self._likeness.get(item_id, 0.0))
        )

    def _closeness(self, cosine: float) -> float:
        return relevance.of_meaning(cosine, self._encoder.text.name, self._catalogue.item_count)

    def _known_share(self) -> float:
        """Of the query's words, those that mean something. Encoders put gibberish close to much else."""
        known = self._subjects.vocabulary.counts
        meaningful = [word in known or self._encoder.text.knows(word) for word in self._words if word.isalpha()]
        return sum(meaningful) / len(meaningful) if meaningful else float(not self._words)

    def _narrowed(self) -> tuple[Selection | None, str]:
        """The files that the query names, if it also asks something of them, and the query less their names."""
        named = self._named
        rest = " ".join(word for word in self._asked.split() if set(words_in(word)).isdisjoint(named.words))
        if not (content_words(rest) and any(self._catalogue.files[path].items > 1 for path in named.paths)):
            return None, self._asked
        return self._catalogue.selection(set(named.paths)), rest

    def _near_and_far(self, search: Callable[[str, Selection, int], list[Match]]) -> list[Match]:
        """The matches in the named files, and fewer from the others."""
        if self._inside is None:
            return search(self._asked, self._selection, self._depth)
        near = search(self._rest, self._inside, self._depth)
        if self._inside.items == self._selection.items:
            return near
        named = tuple(map(rows.file_id, self._named.paths))
        far = search(self._asked, self._selection, self._depth // 3)
        return near + [match for match in far if not match.item_id.startswith(named)]

    def _by_keywords(self, text: str, selection: Selection, depth: int) -> list[Match]:
        spellings, roots = self._subjects.vocabulary.forms(text)
        return self._index.by_keywords(" ".join([keywords(text), *spellings]), selection.paths, 2 * depth, roots)

    def _by_meaning(self, _: str, selection: Selection, depth: int) -> list[Match]:
        if not selection.has_text_vectors:
            return []
        return self._index.by_vector("text_vector", self._encoder.for_text(self._rest), selection.paths, depth)

    def _looks_can_matter(self, worded: list[Match]) -> bool:
        """Reading words for their looks costs several times all the rest, and adds nothing where the text is clear."""
        is_on_text = self._inside and all(map(self._subjects.vocabulary.is_dense, self._named.paths))
        is_specific = len(self._words) >= _SPECIFIC_WORDS and not is_description(self._asked)
        is_met = is_specific and any(match.coverage >= _CLEAR_COVERAGE for match in worded)
        return self._selection.has_pictures and not (is_on_text or is_met)

    def _by_looks(self) -> list[Match]:
        vector = self._encoder.for_pictures(self._asked)
        return self._index.by_vector("picture_vector", vector, self._selection.paths, self._depth)

    def _fused(
        self, worded: list[Match], meaning: list[Match], looks: list[Match]
    ) -> tuple[list[Channel], boosts.Scores]:
        matched = best_per_item(worded)
        meaning = [m for m in meaning if m.item_id in matched or (m.span and m.span.end - m.span.start > _SCRAP)]
        self._cosines = best_per_item(meaning)
        # A z-score makes a channel's best hit look strong even if it is junk, so it is also judged in plain terms.
        strength = max(matched.values(), default=0) / max(sum(self._words.values()), 1)
        strength += self._closeness(max(self._cosines.values(), default=0.0))
        doubt = float(np.interp(strength, _TRUSTED_RANGE, (1, 0)))
        self._likeness = boosts.likeness(looks, self._encoder.pictures.name, self._catalogue)
        bare = {match.item_id for match in looks if match.wordless and match.item_id not in matched}
        lifted = boosts.for_looks(self._asked, self._likeness, self._catalogue)
        trust = 1 - doubt * max((self._likeness[item_id] for item_id in lifted), default=0)
        is_read = any(map(self._encoder.text.knows, self._words))
        channels = [
            *keyword_channels(worded, trust * _KEYWORDS_WEIGHT),
            Channel(meaning, trust * _MEANING_WEIGHT * (1 if is_read else _UNREAD_SHARE)),
            Channel(looks, _LOOKS_WEIGHT),
        ]
        scores = fuse([(best_per_item(channel.matches), channel) for channel in channels])
        scores = boosts.added(scores, boosts.for_neighbours(scores))
        scores = boosts.added(scores, boosts.for_coverage(worded, trust))
        return channels, boosts.added(scores, {id_: lift * (id_ in bare or doubt) for id_, lift in lifted.items()})

    def _boosted(self, scores: boosts.Scores) -> dict[str, float]:
        catalogue = self._catalogue
        for literal, holders in zip(self.literals, self._holders, strict=True):
            scores = boosts.added(scores, boosts.for_literal(literal, holders, len(self._words)))
        for_file = boosts.for_files(self._named, catalogue)

        def in_all(item_id: str) -> float:
            return scores[item_id] + for_file.get(_file_of(item_id), 0.0)

        order = sorted(scores, key=lambda item_id: (-in_all(item_id), item_id))
        close = takewhile(lambda item_id: in_all(item_id) > in_all(order[0]) - _WITHIN_REACH, order)
        best = islice(dict.fromkeys(map(_file_of, close)), _OUTLINED_FILES)
        outlined = [
            record.path for record in map(catalogue.file_of, best) if record and 1 < record.items <= _LONGEST_OUTLINED
        ]
        lowest, names_a_year = min(scores.values(), default=0.0), any(map(is_year, self._words))
        for headings in headings_of(outlined, self._store, catalogue):
            points = boosts.for_headings(headings.scores(self._rest), headings.with_tables if names_a_year else ())
            scores = boosts.added(dict.fromkeys(points, lowest) | dict(scores), points)
        return {item_id: in_all(item_id) for item_id in scores}


def _file_of(item_id: str) -> str:
    return item_id.partition(".")[0]
