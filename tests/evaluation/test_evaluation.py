import json

import pytest

from seecite import Library, Reply
from seecite.core.errors import UsageError
from seecite.evaluation.dataset import Dataset
from seecite.evaluation.runner import Condition, Evaluation, conditions_for
from tests.doubles import ScriptedModel
from tests.files import write_pdf

QUESTIONS = [
    ("How heavy is the walrus?", ["900"], [1]),
    ("How long is the narwhal?", ["5"], [2, 3]),
    ("How old is the otter?", ["7"], [3]),
    ("How fast is the puffin?", [], []),
]
TEXT = Condition("text", hits=1)


@pytest.fixture
def dataset(folder):
    (folder / "corpus").mkdir()
    write_pdf(
        folder / "corpus" / "a.pdf",
        "The walrus weighs 900 kg.",
        "The narwhal is 5 m and has 1 tusk.",
        "The otter is old.",
    )
    rows = [
        {"id": number, "question": question, "answers": answers, "answer_format": "Int", "document": "a.pdf"}
        | {"evidence": [{"file": "a.pdf", "page": page} for page in pages]}
        for number, (question, answers, pages) in enumerate(QUESTIONS)
    ]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return Dataset.load(folder)


def run(dataset, conditions, model=None, **options):
    out = dataset.folder / "out"
    evaluation = Evaluation(dataset, Library(out / "library"), out, model=model, **options)
    evaluation.index()
    return {
        name: {metric: e.mean for metric, e in summary.items()} for name, summary in evaluation.run(conditions).items()
    }


def replies():
    """Right; wrong but in the text; right but unsupported; declined."""
    return [Reply("900", seconds=40), "1", "7", "insufficient to answer"]


def test_scores_with_and_without_abstention(dataset):
    summaries = run(dataset, [Condition(), TEXT], ScriptedModel(*replies()))
    assert summaries["search"]["recall@1"] == pytest.approx((1 + 0.5 + 1) / 3)
    expected = {
        "right_before": 2 / 3,
        "right": 1 / 3,
        "precision": 0.5,
        "kept": 0.5,
        "declined": 1,
        "citation_accuracy": 1,
    }
    expected |= {"mmlongbench_accuracy": 0.5, "mmlongbench_f1": 0.4, "model_calls": 1}
    assert {name: summaries["text k=1"][name] for name in expected} == pytest.approx(expected)


def test_a_run_resumes_after_a_crash_that_tore_its_last_line(dataset):
    with pytest.raises(RuntimeError):
        run(dataset, [TEXT], ScriptedModel(*replies()[:2], RuntimeError()))
    with (dataset.folder / "out" / "results.jsonl").open("a") as file:
        file.write('{"key": "half')
    resumed = ScriptedModel(*replies()[2:])
    summary = run(dataset, [TEXT], resumed)
    assert len(resumed.requests) == 2
    assert summary == run(dataset, [TEXT], ScriptedModel())


def test_an_identical_request_is_replayed_and_still_charged_its_time(dataset):
    run(dataset, [TEXT], ScriptedModel(*replies()))
    (dataset.folder / "out" / "results.jsonl").unlink()
    assert run(dataset, [TEXT], ScriptedModel())["text k=1"]["seconds"] >= 10


def test_another_model_does_not_get_the_firsts_results(dataset):
    run(dataset, [TEXT], ScriptedModel(*replies()))
    other = ScriptedModel(*["0"] * 4)
    other.name = "other"
    assert run(dataset, [TEXT], other)["text k=1"]["right_before"] == 0


def test_withholding_hides_the_evidence_and_expects_an_abstention(dataset):
    model = ScriptedModel(*["900"] * 3)
    summary = run(dataset, [Condition("text", withhold=True)], model)["text withheld"]
    assert "weighs 900" not in model.requests[0].text
    assert summary["declined"] == pytest.approx(1 / 3)


def test_a_sweep_shows_each_number_of_hits(dataset):
    model = ScriptedModel(*["0"] * 3)
    summaries = run(dataset.sample(1, 0), conditions_for(["vanilla"], range(1, 4), withhold=False), model)
    assert list(summaries) == ["search", "vanilla k=1", "vanilla k=2", "vanilla k=3"]
    assert [len(request.pictures) for request in model.requests] == [1, 2, 3]


def test_a_judge_decides_what_is_right(dataset):
    judge = ScriptedModel("hmm", *[{"correct": True}] * 6)
    assert run(dataset, [TEXT], ScriptedModel(*replies()), judge=judge)["text k=1"]["right_before"] == 1
    assert "900" in judge.requests[0].text


def test_the_ceiling_shows_only_the_evidence(dataset):
    summary = run(dataset, [Condition("text", ceiling=True)], ScriptedModel(*["0"] * 3))["text ceiling"]
    assert (summary["evidence_complete"], summary["sources_read"]) == (1, pytest.approx(4 / 3))


def test_fidelity_has_a_control_and_the_judge_marks_the_steps(dataset):
    def from_the_notes(request):
        return request.text.split("\n")[1]

    model = ScriptedModel("900", "5", "insufficient to answer", "insufficient to answer", *[from_the_notes] * 4)
    judge = ScriptedModel(*[lambda request: {"correct": "noted: 900" in request.text}] * 4)
    summary = run(dataset, [TEXT], model, fidelity=True, judge=judge)["text k=1"]
    assert (summary["fidelity"], summary["fidelity_shuffled"], summary["consistency"]) == (1, 0, 0.5)
    assert "weighs" not in model.requests[4].text


def test_samples_are_seeded_and_nested(dataset):
    assert dataset.sample(2, 1).questions == dataset.sample(3, 1).questions[:2]
    assert len({dataset.sample(1, seed).questions[0].id for seed in range(9)}) > 1


def test_a_bad_line_is_named(dataset):
    with (dataset.folder / "questions.jsonl").open("a") as file:
        file.write('\n\n{"id": "x", "question": "Why?"}')
    with pytest.raises(UsageError, match="line 6: answers"):
        Dataset.load(dataset.folder)


def test_each_reply_can_be_read_with_its_scores(dataset):
    for model in (ScriptedModel(*replies()), ScriptedModel()):
        run(dataset, [TEXT], model)
    rows = list(map(json.loads, (dataset.folder / "out" / "scores.jsonl").read_text().splitlines()))
    assert [(row["text"], row["scores"]["wrong"]) for row in rows[:2]] == [("900", 0), ("1", 1)]
    assert (len(rows), rows[0]["outcome"], rows[0]["cited"]) == (4, "answer", ["a.pdf, page 1"])


def test_a_question_is_asked_after_its_history(dataset):
    dataset.questions[:] = [
        dataset.questions[0].model_copy(update={"question": "How heavy is it?", "history": [("Who?", "Walrus")]})
    ]
    model = ScriptedModel("900", restate={"question": "How heavy is the Walrus?"})
    run(dataset, [TEXT], model)
    assert "Walrus" in model.all_requests[0].text
