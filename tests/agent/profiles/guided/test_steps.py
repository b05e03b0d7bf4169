"""What the engine does for a small model beyond one look: names, photos and broad questions."""

import re

import pytest

from seecite.agent.profiles.guided.photo import referent_in
from seecite.agent.wording import answer_type
from seecite.models import extractor
from tests.agent.profiles.guided.test_policy import says, small_model
from tests.doubles import extractor_of, names

QUESTION = "In which year was the maker of the Seaspray bicycle founded?"


@pytest.fixture(autouse=True)
def _extractor(monkeypatch):
    known = {"founded": "1987", "Toaster": "48 euros", "Kettle": "35 euros"}
    monkeypatch.setattr(extractor, "extract", extractor_of(known))


def write_distractors(folder):
    for number in range(12):
        (folder / f"n{number}.txt").write_text(f"In which year was the bicycle maker {number} to sell a bell?")


def test_a_title_named_in_a_hit_is_followed_and_both_passages_are_cited(library, folder):
    write_distractors(folder)
    (folder / "a.md").write_text("# Seaspray\nThe Seaspray bicycle comes from its maker, Northwind Works.")
    (folder / "b.md").write_text("# Northwind Works\nBegun 1987 beside some shed.")
    library.add(folder)
    model = small_model(*[says("1987", 0.9)] * 3)
    answer = library.ask(QUESTION, model=model)
    assert answer.text == "1987"
    assert [citation.quote[:12] for citation in answer.citations] == ["Begun 1987 b", "The Seaspray"]
    assert [(node.parents, node.query[:15]) for node in answer.trace.graph[2:]] == [
        ([1], "Northwind Works"),
        ([1, 2], "1987"),
    ]
    assert "Seaspray bicycle" in model.requests[0].text and "some shed" in model.requests[0].text


def test_a_name_is_followed_where_files_have_no_titles(library, folder):
    (folder / "x1.txt").write_text("The Seaspray bicycle comes from its maker, Northwind Works.")
    (folder / "x2.txt").write_text("People say that Northwind Works began in 1987, in a shed that it still uses.")
    write_distractors(folder)
    library.add(folder)
    answer = library.ask(
        "When was the maker of the Seaspray bicycle founded?", model=small_model(*[says("1987", 0.9)] * 6)
    )
    assert (answer.text, names(c.source for c in answer.citations)) == ("1987", ["x1.txt", "x2.txt"])


def test_which_came_first_is_worked_out_by_code_and_other_choices_are_bounded(library, folder):
    (folder / "a.md").write_text("# Northwind (firm)\nIt has 2000 bikes. It was founded in May 1987.")
    (folder / "b.md").write_text("# Southgate & Co.\nIt was founded in 1964.")
    library.add(folder)
    for word, expected in [("first", "Southgate & Co."), ("later", "Northwind")]:
        answer = library.ask(f"Which was founded {word}, Northwind or Southgate & Co?", model=small_model())
        assert (answer.text, len(answer.citations)) == (expected, 2)
    model = small_model(says("Northwind", 0.6))
    library.ask("Which has more bikes, Northwind or Southgate & Co?", model=model)
    assert re.fullmatch(model.requests[0].format.pattern, "Southgate & Co.")
    assert not re.fullmatch(model.requests[0].format.pattern, "2000")


@pytest.mark.parametrize(("side", "name", "price"), [("left", "Kettle", "35 euros"), ("right", "Toaster", "48 euros")])
def test_the_thing_picked_out_of_a_photo_is_cropped_recognised_and_read_about(
    catalogue, two_products, side, name, price
):
    assert catalogue.ask(f"Which product is on the {side}?", image=two_products, model=small_model()).text == name
    model = small_model(says(price, 0.9))
    answer = catalogue.ask(f"How much does the product on the {side} cost?", image=two_products, model=model)
    assert (answer.text, answer.explanation) == (price, f"The photo looks like {name}.")
    assert model.requests[0].text.endswith(f"How much does {name} cost?\nGive a very brief answer.")


def test_a_photo_that_is_like_nothing_gets_no_answer(catalogue, two_products):
    two_products.paste("#999", (0, 0, 400, 200))
    assert not catalogue.ask("What is this?", image=two_products, model=small_model()).answered


def test_a_broad_question_is_answered_in_quotes_and_differing_figures_are_set_side_by_side(library, folder):
    (folder / "audit.txt").write_text("The fleet had 900 bikes in 2025. Staff numbers fell in the spring.")
    (folder / "report.txt").write_text("The fleet had 950 bikes in 2025. The fleet had 800 bikes in 2024.")
    library.add(folder)
    answer = library.ask("Compare these reports", model=small_model())
    claims, disagreements = answer.text.split("The sources disagree:")
    assert "Staff numbers fell" in claims and "800 bikes" in claims
    assert "900 bikes" in disagreements and "950 bikes" in disagreements and disagreements.endswith("[3][4]")
    assert len(answer.citations) == 4
    assert not library.ask("Summarise what is said about penguins", model=small_model()).answered


@pytest.mark.parametrize(
    ("history", "question", "meant"),
    [
        ([("Who made the Seaspray?", "Northwind Works")], "Where is it?", "Where is Northwind Works?"),
        ([("How heavy is the Seaspray?", "12 kg")], "What is its price?", "What is Seaspray's price?"),
        (
            [("Sales in Hillside in 2025?", "7"), ("And in 2024?", "5")],
            "What about Docklands?",
            "Sales in Docklands in 2024?",
        ),
        ([("Who made the Seaspray?", "Northwind Works")], "What is the rent?", "What is the rent?"),
    ],
)
def test_a_follow_up_takes_its_context(report, history, question, meant):
    trace = report.ask(question, history=history, model=small_model(*["0"] * 6)).trace
    assert (trace.question, trace.searches[0].query) == (question, meant)


@pytest.mark.parametrize("strategy", ["mmr2", "vimrag", "react", "summary", "no-mmr2", "no-evisrag", "no-vimrag"])
def test_every_strategy_keeps_to_the_same_limit_on_sources(library, folder, strategy):
    write_distractors(folder)
    library.add(folder)
    queries = iter(f"Search: number {number}" for number in range(9))
    model = small_model(*["a bell"] * 9)
    model.routine["plan"] = lambda request: next(queries)
    answer = library.ask("What does the maker sell?", strategy=strategy, model=model)
    assert answer.guess == "a bell"
    assert len(answer.trace.retrieved) <= 8


@pytest.mark.parametrize(
    ("question", "referent", "kind"),
    [
        ("Which country does this product come from?", "this product", "phrase"),
        ("How much is the jar on the top right?", "the jar on the top right", "number"),
        ("Is the leftmost plant edible?", "the leftmost plant", "yes or no"),
        ("Who makes the red carton?", "the red carton", "phrase"),
        ("Compared to 2020, what changed?", "", "phrase"),
        ("Can you tell me the rent?", "", "phrase"),
        ("Please summarise the lease", "", "overview"),
    ],
)
def test_wording_gives_the_referent_and_the_answers_type(question, referent, kind):
    assert (referent_in(question), answer_type(question)) == (referent, kind)
