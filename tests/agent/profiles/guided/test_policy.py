import math
from decimal import Decimal

import pytest

from seecite import Reply
from seecite.agent.grounding.arithmetic import CalculationError, calculate, spelled
from seecite.agent.profiles.guided.comparisons import comparison_in
from seecite.agent.profiles.guided.wording import NUMBER, answer_pattern, unmet_premises, without_echoed_unit
from seecite.agent.prompting.tables import spelled_out
from seecite.core.items import Span
from seecite.core.terms import numbers
from seecite.models import extractor
from tests.conftest import EXAMPLES
from tests.doubles import ScriptedModel, extractor_of


def says(text, probability, offered=0.0001):
    def reply(request):
        return Reply(
            text, logprobs=(math.log(probability),), candidate_logprobs=(math.log(offered),) * len(request.candidates)
        )

    return reply


def small_model(*replies):
    return ScriptedModel(*replies, profile="guided")


@pytest.fixture(autouse=True)
def _extractor(monkeypatch):
    known = {
        "busiest": "Ferry\nTerminal",
        "in 2025": "412,000",
        "in 2024": "355,000",
        "in 2019": "412,000",
        "Docklands": "265",
    }
    monkeypatch.setattr(extractor, "extract", extractor_of(known))


def test_agreement_settles_a_question_with_one_call_and_one_tile(report):
    model = small_model(says(" Ferry Terminal.", 0.8))
    answer = report.ask("Which station was the busiest?", within="*.pdf", model=model)
    assert (answer.text, answer.usage.model_calls) == ("Ferry Terminal", 1)
    assert answer.citations[0].quote.startswith("The busiest station was Ferry")
    pictures = [part for part in answer.trace.steps[0].prompt[0].parts if not isinstance(part, str)]
    assert [max(picture.width, picture.height) for picture in pictures] == [512]


def test_words_that_merely_occur_in_the_source_are_withheld(report):
    answer = report.ask("Which station was the quietest?", model=small_model(*[says("Ferry Terminal", 0.3)] * 3))
    assert (answer.answered, answer.guess) == (False, "Ferry Terminal")
    assert answer.closest


def test_an_answer_about_another_year_is_withheld(report):
    answer = report.ask("How many trips did riders make in 2019?", model=small_model(*[says("412,000", 0.3)] * 3))
    assert (answer.answered, answer.guess) == (False, "412,000")


def test_the_extractors_candidate_wins_when_the_model_finds_it_likely_too(report):
    model = small_model(*[says("18", 0.4, offered=0.38)] * 3)
    answer = report.ask("How many bikes does Docklands have?", model=model)
    assert model.requests[0].candidates == ("265",)
    assert (answer.text, answer.citations[0].quote) == ("265", "Docklands 18 265 36,900")


def test_the_extractor_does_not_overrule_a_model_that_declines(report):
    model = small_model(*[says(" no relevant information", 0.6, offered=0.38)] * 3)
    answer = report.ask("How many bikes does Docklands have?", model=model)
    assert (answer.answered, answer.guess) == (False, "265")


def test_a_difference_is_read_as_two_numbers_and_worked_out_by_code(report):
    model = small_model(says("412,000", 0.6), says("355,000", 0.6))
    answer = report.ask("How many more trips were made in 2025 than in 2024?", model=model)
    assert (answer.text, answer.explanation) == ("57,000", "412000 - 355000 = 57,000")


@pytest.mark.parametrize(
    ("price", "told"),
    [
        ("1 250,20", "Not in these files: 1 250,20 is not plainly one number"),
        ("4,20", "0.7"),
        ("1.250,00", "1,246.5"),
        ("1.250", "Not in these files: 1.250 stands among decimal commas"),
    ],
)
def test_prices_with_decimal_commas_are_subtracted_whole_or_not_at_all(library, folder, monkeypatch, price, told):
    monkeypatch.setattr(extractor, "extract", extractor_of({"Gare": price, "Port": "3,50"}))
    (folder / "prices.csv").write_text(f"Cafe;Price\nPort;3,50\nGare;{price}\n")
    library.add(folder)
    model = small_model(says(price, 0.6), says("3,50", 0.6))
    answer = library.ask("What is the difference in price between Gare and Port?", model=model)
    assert answer.text.partition(", so")[0] == told


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("3,50 or -0,125 or €1.234,5 or 1.234.567.", "3.5 -0.125 1234.5 1234567"),
        ("1,250 or 1,234,567.80 or 12,34,567", "1250 1234567.8 1234567"),
        ("pages 1,2,3 or 4, 5 or May 6,2020", "1 2 3 4 5 6 2020"),
    ],
)
def test_a_comma_marks_decimals_or_thousands_or_a_list(written, read):
    assert numbers(written) == list(map(Decimal, read.split()))


def test_table_rows_are_spelled_out_with_their_headings(report):
    item = report.tools().read.page(str(EXAMPLES / "corpus" / "annual-report.pdf"), 2)
    text = spelled_out(item, Span(0, len(item.text)))
    assert "Old Town, Stations: 22. Old Town, Bikes: 310. Old Town, Repair cost (EUR): 41,300." in text
    assert "We added 120 electric bikes in April." in text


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


@pytest.mark.parametrize(
    "expression",
    ["__import__('os')", "1 / 0", "10 ** 10 ** 10", "10 ** 1000", "x + 1", "1 +", "'a' * 3", "round()", "77 + 1"],
)
def test_only_sound_arithmetic_is_worked_out(expression):
    with pytest.raises(CalculationError):
        calculate(expression, [])


def test_arithmetic_is_decimal():
    assert spelled(calculate("0.1 + 0.2", [Decimal("0.1"), Decimal("-0.2")])) == "0.3"
    assert spelled(calculate("round(2.5)", [Decimal("2.5")])) == "3"
    assert spelled(calculate("1 / 3 / 1000", [])) == "0.0003333"
