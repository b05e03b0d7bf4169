"""Conversations: kept, followed up, searched, deleted and brought back, and true to files that change."""

import threading
from pathlib import Path

import pytest

from seecite import Library
from seecite.index.storage.blobs import BlobStore
from seecite.serve import history
from tests.disks import on_disk
from tests.doubles import draft, notes
from tests.files import data_url
from tests.serving import CONVERSATIONS, QUESTION, expert, serving, until


@pytest.fixture
def tenancy(library, folder, tmp_path):
    (folder / "rent.txt").write_text("The rent is 950.")
    (folder / "pets.txt").write_text("One qzxotterq may be kept.")
    library.add(folder)
    with serving(library, tmp_path / "uploads") as site:
        site.model = expert(read=notes(("rent.txt", "It is 950", "The rent is 950.")), answer=draft("950"))
        yield site


def titles(site, words=""):
    return [row["title"] for row in site.json(f"{CONVERSATIONS}?words={words}")]


def test_a_photo_and_a_scope_belong_to_their_turn_and_outlast_a_restart(report, tmp_path):
    with serving(report, tmp_path / "uploads") as site:
        first = site.ask(QUESTION, image=data_url("red"), within=[site.id_of("annual-report.pdf")])
        site.model = expert(restate={"question": "When were electric bikes added?"})
        site.ask("When?", conversation=first["id"])
        assert f"Asked: {QUESTION}\nAnswered: 120" in site.model.all_requests[0].text
        assert all(picture.source for request in site.model.all_requests for picture in request.pictures)
    with serving(report, tmp_path / "uploads") as site:
        one, two = site.json(route := f"{CONVERSATIONS}/{first['id']}")["turns"]
        assert (one["has_photo"], [each["name"] for each in one["within"]]) == (True, ["annual-report.pdf"])
        assert (two["has_photo"], two["within"]) == (False, [])
        assert two["answer"]["taken_as"] == "When were electric bikes added?"
        exported = site.open(f"{route}/export").read().decode()
        assert exported.count("The photo that was asked about") == 1 and exported.count("The marked place") == 2


def test_they_are_renamed_searched_deleted_and_brought_back(tenancy):
    route = f"{CONVERSATIONS}/{tenancy.ask('What is the qzxrentq?', image=data_url('red'))['id']}"
    tenancy.ask("And the deposit?")
    assert tenancy.status(route, {"title": " Café costs "}, method="PATCH") == 204
    assert titles(tenancy) == titles(tenancy, "950") == ["And the deposit?", "Café costs"]
    assert [titles(tenancy, words) for words in ("cafe", "qzxrentq", "walrus")] == [["Café costs"]] * 2 + [[]]
    before = tenancy.json(route)
    assert [tenancy.status(route, method="DELETE") for _ in range(2)] == [204, 404]
    assert b"qzxrentq" not in on_disk(tenancy.library) and not list(Path(tenancy.library.location).rglob("*.jpg"))
    assert tenancy.status(f"{route}/restore", {}) == 204
    assert tenancy.json(route) == before
    assert tenancy.status(f"{route}/turns/{before['turns'][0]['id']}/photo") == 200


def test_an_answer_from_the_api_is_a_conversation_and_only_loose_ones_expire(tenancy, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 1)
    loose = tenancy.json("/api/ask", {"question": "What is the rent?"})["id"]
    tenancy.model.routine["restate"] = {"question": "What is the rent now?"}
    tenancy.ask("And now?", conversation=loose)
    for question in ("First?", "Second?"):
        tenancy.json("/api/ask", {"question": question})
    assert titles(tenancy) == ["Second?", "What is the rent?"]
    assert [turn["answer"]["text"] for turn in tenancy.json(f"{CONVERSATIONS}/{loose}")["turns"]] == ["950", "950"]


def test_an_answer_whose_file_changes_or_moves_says_so_and_is_quoted_nowhere(tenancy, folder):
    route = f"{CONVERSATIONS}/{tenancy.ask('What is the rent?')['id']}"

    def reason():
        assert b"is 950" not in tenancy.open(route).read() + tenancy.open(f"{route}/export").read()
        assert titles(tenancy, "950") == []
        return tenancy.json(route)["turns"][0]["reason"]

    (folder / "rent.txt").write_text("The rent is 990.")
    assert reason() == "It rested on rent.txt, which has changed."
    (folder / "rent.txt").rename(folder / "old.txt")
    assert reason() == "It rested on rent.txt, which was moved or deleted."
    Library(tenancy.library.location).add(folder)
    assert reason() == "It rested on a file that has been moved or removed."


def test_a_selection_is_asked_about_within_its_file_and_goes_with_it(tenancy, folder):
    tenancy.model = expert(read=notes(("pets.txt", "One", "may be kept")), answer=draft("may be kept"))
    about = {"document": tenancy.id_of("pets.txt"), "item": 0, "quote": "One qzxotterq"}
    asked = tenancy.ask("Is it allowed?", about=about)
    assert asked["turns"][0]["about"]["place"]["address"]["mark"] == "0-0-13"
    prompts = " ".join(request.text for request in tenancy.model.all_requests)
    assert "“One qzxotterq”" in prompts and "950" not in prompts
    Library(tenancy.library.location).remove(folder / "pets.txt")
    assert b"qzxotterq" not in on_disk(tenancy.library)
    assert tenancy.json(f"{CONVERSATIONS}/{asked['id']}")["turns"][0]["question"] == "Is it allowed?"


def test_stopped_questions_free_their_places_at_once_and_can_be_asked_again(site):
    may_go_on = threading.Event()
    slow = site.model = expert(read=lambda request: may_go_on.wait(60) and {"evidence": []})
    taken = [site.json(CONVERSATIONS, {"question": QUESTION}) for _ in range(2)]
    until(lambda: sum(request.purpose == "read" for request in slow.all_requests) == 2)
    assert site.status(CONVERSATIONS, {"question": "More?", "conversation": taken[0]["conversation"]}) == 429
    routes = [f"{CONVERSATIONS}/{each['conversation']}" for each in taken]
    for route, each in zip(routes, taken, strict=True):
        assert site.status(f"{route}/turns/{each['turn']}/stop", {}) == 204
    site.model = expert()
    assert site.status(f"{routes[0]}/turns/{taken[0]['turn']}/again", {}) == 202
    until(lambda: [turn["state"] for turn in site.json(routes[0])["turns"]] == ["done"])
    may_go_on.set()
    assert [turn["state"] for turn in site.json(routes[1])["turns"]] == ["stopped"]


def test_a_library_that_cannot_be_written_to_can_still_hold_a_conversation(site, monkeypatch):
    def refuse(*arguments):
        raise PermissionError("It is read-only.")

    monkeypatch.setattr(BlobStore, "write", refuse)
    assert site.ask(QUESTION)["turns"][0]["answer"]["text"] == "120"
    assert titles(site) == [QUESTION]
