import math

import pytest

from seecite import Reply
from seecite.models import extractor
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
