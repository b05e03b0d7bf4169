"""Finding the right page among look-alikes, exact things first, and what a hit's relevance says."""

import random
from pathlib import Path

import pytest
from PIL import Image

from seecite.core.retrieval import Query
from seecite.index.retrieval import boosts
from seecite.index.retrieval.phrasing import without_instructions
from seecite.index.retrieval.signals import relevance
from seecite.index.retrieval.signals.headings import headings_of
from seecite.index.retrieval.signals.literals import literals_in
from seecite.index.retrieval.signals.vocabulary import words_in
from seecite.index.storage.rows import file_id
from seecite.index.storage.search_index.matches import Match, SearchIndex
from tests.doubles import HashingEncoder
from tests.files import write_pdf

TENANTS = ["Alderwick", "Brightmoor", "Castellan", "Dunmarrow", "Eastholm"]


def best(library, query):
    source = library.search(query)[0].source
    return Path(source.path).name, source.page


def write_lease(path, tenant, year):
    write_pdf(
        path,
        f"Lease agreement\nMade in March {year} between the landlord and {tenant} Limited, the tenant.",
        "The tenant shall pay the rent each month in advance.",
        "The deposit is held by the landlord until the end of the term.",
        f"Signed for {tenant} Limited\nby its director, who has read each clause.\nReference {path.stem}",
    )


@pytest.mark.parametrize("is_named", [True, False])
def test_a_firm_and_a_year_pick_the_file_and_the_other_words_the_page(library, folder, is_named):
    chance, leases = random.Random(0), {}
    for tenant in TENANTS:
        for year in (2021, 2023):
            leases[tenant, year] = f"{tenant}_{year}.pdf" if is_named else f"{chance.getrandbits(40):x}.pdf"
            write_lease(folder / leases[tenant, year], tenant, year)
    library.add(folder)
    for (tenant, year), name in leases.items():
        mistyped = tenant[:3].lower() + tenant[4:]
        assert best(library, f"What rent does {tenant} pay under the {year} lease?") == (name, 2)
        assert best(library, f"{mistyped} deposit {year}") == (name, 3)
    assert best(library, "Castellan 2021")[0] == leases["Castellan", 2021]


def test_a_folder_or_a_name_run_together_picks_the_file(library, folder):
    for number, name in enumerate(["north wind/terms.txt", "south bank/terms.txt", "EASTGATE.txt", "WestHill.txt"]):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"The notice period is {number + 2} weeks.")
    library.add(folder)
    for firm, weeks in [("north wind", 2), ("South Bank", 3), ("East Gate", 4), ("hill", 5)]:
        assert f"{weeks} weeks" in library.search(f"notice period at {firm}")[0].text


def test_the_section_that_a_passage_stands_in_tells_it_from_its_twins(library, folder):
    parts = (
        f"# {room}\n\nIt is indoors.\n\n## Cleaning\n\nMop it daily.\n\n" for room in ("Hall", "Kitchen", "Cellar")
    )
    (folder / "rules.md").write_text("".join(parts))
    library.add(folder)
    for room, line in [("kitchen", 13), ("cellar", 21)]:
        twins = [hit.source for hit in library.search(f"cleaning the {room}") if hit.source.heading == "Cleaning"]
        assert twins[0].lines[0] == line


def test_codes_and_amounts_come_first_however_they_are_written(library, folder):
    for number in range(40):
        text = f"Invoice INV-2024-{number:04}, note zq{number}x. Total ${95_707 + number:,}.00 for 13 crates."
        (folder / f"{number * 7 % 40}.txt").write_text(text)
    library.add(folder)
    for number in (1, 13, 30):
        spellings = f"zq{number}x", f"inv-2024-{number:04}", f"INV 2024/{number:04}", str(95_707 + number)
        for query in [*spellings, f"95 {707 + number}", f"which invoice came to 95.{707 + number},00?"]:
            assert f"zq{number}x" in library.search(query)[0].text, query


@pytest.mark.parametrize(
    ("query", "holds", "lacks"),
    [
        ("95720", ["$95,720.00", "95.720,00 €", "95 720", "95'720", "95720."], ["195,720", "95,720.50", "95,720,000"]),
        ("1,234.5", ["1234.50", "1.234,5"], ["1234", "1,234.55"]),
        ("1250000", ["12,50,000", "1,250,000"], ["250,000"]),
        ("AB-0042", ["ab0042", "(ab 0042)"], ["ab-00421", "cab-0042"]),
        ('the "red door"', ["a red\ndoor."], ["door red", "red doors"]),
    ],
)
def test_a_literal_matches_its_spellings_alone(query, holds, lacks):
    (literal,) = literals_in(query)
    assert [text for text in holds + lacks if literal.pattern.search(text)] == holds


def test_years_and_small_numbers_are_no_literals():
    assert literals_in("In FY2020 and 2019-20, the 21st of 300 rows, for Q4 of 2023 in a 12-month term") == []


def test_a_quoted_phrase_beats_its_words_in_another_order(library, folder):
    (folder / "a.txt").write_text("Dog bites man. A dog bites, a man bites.")
    (folder / "b.txt").write_text("In other news from the county fair, a man bites dog and is fined.")
    library.add(folder)
    assert best(library, "man bites dog")[0] == "a.txt"
    assert best(library, '"man bites dog"')[0] == best(library, "“Man bites dog”")[0] == "b.txt"


def test_keywords_ignore_accents_endings_and_slips(library, folder, monkeypatch):
    monkeypatch.setattr(HashingEncoder, "knows", lambda self, word: False)
    texts = {
        "etudiant": "Chaque étudiant reçoit une bourse.",
        "ecole": "On ferme l'école demain.",
        "sécurité": "La securite des locaux.",
        "Vertrag": "Die Verträge sind unterschrieben.",
        "Rechnungen": "Eine Rechnung fehlt.",
        "ελλαδα": "Η Ελλάδα είναι εδώ.",
        "пропуском": "Пропуска выдают на вахте.",
        "출장비": "출장비를 월말에 정산합니다.",
        "warehuose": "The warehouse is shut.",
    }
    for number, text in enumerate(texts.values()):
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
    library.add(folder)
    assert {query: [hit.text for hit in library.search(query, k=1)] for query in texts} == {
        query: [text] for query, text in texts.items()
    }


def test_a_word_of_any_length_can_be_searched(library, folder):
    (folder / "a.txt").write_text("é" * 300, encoding="utf-8")
    library.add(folder)
    assert best(library, "é" * 300)[0] == "a.txt"


def test_a_query_that_nothing_matches_has_no_hits_but_has_nearest_items(library, folder):
    (folder / "a.txt").write_text("The walrus has long tusks.")
    (folder / "b.txt").write_text("The walrus sleeps on the ice.")
    library.add(folder)
    whole, partly = library.search("walrus tusks")
    assert 1 >= whole.relevance > partly.relevance > 0
    assert library.search("xqzt plorf") == library.search("zq99x") == []
    nearest = library.tools().search(Query("xqzt plorf"), 5)
    assert len(nearest) == 2
    assert max(found.hit.relevance for found in nearest) < partly.relevance


def test_junk_text_does_not_beat_a_picture_that_fits(library, folder, monkeypatch):
    Image.new("RGB", (90, 60), "red").save(folder / "shot.png")
    for number, text in enumerate(["Ah!", "N", "a door of some other kind", *[f"row {n} of many" for n in range(60)]]):
        (folder / f"{number}.txt").write_text(text)
    library.add(folder)
    by_vector = SearchIndex.by_vector

    def with_a_likeness(store, column, *rest):
        found = by_vector(store, column, *rest)
        return [Match(found[0].item_id, None, 0.15, wordless=True)] if column == "picture_vector" else found

    monkeypatch.setattr(SearchIndex, "by_vector", with_a_likeness)
    monkeypatch.setattr(relevance, "_LOOKS_RANGE", {library.scope().searcher.picture_encoder.name: (0.085, 0.12)})
    monkeypatch.setattr(relevance, "_USUAL_RANGE", (0.9, 1.0))
    assert best(library, "Which crimson barn has a door, weathervane, haystack and tractor?")[0] == "shot.png"


@pytest.mark.models
def test_the_default_encoder_tells_a_synonym_from_nonsense(library, folder):
    (folder / "a.txt").write_text("The mechanic fixed the brakes of the car on Tuesday.")
    (folder / "b.txt").write_text("Bake the loaf for forty minutes.")
    library.add(folder)
    assert best(library, "automobile repair")[0] == "a.txt"
    assert library.search("asdfgh qwerty") == library.search("who won the chess championship") == []


def test_words_are_split_at_years_and_kept_whole_otherwise():
    assert words_in("3M's FY2020 10-K, 2023Q4 zq13x Été") == [
        "3m",
        "s",
        "fy",
        "2020",
        "10k",
        "2023",
        "q4",
        "zq13x",
        "ete",
    ]


def test_a_question_is_never_taken_for_an_instruction():
    query = "Act as a clerk. Answer this: what is the rent? Round it."
    assert without_instructions(query) == "Act as a clerk. Answer this: what is the rent?"


def test_a_match_is_given_though_a_wrongly_named_file_crowds_it_out(library, folder, monkeypatch):
    (folder / "named.md").write_text("".join(f"# Part {letter}\n\nherons\n\n" for letter in "abcdef"))
    (folder / "other.txt").write_text("walrus")
    library.add(folder)
    monkeypatch.setattr(boosts, "for_files", lambda *_: {file_id(str(folder / "named.md")): 99})
    assert library.search("walrus", k=2)[0].text == "walrus"


def test_coverage_is_the_share_of_a_query_s_words_by_rarity(library, folder):
    (folder / "repeats.txt").write_text("walrus " * 8)
    (folder / "all.txt").write_text(f"A walrus has tusks. {'Herons wade in shallow water. ' * 8}")
    for number in range(6):
        (folder / f"{number}.txt").write_text(f"Elephant number {number} has tusks.")
    library.add(folder)
    matches = library.scope().searcher.store.search_index.by_keywords("walrus tusks", None, 50)
    shares = {match.item_id.partition(".")[0]: match.coverage for match in matches}
    whole, rare, common = (shares[file_id(str(folder / f"{name}.txt"))] for name in ("all", "repeats", "0"))
    assert (whole, rare + common) == pytest.approx((1, 1)) and rare > common


@pytest.mark.parametrize(
    ("query", "is_read"),
    [
        ("When does the harbour ferry leave the north quay?", False),
        ("What colour is the sail of the small yacht?", True),
        ("Where is the ferry?", True),
        ("the harbour ferry leaving the north quay", True),
    ],
)
def test_the_picture_encoder_reads_a_query_unless_a_text_plainly_meets_it(library, folder, monkeypatch, query, is_read):
    (folder / "times.txt").write_text("The harbour ferry leaves the north quay at noon.")
    Image.new("RGB", (64, 64), "blue").save(folder / "sea.png")
    library.add(folder)
    readers, encode = [], HashingEncoder.query
    monkeypatch.setattr(HashingEncoder, "query", lambda self, text: readers.append(self.name) or encode(self, text))
    library.search(query)
    assert any("siglip" in name for name in readers) == is_read


@pytest.mark.parametrize("year", ["FY21", "Q321", "Q32021", "2021"])
def test_a_year_names_its_file_however_it_is_written(library, folder, year):
    for name in ("Alderwick FY21.pdf", "Alderwick 2022.pdf", "Brightmoor 2021.pdf"):
        write_pdf(folder / name, "Accounts", "Sales of rope rose.")
    library.add(folder)
    assert [Path(path).name for path in library.tools().search.named(f"Alderwick sales {year}")] == [
        "Alderwick FY21.pdf"
    ]


def test_a_file_s_headings_follow_its_edits(library, folder):
    for first, second in [("Herons", "Otters"), ("Otters", "Herons")]:
        (folder / "a.md").write_text(f"# {first}\n\n## Food\n\nFish.\n\n# {second}\n\n## Food\n\nFish too.\n")
        library.add(folder)
        scope = library.scope()
        (headings,) = headings_of([str(folder / "a.md")], scope.searcher.store, scope.catalogue)
        assert set(headings.scores(first)) and max(headings.scores(first)) < min(headings.scores(second))
