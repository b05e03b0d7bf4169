import math
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seecite import Library
from seecite.index.storage import layout
from seecite.index.storage.rows import item_id
from seecite.index.storage.search_index import segment
from seecite.index.storage.search_index.segment import Segment
from seecite.index.storage.search_index.tokens import occurrences_in, terms_in
from tests.disks import on_disk

NOTES = ["The walrus dives", "A walrus and a walrus pup sleep on the ice", "Otters dive for urchins", "Ice melts"]


@pytest.fixture
def notes(library, folder):
    for number, text in enumerate(NOTES):
        (folder / f"{number}.txt").write_text(text)
    library.add(folder)
    return library


def index_of(library):
    return library.scope().searcher.store.search_index


def ranks(library):
    return [(hit.source, hit.score) for query in ("walrus ice", "diving") for hit in library.search(query)]


@given(st.lists(st.text("ab é.-'1,2東京\n\u00a0\u200b\u0301", max_size=20), max_size=5))
def test_many_texts_at_once_give_the_terms_of_each_of_their_words(texts):
    terms, term_at, text_at = occurrences_in(pa.array(texts, pa.string()))
    found = [[terms[at].as_py() for at in term_at[text_at == number]] for number in range(len(texts))]
    assert found == [[term for word in text.split() for term in terms_in(word)] for text in texts]


def test_keyword_scores_are_bm25(notes, folder):
    rows = [terms_in(text) for text in NOTES] * 2  # Each note is an item and a passage.
    usual = sum(map(len, rows)) / len(rows)

    def score(term, row):
        holders = sum(term in each for each in rows)
        rarity = math.log(1 + (len(rows) - holders + 0.5) / (holders + 0.5))
        return rarity * row.count(term) * 2.2 / (row.count(term) + 1.2 * (0.25 + 0.75 * len(row) / usual))

    expected = {
        item_id(str(folder / f"{n}.txt"), 0): score("walrus", rows[n]) + score("ice", rows[n]) for n in (0, 1, 3)
    }
    found = index_of(notes).by_keywords("the walrus ice", None, 10)
    assert {match.item_id: match.score for match in found} == pytest.approx(expected)


def test_vector_scores_are_the_stored_vectors_cosines(notes, folder):
    scope = notes.scope()
    query, entries = scope.searcher.text_encoder.query("walrus"), scope.searcher.store.entries(scope.catalogue.item_ids)
    found = index_of(notes).by_vector("text_vector", query, None, 10)
    assert len(found) == 4 and np.all(np.diff([match.score for match in found]) <= 0)
    for match in found:
        assert match.score == pytest.approx(entries[match.item_id].text_vectors[0] @ query, abs=0.005)
    only = index_of(notes).by_vector("text_vector", query, [str(folder / "3.txt")], 10)
    assert [match.item_id for match in only] == [item_id(str(folder / "3.txt"), 0)]


def test_ranks_do_not_depend_on_the_segments(notes, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(segment, "ITEMS", 1)
    (folder / "gone.txt").write_text("walrus walrus ice")
    (other := Library(tmp_path / "other")).add(folder)
    other.remove(folder / "gone.txt")
    assert ranks(other) == ranks(notes)


def test_small_segments_are_merged(library, folder):
    for number in range(12):
        (folder / f"{number}.txt").write_text(f"walrus {number}")
        library.add(folder)
    assert len(list(Path(library.location, layout.SEARCH).glob("*.arrow"))) <= 9
    assert len(library.search("walrus", k=20)) == 12


@pytest.mark.parametrize("damage", ["lost", "*.arrow", "*.json"])
def test_lost_segments_are_done_without_and_then_built_again(notes, folder, monkeypatch, damage):
    before, stored = ranks(notes), Path(notes.location, layout.SEARCH)
    if damage == "lost":
        shutil.rmtree(stored)
    for path in stored.glob(damage):
        path.write_bytes(path.read_bytes()[:20])
    assert ranks(Library(notes.location)) == before
    notes.add(folder)
    monkeypatch.delattr(Segment, "of")
    assert ranks(Library(notes.location)) == before


def test_a_segment_that_a_killed_writer_left_leaves_the_disk(notes, folder):
    for name in ("unlisted.arrow", "draft.arrow#1"):
        Path(notes.location, layout.SEARCH, name).write_text("qzxpuffin")
    notes.add(folder)
    assert b"qzxpuffin" not in on_disk(notes)
