from decimal import Decimal

import pytest

from seecite.agent.grounding.arithmetic import calculate, spelled
from seecite.agent.profiles.guided.comparisons import comparison_in
from seecite.agent.profiles.guided.wording import NUMBER, answer_pattern, unmet_premises, without_echoed_unit


@pytest.mark.parametrize(
    ("question", "sides", "result"),
    [
        ("How many fewer bikes in Hillside than in Docklands?", ("Hillside?", "Docklands?"), "-30"),
        ("What is the difference in cost between A1 and B2?", ("A1?", "B2?"), "30"),
        ("By what percent did sales fall from 2020 to 2021?", ("2020?", "2021?"), "60"),
        ("What was the total revenue of Spain and France?", ("Spain?", "France?"), "70"),
    ],
)
def test_comparisons_are_split(question, sides, result):
    comparison = comparison_in(question)
    assert all(asked.endswith(side) for asked, side in zip(comparison.questions, sides, strict=True))
    assert spelled(calculate(comparison.formula.format(50, 20), [Decimal(50), Decimal(20)])) == result


def test_wording_bounds_the_reply():
    assert answer_pattern("In all, how many bikes are there?") == NUMBER
    assert answer_pattern("Is the lease renewed?") == r"(Yes|No)\.?"
    assert answer_pattern("Is it red or blue?") == answer_pattern("Who signed it?") != NUMBER


def test_a_unit_that_the_question_gave_is_not_repeated():
    assert [without_echoed_unit(said, "How many grams?") for said in ("3.4 gram", "3.4 kg")] == ["3.4", "3.4 kg"]


def test_premises_are_names_and_numbers_with_typos_and_page_numbers_forgiven():
    text = "Netflix grew in 2015."
    assert unmet_premises("How did Netfilx do in 2015, on page 4? Give 2 decimals.", text) == []
    assert unmet_premises("How did Amazon do in 2016?", text) == ["Amazon", "2016"]
