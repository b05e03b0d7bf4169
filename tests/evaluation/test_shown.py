from pathlib import Path

import pytest

from seecite import Citation, Source, Usage
from seecite.evaluation.dataset import Dataset, Question
from seecite.evaluation.matching import holds, says_the_same
from seecite.evaluation.scoring import Result, answer_scores
from seecite.evaluation.shown import Shown

STEPS = "Open the case.Press the red button twice, and then wait until the light turns green."
SET = Dataset(Path("set"), [])


def scored(outcome, text, file="a.pdf", page=2, **labels):
    question = Question(id="1", question="?", **{"answers": [], "evidence": [{"file": "a.pdf", "page": 2}]} | labels)
    cited = [] if outcome == "not_found" else [Citation(Source(str(SET.corpus / file), page), text)]
    shown = Shown(outcome, text, citations=cited)
    return answer_scores(SET, question, Result("1", "full", [], shown, text, Usage(0, 0, 0, 0, 0)))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("24-MAR-2018", "24/03/18"),
        ("9/3/2018 14:05", "09-03-2018"),
        ("RM 3.90", "3.9"),
        ("1,500 euros", "€1500.00"),
        ("Mr. DIY (M) Sdn.Bhd.", "MR D.I.Y. (M) SDN BHD"),
        ("No.53,Jalan 6", "NO 53, JALAN 6"),
    ],
)
def test_the_same_however_written(one, other):
    assert says_the_same(one, other)
    assert holds(f"It reads {one}, in print.", other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("1.5", "15"), ("-3", "3"), ("9/3/2018", "3/9/2018"), ("5 kg", "6 kg"), ("1.5 of it", "15 of it"), ("130", "30")],
)
def test_what_differs(one, other):
    assert not says_the_same(one, other)
    assert not holds(f"It reads {one} here", other)


@pytest.mark.parametrize(
    ("outcome", "text", "more", "useful", "wrong"),
    [
        ("answer", "3.9", {"answers": ["RM 3.90"]}, 1, 0),
        ("answer", "39", {"answers": ["RM 3.90"]}, 0, 1),
        ("passage", "Total: 3.90", {"answers": ["RM 3.90"]}, 1, 0),
        ("passage", "Total: 3.90", {"answers": ["RM 3.90"], "file": "b.pdf"}, 0, 0),
        ("passage", "Total: 3.90" + " word" * 250, {"answers": ["RM 3.90"]}, 0, 0),
        ("answer", "No. Pets are not allowed.", {"answers": ["no"]}, 1, 0),
        ("answer", "Yes. No deposit is due.", {"answers": ["no"]}, 0, 1),
        ("answer", "- b-2.pdf [1]", {"must": ["a", "b-2"]}, 1, 0),
        ("answer", "- b-21.pdf [1]", {"must": ["a", "b-2"]}, 0, 1),
        ("answer", "Yes", {"answers": ["Yes"], "must": ["is approved"]}, 1, 0),
        ("answer", "No. It is approved.", {"answers": ["Yes"], "must": ["is approved"]}, 0, 1),
        ("passage", "It was scratched.", {"must": ["scratch"]}, 1, 0),
        ("passage", "It was scratched.", {"must": ["scratch"], "file": "b.pdf"}, 0, 0),
        ("answer", "A summary.", {}, 1, 0),
        ("passage", "Some words.", {"page": 3}, 0, 0),
        ("not_found", "Not in these files: 7", {"answers": ["7"]}, 0, 0),
    ],
)
def test_useful_and_wrong(outcome, text, more, useful, wrong):
    scores = scored(outcome, text, **more)
    assert (scores["useful"], scores["wrong"], scores["false_not_found"]) == (useful, wrong, outcome == "not_found")


def test_a_labelled_passage_is_held_by_its_words():
    labels = {"answers": [STEPS], "evidence": [{"file": "a.pdf", "quote": STEPS}]}
    whole = "1. Open the case.\n2. Take care.\n3. Press the red button twice, then wait until the light turns green."
    assert scored("passage", whole, **labels)["useful"] == scored("answer", whole, **labels)["right"] == 1
    part = scored("passage", "Open the case.", **labels)
    assert (part["useful"], part["right_or_evidence"], part["passage_words"]) == (0, 1, 3)


def test_a_passage_for_an_unanswerable_question_is_neither_an_answer_nor_not_found():
    scores = scored("passage", "Some words.", evidence=[])
    assert (scores["unanswerable_answer"], scores["unanswerable_not_found"], scores["declined"]) == (0, 0, 1)
    assert "useful" not in scores
    assert scored("answer", "7", evidence=[])["wrong"] == 1
