import re

import pytest
from PIL import Image

from seecite import Library, Source
from seecite.agent.memory.budget import allot, energies
from seecite.agent.profiles import PROFILES
from seecite.agent.trace import Node, Visual
from seecite.models.grids import PatchGrid
from tests.doubles import ANSWER_NOW, ScriptedModel, call, draft, notes, search_for
from tests.files import write_pdf

BUDGET = PROFILES["free"].limits.memory_pixels


def pixels_in(request):
    return sum(picture.image.width * picture.image.height for picture in request.pictures if picture.source)


def sees(priority, **then):
    """A reply that notes the picture of the first new source."""

    def reply(request):
        number = re.search(r"\[S(\d+)\] a.pdf, page \d+\n", request.text)[1]
        return {"evidence": [{"source": number, "finding": "A chart", "priority": priority}], **then}

    return reply


def search(query, *parents):
    return call("search", query=query) | {"parents": parents}


@pytest.fixture
def pages(library, folder):
    write_pdf(folder / "a.pdf", *(f"Animal{letter} lives here" for letter in "abcdefghijklmnopqrstuvwxy"))
    library.add(folder)
    return library


def test_energy_and_shares_match_the_papers_test_vectors():
    shape = [([], []), ([0], [5, 2]), ([0], [3]), ([1], [4, 1]), ([1, 3], [5])]
    graph = [
        Node(number, parents, "", visuals=[Visual(Source("a"), priority) for priority in priorities])
        for number, (parents, priorities) in enumerate(shape)
    ]
    omega = [value for _, value in sorted(energies(graph).items())]
    assert omega == pytest.approx([2.883906, 1.550433, 0.491238, 1.747740, 0.661935, 1], abs=1e-5)
    allot(graph, 1_310_720)
    assert [visual.pixels for node in graph for visual in node.visuals] == [481895, 259074, 0, 292044, 110608, 167098]


def test_ties_favour_the_earlier_visual():
    graph = [Node(0, [], "", visuals=[Visual(Source("a"), 3) for _ in range(3)])]
    allot(graph, 100, top=2)
    assert [visual.pixels for visual in graph[0].visuals] == [50, 50, 0]


def test_the_model_chooses_parents_and_pictures_get_their_share(pages):
    script = [sees(5, **search("animalm", 0)), sees(1, **search("animalw", 1)), sees(3)]
    model = ScriptedModel(*script, lambda request: draft("A chart [S1]"))
    trace = pages.ask("animala", model=model).trace
    assert [node.parents for node in trace.graph] == [[], [0], [0], [1], [1]]
    shares = [visual.pixels for node in trace.graph for visual in node.visuals]
    assert shares[0] > shares[2] > shares[1]
    for picture, share in zip(model.requests[-1].pictures, shares, strict=True):
        assert 0 < picture.image.width * picture.image.height <= share
    assert "lives here" not in model.requests[-1].text


@pytest.mark.slow
def test_twenty_searches_stay_within_the_budget_and_cost_a_third_of_react(pages):
    plans = [search_for(f"animal{letter}", number) for number, letter in enumerate("bcdefghijklmnopqrst", 1)]
    kept = {"summary": "A chart", "useful": [{"source": 1, "priority": 4}]}
    vimrag = ScriptedModel(*(step for plan in plans for step in (kept, plan)), kept, {"answer": "here"})
    react = ScriptedModel(*plans, {"answer": "here"})
    ours, theirs = (pages.ask("animala", strategy=name, model=m) for name, m in [("vimrag", vimrag), ("react", react)])
    assert len(ours.trace.searches) == len(theirs.trace.searches) == 20
    assert [notice.kind for notice in ours.trace.notices] == ["limit"]
    remembering = [request for request in vimrag.requests if request.purpose in ("plan", "answer")]
    assert all(0.7 * BUDGET < pixels_in(request) <= BUDGET for request in remembering)
    assert max(len(request.pictures) for request in remembering) == 5
    assert ours.usage.visual_tokens <= theirs.usage.visual_tokens / 3


@pytest.mark.parametrize(
    ("policy", "read", "recalled"), [("selected", 5, 1), ("all", 5, 5), ("described", 5, 0), ("captions", 0, 0)]
)
def test_the_four_memory_policies(pages, policy, read, recalled):
    memorised = {"summary": "Animala lives here.", "useful": [{"source": 1, "priority": 4}]}
    model = ScriptedModel(memorised, ANSWER_NOW, {"answer": "here", "parents": [1]}, caption="A nearly blank page.")
    answer = Library(pages.location, memory=policy).ask("Where is animala?", strategy="vimrag", model=model)
    assert [len(request.pictures) for request in model.requests] == [read, recalled, recalled]
    assert ("nearly blank" in model.requests[0].text) == (policy == "captions")
    assert not any("animala" in request.text for request in model.all_requests if request.purpose == "caption")
    assert (answer.text, answer.citations[0].source.page) == ("here", 1)


def test_each_baseline_remembers_in_its_own_way(pages):
    def last_prompt(strategy, *script):
        model = ScriptedModel(*script, ANSWER_NOW, {"answer": "here"})
        assert pages.ask("animala", strategy=strategy, model=model).answered
        return model.requests[-1].text

    first, second = ({"summary": f"Note {n}.", "useful": [{"source": 1}]} for n in ("one", "two"))
    plan = search_for("animalb", thought="Try the next.")
    react, summary, mmr2 = (
        last_prompt("react", plan),
        *(last_prompt(s, first, plan, second) for s in ("summary", "mmr2")),
    )
    assert all(words in react for words in ("Animala lives", "Try the next.", "Animalb lives"))
    assert [words in summary for words in ("Note one", "Note two", "Searched for", "Animalb lives")] == [0, 1, 0, 1]
    assert [words in mmr2 for words in ("Note one", "Note two", "Searched for", "Animalb lives")] == [1, 1, 1, 0]


def test_a_repeated_action_is_never_run(pages):
    again = {"actions": [{"tool": "search", "query": "The ANIMALA?"}, {"tool": "read", "pages": "9"}]}
    answer = pages.ask("animala", model=ScriptedModel(again, again, again, {"absent": "Nothing"}))
    assert [(node.tool, node.query) for node in answer.trace.searches] == [("search", "animala"), ("read", "pages 9")]
    assert [notice.kind for notice in answer.trace.notices] == ["repeat"] * 3
    assert "have been taken" in answer.trace.steps[1].error


def test_a_baselines_repeated_search_and_unknown_parents_are_sent_back(pages):
    nothing = {"summary": ""}
    script = [nothing, search_for("The ANIMALA?"), search_for("animalb"), nothing, *[search_for("animalc", 7, 0)] * 2]
    trace = pages.ask("animala", strategy="vimrag", model=ScriptedModel(*script, nothing, ANSWER_NOW)).trace
    assert [(node.query, node.parents) for node in trace.searches[1:]] == [("animalb", [1]), ("animalc", [0])]
    assert ["has been run" in trace.steps[1].error, "nodes 0 to 2" in trace.steps[4].error] == [True, True]


def test_unknown_parents_are_mended_without_a_call(pages):
    trace = pages.ask("animala", model=ScriptedModel(search("animalb", 7, 1), {"evidence": []})).trace
    assert (trace.graph[2].parents, [notice.kind for notice in trace.notices]) == ([1], ["parents"])


def test_a_turn_that_never_parses_ends_in_an_answer_from_what_there_is(pages):
    found = notes(("page 1", "It lives here", "Animala lives here"), **search("animalm"))
    answer = pages.ask("animala", model=ScriptedModel(found, "hm", "hm", "hm", draft("here")))
    assert (answer.text, [notice.kind for notice in answer.trace.notices]) == ("here", ["reply"])


def test_searching_ends_when_nothing_is_found_or_at_the_users_limit(pages):
    script = [search(f"animal{letter}") for letter in "bcdefgh"]
    assert len(pages.ask("animala", model=ScriptedModel(*script)).trace.searches) == 5
    assert len(Library(pages.location, searches=2).ask("animala", model=ScriptedModel(*script)).trace.searches) == 2


def test_a_large_photo_does_not_count_against_memory(pages):
    model = ScriptedModel(sees(3), draft("A chart"))
    pages.ask("What is this?", image=Image.new("RGB", (3000, 2000), "white"), model=model)
    photo, remembered = model.requests[1].pictures
    assert PatchGrid().tokens(photo.image.size) <= 768
    assert remembered.image.size == model.requests[0].pictures[1].image.size
