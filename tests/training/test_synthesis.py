import json
import os
import re
from dataclasses import replace

import pytest

from seecite import Library
from seecite.agent.strategies import STRATEGIES
from seecite.core.errors import UsageError
from seecite.training.data import questions as inventing
from seecite.training.data.trajectories import trajectories_in
from seecite.training.synthesis import synthesize
from tests.doubles import ANSWER_NOW, SUPPORTED, ScriptedModel, draft, notes
from tests.files import write_pdf

FACTS = {
    "Mira": "Mira was born in Tarnow.",
    "Tarnow": "Tarnow lies on the river Biala.",
    "Oslo": "Oslo has a harbour, and a river runs through it.",
}


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def labelled(folder, *more):
    lines = [
        {"id": "1", "question": "Which river runs by Mira's birthplace?", "answers": ["Biala"]}
        | {"evidence": [{"file": "files/Mira.md"}, {"file": "files/Tarnow.md"}]},
        *more,
    ]
    (path := folder.parent / "questions.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return [path]


@pytest.fixture
def towns(library, folder):
    for name, fact in FACTS.items():
        (folder / f"{name}.md").write_text(fact)
    library.add(folder)
    return library


@pytest.mark.parametrize("profile", ["guided", "free"])
@pytest.mark.parametrize("strategy", ["full", "mmr2", "vimrag", "evisrag"])
def test_labels_alone_give_right_steps_and_an_abstention(towns, folder, tmp_path, profile, strategy):
    out, student = tmp_path / "out.jsonl", ScriptedModel(profile=profile)
    synthesize(towns, out, labelled(folder), teacher=student, from_labels=True, strategy=strategy, withhold=1)
    answered, withheld = rows(out)
    assert any("Biala" in step["reply"] for step in answered["steps"])
    assert (withheld["withheld"], "Biala" in json.dumps(withheld["steps"])) == (True, False)
    assert (answered["teacher"], answered["tags"], student.all_requests) == ("labels", [], [])


def test_labels_teach_reading_on_to_the_next_page(library, folder, tmp_path):
    write_pdf(folder / "a.pdf", "Mira was born in the town of", "Tarnow, in 1950.")
    library.add(folder)
    line = {"id": "1", "question": "Where was Mira born?", "answers": ["Tarnow"]}
    (tmp_path / "q.jsonl").write_text(json.dumps(line | {"evidence": [{"file": "files/a.pdf", "page": 2}]}))
    out, one_hit = tmp_path / "out.jsonl", replace(STRATEGIES["full"], hits=1)
    synthesize(library, out, [tmp_path / "q.jsonl"], teacher=ScriptedModel(), from_labels=True, strategy=one_hit)
    first, second = (json.loads(step["reply"]) for step in rows(out)[0]["steps"])
    assert ([(call["tool"], call["pages"]) for call in first["actions"]], second["answer"]) == (
        [("read", "2")],
        "Tarnow",
    )


@pytest.mark.parametrize(
    ("cited", "answer", "kept"),
    [
        (("Tarnow.md", "the Biala", "the river Biala"), "Biala", 1),
        (("Tarnow.md", "the Biala", "the river Biala"), "Vistula", 0),
        (("Oslo.md", "the Biala", "has a harbour"), "Biala", 0),
    ],
)
def test_a_teachers_work_is_kept_only_if_answer_and_citations_check_out(towns, folder, tmp_path, cited, answer, kept):
    teacher = ScriptedModel("not JSON", notes(cited), draft(answer), SUPPORTED)
    assert synthesize(towns, tmp_path / "out.jsonl", labelled(folder), teacher=teacher, withhold=0).total == kept
    for row in rows(tmp_path / "out.jsonl"):
        assert row["tags"] == ["model-labelled"]
        assert [(step["purpose"], len(step["messages"])) for step in row["steps"]] == [
            (purpose, 1) for purpose in ("read", "answer")
        ]


def test_a_run_goes_on_after_a_kill_and_keeps_a_question_once(towns, folder, tmp_path):
    harbour = {"id": "2", "question": "What has Oslo?", "answers": ["harbour"], "evidence": [{"file": "files/Oslo.md"}]}
    questions, out = labelled(folder, harbour, harbour | {"question": "what has OSLO"}), tmp_path / "out.jsonl"
    options = {"teacher": ScriptedModel(), "from_labels": True, "withhold": 0}

    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        synthesize(towns, out, questions, on_progress=stop, **options)
    with out.open("a") as file:
        file.write('{"id": "cut sh')
    assert synthesize(towns, out, questions, **options).kept == 1
    assert [row["id"] for row in rows(out)] == ["1", "2"]
    assert synthesize(towns, out, questions, **options).tried == 0


def test_another_file_is_never_written_over(towns, folder):
    (questions,) = labelled(folder)
    with pytest.raises(UsageError, match="not from an earlier run"):
        synthesize(towns, questions, [questions], teacher=ScriptedModel())
    assert len(rows(questions)) == 1


@pytest.mark.parametrize(("out", "listed"), [("new.jsonl", "Recipes that I tried"), ("questions.jsonl", "")])
def test_a_list_of_tried_jobs_does_not_make_another_file_ours(towns, folder, tmp_path, out, listed):
    (questions,) = labelled(folder)
    questions.write_text(before := json.dumps(rows(questions)[0], separators=(",", ":")))
    (tried := (tmp_path / out).with_suffix(".tried")).write_text(listed)
    with pytest.raises(UsageError, match="not from an earlier run"):
        synthesize(towns, tmp_path / out, [questions], teacher=ScriptedModel())
    assert (questions.read_text(), tried.read_text()) == (before, listed)


class Author(ScriptedModel):
    """Asks for the price in its first source, and then looks that price up."""

    def __init__(self):
        def invent(request):
            prices = re.findall(r"It costs \d+ euros", request.text) or [""]
            self.quote, self.price = prices[0], "".join(filter(str.isdigit, prices[0]))
            quotes = {"first_quote": prices[0], "second_quote": prices[-1]}
            return quotes | {"question": "What does it cost?", "answer": self.price}

        def read(request):
            views = enumerate(request.values["views"], 1)
            found = [number for number, view in views if self.quote in view.text]
            return {"evidence": [{"source": number, "finding": self.quote, "quote": self.quote} for number in found]}

        super().__init__(
            invent=invent, read=read, plan=ANSWER_NOW, answer=lambda _: draft(self.price), verify=SUPPORTED
        )


@pytest.mark.parametrize("kind", inventing.KINDS)
def test_the_teacher_writes_each_kind_of_question(catalogue, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(inventing, "_SHARES", [float(kind == other) for other in inventing.KINDS])
    synthesize(Library(catalogue.location), tmp_path / "out.jsonl", count=12, teacher=Author())
    row = trajectories_in([tmp_path / "out.jsonl"])[0]
    assert row.tags == ["model-labelled", kind]
    assert (row.withheld, len(row.evidence), bool(row.image)) == (
        kind == "unanswerable",
        1 + (kind == "multi-hop"),
        kind == "photo",
    )
    assert row.evidence[0].quote == f"It costs {row.answers[0]} euros"


def rewording(library, folder, judged):
    """A teacher that asks about one section of a manual, and then answers in other words than its reference's."""
    sections = {"Backup": "Backups run each night at two.", "Restore": "A restore takes about an hour."}
    (folder / "manual.md").write_text("\n\n".join(f"# {title}\n\n{text * 9}" for title, text in sections.items()))
    library.add(folder)

    def invent(request):
        teacher.quote = next(text for text in sections.values() if text in request.text)
        return {"first_quote": teacher.quote, "question": "What of backups and restores?", "answer": "as scheduled"}

    def read(request):
        found = [at for at, view in enumerate(request.values["views"], 1) if teacher.quote in view.text]
        evidence = [{"source": at, "finding": teacher.quote, "quote": teacher.quote} for at in found]
        return {"evidence": evidence, "answer": teacher.quote} if found else {"absent": "Only the other section."}

    teacher = ScriptedModel(invent=invent, read=read, verify=SUPPORTED, judge=judged)
    return teacher


@pytest.mark.parametrize(
    ("judged", "dropped"),
    [({"correct": True}, {}), ({"correct": False}, {"wrong answer": 1}), ("Hmm.", {"no usable reply": 1})],
)
def test_a_teacher_judges_its_own_rewording(library, folder, tmp_path, monkeypatch, judged, dropped):
    monkeypatch.setattr(inventing, "_SHARES", [1, 0, 0, 0])
    teacher = rewording(library, folder, judged)
    assert synthesize(library, tmp_path / "out.jsonl", count=1, teacher=teacher).dropped == dropped
    assert [row["answers"] for row in rows(tmp_path / "out.jsonl")] == [["as scheduled", teacher.quote]] * (not dropped)


def test_withholding_a_passage_leaves_the_rest_of_its_file_to_be_read(library, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(inventing, "_SHARES", [0, 0, 0, 1])
    synthesize(library, tmp_path / "out.jsonl", count=1, teacher=rewording(library, folder, None))
    shown = json.dumps(rows(tmp_path / "out.jsonl")[0]["steps"])
    assert ("each night" in shown) != ("about an hour" in shown)


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_what_is_synthesised_is_for_its_owner_alone(catalogue, tmp_path):
    synthesize(catalogue, tmp_path / "data" / "out.jsonl", count=12, teacher=Author())
    modes = {path.name: path.stat().st_mode & 0o777 for path in (tmp_path / "data", *(tmp_path / "data").iterdir())}
    assert modes == {"data": 0o700, "out.pictures": 0o700, "out.jsonl": 0o600, "out.tried": 0o600}
