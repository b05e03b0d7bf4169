import random

import numpy as np
import pytest
from PIL import Image

from seecite import Library
from seecite.index.knowledge_map import update
from seecite.index.knowledge_map.clustering import cluster
from seecite.index.knowledge_map.units import hashed_words
from tests.doubles import ScriptedModel, labelled, names

FRUITLESS = {"summary": ""}, {"action": "answer"}
TOPICS = {
    "sea": "walrus narwhal tide harbour reef whale",
    "sky": "comet orbit planet rocket nebula moon",
    "farm": "barley tractor goat orchard plough hay",
}


def write_note(folder, topic, number, more=""):
    words = random.Random(number).choices(TOPICS[topic].split(), k=30)
    (folder / f"{topic}{number}.md").write_text(f"# {topic}\n{more} {' '.join(words)}")


@pytest.fixture
def mapped(library, folder):
    for topic in TOPICS:
        for number in range(16):
            write_note(folder, topic, number)
    library.add(folder)
    return library


def members(library):
    scope = library.scope()
    return {unit.id: names(scope.catalogue.sources[item] for item in unit.members) for unit in scope.map.units}


def test_every_item_has_one_unit_and_units_keep_to_a_topic(mapped, folder):
    units = members(mapped).values()
    assert sorted(name for unit in units for name in unit) == names(folder.iterdir())
    assert all(len({name[:3] for name in unit}) == 1 for unit in units)


def test_pictures_are_grouped_too_and_embedded_ones_follow_their_text(catalogue, folder):
    for shade in range(4):
        Image.new("RGB", (60, 60), (250, 250, shade)).save(folder / f"loose{shade}.png")
    catalogue.add(folder)
    loose, embedded = sorted(members(catalogue).values(), key=len)
    assert (len(embedded), loose) == (6, [f"loose{shade}.png" for shade in range(4)])


def test_no_group_swallows_the_rest_even_among_identical_vectors():
    vectors = np.vstack([np.ones((150, 8)), np.random.default_rng(0).normal(size=(50, 8))]).astype(np.float32)
    assert np.bincount(cluster(vectors, largest=30)).max() <= 30


@pytest.mark.parametrize("files", [0, 1])
def test_a_tiny_library_has_a_map(library, folder, files):
    for number in range(files):
        write_note(folder, "sea", number)
    library.add(folder)
    assert [topic.items for topic in library.map(model=ScriptedModel())] == [1] * files


def test_titles_are_written_when_first_needed_and_kept(mapped):
    assert {topic.title for topic in mapped.map(describe=False)} == {None}
    first, second = ScriptedModel(*FRUITLESS), ScriptedModel(*FRUITLESS)
    for model in (first, second):
        trace = Library(mapped.location).ask("comet orbit", model=model, strategy="mmr2").trace
    assert [request.purpose for request in first.all_requests] == ["bind", "label", "route", "read", "plan"]
    assert [request.purpose for request in second.all_requests] == ["bind", "route", "read", "plan"]
    assert trace.searches[0].units[0].title.startswith("sky")


def test_a_strong_model_rewrites_a_small_ones_titles(mapped):
    mapped.map(model=ScriptedModel(profile="guided", label="Things"))
    assert {topic.title for topic in mapped.map(describe=False)} == {"Things"}
    trace = mapped.ask("comet orbit", model=ScriptedModel(*FRUITLESS), strategy="mmr2").trace
    assert trace.searches[0].units[0].title != "Things"


def test_a_new_file_joins_a_unit_and_only_drift_forms_them_again(mapped, folder):
    before, titles = members(mapped), {topic.id: topic.title for topic in mapped.map(model=ScriptedModel())}
    write_note(folder, "sky", 99)
    mapped.add(folder)
    after = members(mapped)
    (grown,) = [unit for unit in after if after[unit] != before[unit]]
    assert set(after[grown]) - set(before[grown]) == {"sky99.md"}
    assert after[grown][0].startswith("sky")
    assert {topic.id: topic.title for topic in mapped.map(describe=False)} == titles
    for number in range(20, 40):
        write_note(folder, "sea", number)
    mapped.add(folder)
    assert (mapped.scope().map.clustered, mapped.scope().map.drift) == (69, 0)


def test_a_rare_word_leads_to_its_unit(mapped, folder):
    write_note(folder, "farm", 3, more="zeppelin")
    mapped.add(folder)
    trace = mapped.ask("zeppelin", model=ScriptedModel(*["none"] * 3, profile="guided")).trace
    assert "farm3.md" in members(mapped)[trace.searches[0].units[0].id]


def test_a_route_is_a_wall_in_mmr2_and_a_preference_in_full(mapped):
    def wrongly(request):
        return {
            "units": [int(line[5]) for line in request.text.split("\n") if line[:4] == "Unit" and "sky" not in line]
        }

    def topics_found(strategy, *script):
        trace = mapped.ask("comet orbit", strategy=strategy, model=ScriptedModel(*script, route=wrongly)).trace
        return {hit.source.heading for hit in trace.searches[0].hits}

    assert topics_found("full", {"evidence": []}) == {"sky"}
    assert "sky" not in topics_found("mmr2", {"summary": ""}, {"action": "answer"})


def test_a_question_within_some_files_is_told_nothing_of_the_others(mapped, folder):
    model = ScriptedModel(*FRUITLESS)
    mapped.ask("comet", None, [path for path in folder.iterdir() if path.stem != "sky0"], "mmr2", model)
    assert [request.purpose for request in model.all_requests] == ["bind", "read", "plan"]


def test_mmr2_searches_inside_each_unit_with_the_query_written_for_it(mapped, monkeypatch):
    monkeypatch.setattr("seecite.index.retrieval.search._DEPTH", 1)
    ids = {}

    def route(request):
        units = {line.split()[2]: int(line[5]) for line in request.text.split("\n") if line[:4] == "Unit"}
        ids.update(units)
        return {"units": list(units.values())[:2], "queries": [f"{name} comet orbit" for name in units][:2]}

    node = mapped.ask("comet", strategy="mmr2", model=ScriptedModel(*FRUITLESS, route=route)).trace.searches[0]
    assert [unit.query for unit in node.units] == [f"{name} comet orbit" for name in ids][:2]
    assert [hit.source.heading for hit in node.hits[:2]] == list(ids)[:2]


def test_questions_asked_at_once_do_not_title_the_same_units(mapped):
    other = ScriptedModel(*FRUITLESS)

    def label_while_another_asks(request):
        mapped.ask("comet orbit", strategy="mmr2", model=other)
        return labelled(request)

    mapped.ask("comet orbit", strategy="mmr2", model=ScriptedModel(*FRUITLESS, label=label_while_another_asks))
    assert [request.purpose for request in other.all_requests] == ["bind", "route", "read", "plan"]
    assert "Not yet titled. Such as: sky" in other.all_requests[1].text


def test_a_damaged_map_is_made_again(mapped, folder, tmp_path):
    before = members(mapped)
    (tmp_path / "test.library" / "map" / "units.arrow").write_bytes(b"ruined")
    assert mapped.search("comet")
    mapped.add(folder)
    assert members(mapped) == before


def test_a_large_unit_is_amended_and_keeps_no_removed_word(mapped, folder, monkeypatch):
    monkeypatch.setattr(update, "_MOST_REREAD", 2)

    def holds(word):
        return any(hashed_words(word)[0] in unit.words for unit in mapped.scope().map.units)

    for number in (0, 1):
        write_note(folder, "sea", number, "kraken")
    mapped.add(folder)
    assert holds("kraken")
    for number in (0, 1):
        mapped.remove(folder / f"sea{number}.md")
    assert holds("walrus") and not holds("kraken")

    scope = mapped.scope()
    mapped.remove(scope.catalogue.sources[scope.map.units[0].exemplars[0]].path)
    assert all(unit.exemplars and set(unit.exemplars) <= set(unit.members) for unit in mapped.scope().map.units)
