import pytest

from seecite import Library
from tests.conftest import EXAMPLES
from tests.doubles import ScriptedModel

PDF = EXAMPLES / "corpus" / "annual-report.pdf"
QUESTION = "How many electric bikes were added?"


def blocks(first, answer):
    evidence = f"\n[1]: {first}\n[2]: no relevant information\n"
    content = {"observe": "A report.", "evidence": evidence, "think": "It says so.", "answer": answer}
    return "".join(f"<{tag}>{text}</{tag}>\n" for tag, text in content.items())


def test_evisrag_is_one_generation_over_whole_pages(report):
    model = ScriptedModel(blocks("They added 120 e-bikes", "120"))
    answer = report.ask(QUESTION, within=PDF, strategy="evisrag", model=model)
    assert (answer.text, answer.explanation, answer.usage.model_calls) == ("120", "It says so.", 1)
    assert [(c.source.page, c.quote) for c in answer.citations] == [(2, "We added 120 electric bikes in April.")]
    assert [entry.relevant for entry in answer.trace.graph[1].evidence] == [True, False]
    assert [(picture.source.box, picture.image.height) for picture in model.requests[0].pictures] == [(None, 1024)] * 2
    assert list(answer.trace.steps[0].offsets) == ["observe", "evidence", "think", "answer"]


@pytest.mark.parametrize(
    ("reply", "guess"),
    [
        (blocks("no relevant information", "insufficient to answer"), ""),
        (blocks("no relevant information", "120"), "120"),
        (blocks("They added 120 e-bikes", "450"), "450"),
    ],
)
def test_evisrag_answers_only_from_its_record(report, reply, guess):
    answer = report.ask(QUESTION, within=PDF, strategy="evisrag", model=ScriptedModel(reply))
    assert (answer.answered, answer.guess) == (False, guess)


def test_evisrag_can_run_unconstrained(report):
    model = ScriptedModel("120", blocks("They added 120 e-bikes", "120"))
    answer = Library(report.location, constrain=False).ask(QUESTION, within=PDF, strategy="evisrag", model=model)
    assert model.requests[0].format.grammar is None
    assert answer.answered
    assert "<observe>" in answer.trace.steps[0].error


def test_vanilla_sees_only_pages_and_text_only_words(report):
    vanilla, text = ScriptedModel("120"), ScriptedModel("120")
    assert report.ask(QUESTION, within=PDF, strategy="vanilla", model=vanilla).citations[0].source.page == 2
    assert len(report.ask(QUESTION, strategy="text", model=text).trace.retrieved) == 3
    assert (len(vanilla.requests[0].pictures), "Punctures" in vanilla.requests[0].text) == (2, False)
    assert (len(text.requests[0].pictures), "Punctures" in text.requests[0].text) == (0, True)


def test_text_withholds_what_its_passages_do_not_say(report):
    answer = report.ask("Which city is this?", strategy="text", model=ScriptedModel("Copenhagen"))
    assert (answer.answered, answer.guess) == (False, "Copenhagen")


def test_an_amount_is_cited_by_its_figure_and_not_by_its_unit(library, folder):
    (folder / "label.txt").write_text("The tub holds 750 g. It has 3.6 grams of protein.")
    library.add(folder)
    answer = library.ask("How much protein?", strategy="text", model=ScriptedModel("3.6 g"))
    assert (answer.text, answer.citations[0].quote) == ("3.6 g", "It has 3.6 grams of protein.")
