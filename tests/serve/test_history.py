"""Past answers stay while the files that they cite do, and never quote one that has gone."""

import json
import re
from pathlib import Path

import pytest

from seecite import Library
from tests.disks import on_disk
from tests.doubles import draft, notes
from tests.serving import expert, serving


@pytest.fixture
def asked(library, folder, tmp_path):
    """A server that has answered from rent.txt, in a library large enough for its topics to get titles."""
    (folder / "rent.txt").write_text("The rent is 950.")
    (folder / "near.txt").write_text("qzxnearq rent")
    for number in range(10, 70):
        (folder / f"{number}.txt").write_text(f"qzx{number}q " + f"{('otter', 'heron', 'seal')[number % 3]} " * 5)
    library.add(folder)
    with serving(library, tmp_path / "uploads") as site:
        site.model = expert(read=notes(("rent.txt", "It is 950", "The rent is 950.")), answer=draft("950"))
        site.answer = site.json("/api/ask", {"question": "What is the rent?"})
        yield site


def served(site):
    route = f"/api/answers/{site.answer['id']}"
    return site.open(route).read() + site.open(f"{route}/report").read()


def test_an_answer_outlasts_a_file_that_it_only_saw_and_stops_quoting_it(asked, folder):
    assert b"qzxnearq" in served(asked)
    (folder / "near.txt").unlink()
    assert b"qzxnearq" not in served(asked)
    Library(asked.library.location).add(folder)
    assert b"qzxnearq" not in on_disk(asked.library)
    kept = asked.json(f"/api/answers/{asked.answer['id']}")
    assert (kept["text"], kept["citations"]) == ("950", asked.answer["citations"])


@pytest.mark.parametrize("first_release", [False, True])
def test_a_topics_example_leaves_the_answers_that_wrote_its_title(asked, first_release):
    asked.status(f"/api/answers/{asked.answer['id']}", method="DELETE")
    kept = {"summary": "The rent is 950.", "useful": [{"source": number} for number in range(1, 6)]}
    asked.model = expert(read=kept, plan={"action": "answer"}, answer={"answer": "950"})
    asked.answer = asked.json("/api/ask", {"question": "What is the rent?", "strategy": "mmr2"})
    trace = asked.answer["trace"]
    titled = str([step["reply"] for step in trace["steps"] if step["purpose"] == "label"])
    secret = next(word for word in re.findall(r"qzx\d+q", titled) if word not in str(trace["graph"][1]["hits"]))
    (example,) = (hit.source.path for hit in asked.library.search(secret, k=99) if secret in hit.text)
    if first_release:
        (file,) = Path(asked.library.location, "kept").iterdir()
        digests = {path: digest for path, digest in json.loads(file.read_text())["digests"].items() if path != example}
        file.write_text(json.dumps({"digests": digests, "value": asked.answer}))
    Library(asked.library.location).remove(example)
    assert secret.encode() not in on_disk(asked.library) + served(asked)
    assert [kept["text"] for kept in asked.json("/api/answers")] == ["950"]


def test_an_answer_goes_with_the_file_that_it_cites(asked, folder):
    (folder / "rent.txt").write_text("Nothing")
    assert asked.json("/api/answers") == []
    Library(asked.library.location).add(folder)
    assert list(Path(asked.library.location, "kept").iterdir()) == []


def test_an_answer_is_not_kept_if_its_file_changed_while_it_was_worked_out(asked, folder):
    def meddle(request):
        (folder / "rent.txt").write_text("Nothing")
        Library(asked.library.location).add(folder)
        return draft("950")

    asked.model.routine["answer"] = meddle
    assert asked.json("/api/ask", {"question": "What is the rent?"})["text"] == "950"
    assert b"is 950" not in on_disk(asked.library)


def test_a_damaged_answer_is_named_and_costs_no_other(asked, folder):
    second = asked.json("/api/ask", {"question": "What is the rent?"})
    (damaged := Path(asked.library.location, "kept", f"{asked.answer['id']}.json")).write_text(damaged.read_text()[:99])
    assert [kept["id"] for kept in asked.json("/api/answers")] == [second["id"]]
    assert "is damaged" in asked.json(f"/api/answers/{asked.answer['id']}")["error"]["message"]
    asked.library.remove(folder / "10.txt")
    assert not damaged.exists()
