"""What the engine does for a small model beyond one look: names, photos and broad questions."""

import re

import pytest

from seecite.models.text import extractor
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


def test_which_came_first_is_worked_out_by_code_and_other_choices_are_bounded(library, folder, marked):
    (folder / "a.md").write_text("# Northwind (firm)\nIt has 2000 bikes. It was founded in May 1987.")
    (folder / "b.md").write_text("# Southgate & Co.\nIt was founded in 1964.")
    library.add(folder)
    sides = "[subject:Northwind] or [subject:Southgate & Co]?"
    for word, expected in [("earlier", "Southgate & Co."), ("later", "Northwind")]:
        answer = library.ask(marked(f"choice - {word} | Which was founded {word}, {sides}"), model=small_model())
        assert (answer.text, len(answer.citations)) == (expected, 2)
    model = small_model(says("Northwind", 0.6))
    library.ask(marked(f"choice - - | Which makes bikes, {sides}"), model=model)
    assert re.fullmatch(model.requests[0].format.pattern, "Southgate & Co.")
    assert not re.fullmatch(model.requests[0].format.pattern, "2000")


@pytest.mark.parametrize(("side", "name", "price"), [("left", "Kettle", "35 euros"), ("right", "Toaster", "48 euros")])
def test_the_thing_picked_out_of_a_photo_is_cropped_recognised_and_read_about(
    catalogue, two_products, marked, side, name, price
):
    assert (
        catalogue.ask(
            marked(f"identity - - | What is [referent:on the {side}]?"), image=two_products, model=small_model()
        ).text
        == name
    )
    model = small_model(says(price, 0.9))
    question = marked(f"fact money - | How much does [referent:the product on the {side}] cost?")
    answer = catalogue.ask(question, image=two_products, model=model)
    assert (answer.text, answer.explanation) == (price, f"The photo looks like {name}.")
    assert model.requests[0].text.endswith(f"How much does {name} cost?\nGive a very brief answer.")


def test_a_photo_that_is_like_nothing_gets_no_answer(catalogue, two_products, marked):
    two_products.paste("#999", (0, 0, 400, 200))
    answer = catalogue.ask(marked("identity - - | What is [referent:this]?"), image=two_products, model=small_model())
    assert answer.outcome == "not_found"


def test_a_broad_question_is_answered_in_quotes_and_differing_figures_are_set_side_by_side(library, folder, marked):
    (folder / "audit.txt").write_text("The fleet had 900 bikes in 2025. Staff numbers fell in the spring.")
    (folder / "report.txt").write_text("The fleet had 950 bikes in 2025. The fleet had 800 bikes in 2024.")
    library.add(folder)
    answer = library.ask(marked("comparison - - | Compare these"), model=small_model())
    claims, disagreements = answer.text.split("The sources disagree:")
    assert "Staff numbers fell" in claims and "800 bikes" in claims
    assert "900 bikes" in disagreements and "950 bikes" in disagreements
    assert len(answer.citations) == 4
    assert not library.ask(
        marked("summary - - | Summarise what is said about [topic:penguins]"), model=small_model()
    ).answered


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
