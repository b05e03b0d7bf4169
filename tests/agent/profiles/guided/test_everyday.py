"""Questions as people type them, put to an office folder with the real small text models."""

import pytest

from seecite import Library
from seecite.models.text.instructed import TextFirst
from tests.doubles import ScriptedModel, names

pytestmark = pytest.mark.models

INVOICES = [
    ("Acme Tools Ltd", "A-1001", "3 March 2025", "2 April 2025", 400),
    ("Orbit Couriers Ltd", "OC-77", "20 March 2025", "19 April 2025", 1250),
    ("Birch Catering Ltd", "5512", "9 April 2025", "9 May 2025", 85),
]
FILES = {
    "repairs.csv": "Site,Bikes,Repair cost,Status\nHillside,90,12100,Closed\n"
    "Old Town,240,41300,Open\nDocklands,265,36900,Open\n",
    "watch.md": "# Charging the watch\n\n1. Connect the cradle to a power adapter.\n"
    "2. Put the watch on the cradle.\n"
    "3. Remove it when the battery shows 100%.\n\n# Contacts\n\nYou can add a maximum of 10 favorite contacts "
    "to the watch, from the Health app on your phone.",
    "lease-quay.md": "# Quay lease\n\nThe monthly rent is 2,400 euros. The tenant must give three months' notice. "
    "The roof contains asbestos.",
    "lease-mill.md": "# Mill lease\n\nThe monthly rent is 1,150 euros. The tenant must give six months' notice.",
    "survey.md": "# Site survey\n\nWe found asbestos in two of the five sheds. Removal will take nine weeks.\n\n"
    "# Method\n\nSamples were taken by hand in Sept. and sent to a laboratory.",
    "First Canadian Place.md": "# First Canadian Place\n\nFirst Canadian Place was built in 1975. It has 72 floors.",
    "Scotia Plaza.md": "# Scotia Plaza\n\nScotia Plaza was built in 1988. It has 68 floors.",
}


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for firm, number, issued, due, net in INVOICES:
        lines = [firm, "14 Mill Lane", "Leeds LS1 4AP", "INVOICE", f"Invoice no: {number}", f"Date: {issued}"]
        lines += [f"Payment due: {due}", f"Subtotal: £{net:,.2f}", f"VAT: £{net / 5:,.2f}", f"Total: £{net * 1.2:,.2f}"]
        (folder / f"{firm.split()[0].lower()}.md").write_text("\n\n".join(lines))
    library = Library(tmp_path_factory.mktemp("library") / "office")
    library.add(folder)
    return library


def ask(office, question, **options):
    """The model that can see has no replies, so a call to it would fail."""
    return office.ask(question, model=TextFirst(ScriptedModel(profile="guided")), **options)


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("when is the orbit invoice due", "19 April 2025"),
        ("acme invoice total", "£480.00"),
        ("how much vat is on the birch invoice", "£17.00"),
        ("what was the repair cost in hillside?", "12,100"),
        ("max number of favourite contacts", "10"),
        ("which site had the highest repair cost", "Old Town"),
        ("what is the sum of the repair costs", "90,300"),
        ("What is the difference in repair cost between Old Town and Hillside?", "29,200"),
        ("what do all the invoices add up to", "£2,082"),
        ("which invoice is the largest", "orbit.md"),
        ("Which has fewer floors, First Canadian Place or Scotia Plaza?", "Scotia Plaza"),
        ("Which was built first, Scotia Plaza or First Canadian Place?", "First Canadian Place"),
    ],
)
def test_values_are_given_with_a_citation(office, question, text):
    answer = ask(office, question)
    assert (answer.outcome, answer.text) == ("answer", text)
    assert answer.citations


def test_a_tables_answer_shows_its_query(office):
    answer = ask(office, "how many sites are open")
    assert (answer.text, answer.explanation) == ("2", "SELECT count(*) FROM repairs WHERE status = 'Open'")


def test_how_to_gets_the_whole_steps_with_no_call_to_a_model(office):
    answer = ask(office, "how do i charge the watch")
    assert (answer.outcome, answer.heading, answer.usage.model_calls) == ("passage", "Charging the watch", 0)
    assert answer.text.count("\n") == 2


@pytest.mark.parametrize(
    "question",
    [
        "when is the fedex invoice due",
        "When is the Staples invoice due?",
        "when is the electricity bill due",
        "what was the acme invoice total in 2019",
        "who won the world cup",
    ],
)
def test_a_look_alike_never_answers(office, question):
    assert ask(office, question).outcome == "not_found"


@pytest.mark.parametrize(
    ("earlier", "question", "text"),
    [
        ("what was the repair cost in hillside?", "and in old town?", "41,300"),
        ("what was the repair cost in hillside?", "And how many bikes?", "90"),
        ("when is the acme invoice due", "and the orbit one?", "19 April 2025"),
        ("how much is the birch invoice", "when is it due", "9 May 2025"),
    ],
)
def test_a_follow_up_takes_its_context(office, earlier, question, text):
    assert ask(office, question, history=[(earlier, "12")]).text == text


def test_a_new_question_leaves_the_earlier_subject_behind(office):
    answer = ask(office, "And what is the monthly rent?", history=[("what was the repair cost in hillside?", "12,100")])
    assert answer.trace.graph[0].query == "And what is the monthly rent?"


@pytest.mark.parametrize(
    ("question", "files"),
    [
        ("which invoices are due in april", ["acme.md", "orbit.md"]),
        ("which invoices are over 400", ["acme.md", "orbit.md"]),
        ("which files mention asbestos", ["lease-quay.md", "survey.md"]),
    ],
)
def test_files_are_listed(office, question, files):
    answer = ask(office, question)
    assert (answer.outcome, names(citation.source for citation in answer.citations)) == ("answer", files)


def test_several_values_come_together(office):
    text = ask(office, "invoice number, due date and total for orbit").text
    assert all(value in text for value in ("OC-77", "19 April 2025", "£1,500.00"))


def test_a_summary_keeps_to_its_file_and_a_comparison_is_grouped_by_file(office):
    summary = ask(office, "summarise the site survey")
    assert "two of the five sheds" in summary.text and {*names(each.source for each in summary.citations)} == {
        "survey.md"
    }
    groups = dict(part.split(":\n") for part in ask(office, "compare the leases on notice").text.split("\n\n"))
    assert "three months" in groups["lease-quay.md"] and "six months" in groups["lease-mill.md"]


def test_fields_are_extracted_and_left_empty_where_a_file_lacks_them(office):
    fields, model = ["vendor", "due date", "total", "shoe size"], TextFirst(ScriptedModel(profile="guided"))
    ((_, row),) = office.extract(fields, within="acme.md", model=model)
    assert [row[name].answered and row[name].text for name in fields] == [
        "Acme Tools Ltd",
        "2 April 2025",
        "£480.00",
        False,
    ]
