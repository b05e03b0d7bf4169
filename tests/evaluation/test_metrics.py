import pytest

from seecite.evaluation.answers import anls, exact_match, f1, mmlongbench, relaxed_accuracy, word_accuracy
from seecite.evaluation.scoring import summarise

METRICS = [exact_match, f1, anls, relaxed_accuracy]
METRICS += [
    lambda answer, wanted, rule=rule: mmlongbench(answer, wanted, rule) for rule in ("Int", "Float", "Str", "List")
]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("one", "other"), [("1.5", "15"), ("-3", "3"), ("−3", "3"), ("-$3", "$3"), (".5", "5"), ("A", "B")]
)
def test_every_metric_tells_these_apart(metric, one, other):
    assert metric(one, other) == metric(other, one) == metric("", one) == 0
    assert metric(one, one) == metric(other, other) == 1


def test_exact_match_forgives_form():
    assert exact_match("The Ferry Terminal.", "ferry terminal") == exact_match("1,500.0", "1500") == 1
    assert exact_match("2019-2020", "2019 2020") == exact_match("four", "4") == 1


def test_f1():
    assert f1("revenue was 42 million", "revenue rose to 42 million in 2020") == pytest.approx(6 / 11)
    assert f1("42 42 42", "42") == 0.5
    assert f1("yes it is", "yes") == 0


def test_anls():
    assert anls("Liberty", "liberti") == pytest.approx(6 / 7)
    assert anls("otter", "walrus") == anls("1.5 kilograms", "15 kilograms") == 0


def test_relaxed_accuracy():
    assert [relaxed_accuracy(answer, "100") for answer in ("105", "106", "100%", "100 or 50")] == [1, 0, 1, 0]
    assert relaxed_accuracy("12%", "0.12") == 1
    assert relaxed_accuracy("0.01", "0") == 0


@pytest.mark.parametrize(
    ("answer", "wanted", "rule", "score"),
    [
        ("18 data centres", "18", "Int", 1),
        ("18.7", "18", "Int", 0),
        ("$100.9 million", "100", "Float", 1),
        ("102", "100", "Float", 0),
        ("0.184", "18.4%", "Float", 1),
        ("0", "0.109", "Float", 0),
        ("Less well off", "Less well-off", "Str", 12 / 13),
        ("2022-01-06", "2022-01-05", "Str", 0),
        ("https://a.org/abd", "https://a.org/abc", "Str", 0),
        ("red, grey", "['grey', 'red']", "List", 1),
        ("['red']", "['grey', 'red']", "List", 0),
        ("$40,684, $35,000", "['$35,000', '$40,684']", "List", 1),
        ("[print('run')]", "['run']", "List", 0),
    ],
)
def test_mmlongbench_rules(answer, wanted, rule, score):
    assert mmlongbench(answer, wanted, rule) == pytest.approx(score)


def test_intervals_match_the_normal_approximation_and_skip_what_does_not_apply():
    summary = summarise([{"right": 1.0, "kept": 1.0}] * 120 + [{"right": 0.0}] * 280)
    right = summary["right"]
    assert (right.mean, right.count) == (0.3, 400)
    assert (right.low, right.high) == pytest.approx((0.255, 0.345), abs=0.006)
    assert (summary["kept"].mean, summary["kept"].count) == (1, 120)


@pytest.mark.parametrize(
    ("answer", "reference", "score"),
    [("It is the Elm port.", "Port Elm", 1), ("Elm", "Port Elm", 0), ("about 15 m", "1.5", 0), ("Option A", "A", 1)],
)
def test_evisrags_accuracy_wants_every_word_of_the_reference(answer, reference, score):
    assert word_accuracy(answer, reference) == score
