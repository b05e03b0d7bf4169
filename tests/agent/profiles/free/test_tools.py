"""The tools as a strong model uses them. The engine's checks must let every right answer through."""

import re
from dataclasses import replace

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from seecite.agent.strategies import STRATEGIES
from tests.conftest import EXAMPLES
from tests.doubles import ScriptedModel, call, draft, notes, source_number
from tests.files import write_pdf
from tests.readers.reading import zipped

TOWNS = {"Arden": 410, "Brook": 275, "Calder": 630, "Dunmore": 120}
ONE_HIT = replace(STRATEGIES["full"], hits=1)
NOTHING = {"absent": "Nothing"}


def shown_after(library, question, action, **options):
    """The prompt that follows an action."""
    model = ScriptedModel(action, NOTHING)
    library.ask(question, model=model, strategy=ONE_HIT, **options)
    return model.requests[1]


def test_several_searches_in_one_reply_are_each_a_node(library, folder):
    write_pdf(folder / "towns.pdf", *(f"{town} sold {count} bikes." for town, count in TOWNS.items()))
    library.add(folder)
    facts = [(f"page {page}", *[f"{town} sold {TOWNS[town]} bikes"] * 2) for page, town in enumerate(TOWNS, 1)]
    searches = [{"tool": "search", "query": town} for town in list(TOWNS)[1:]]
    model = ScriptedModel(
        notes(facts[0], actions=searches, parents=[1]), notes(*facts[1:], **draft("Calder, by 220 [S3]", "630 - 410"))
    )
    answer = library.ask("Arden", model=model, strategy=ONE_HIT)
    assert answer.text == "Calder, by 220"
    assert [citation.source.page for citation in answer.citations] == [3, 1]
    assert [node.parents for node in answer.trace.graph] == [[], [0], [1], [1], [1], [1, 3]]


def test_find_counts_every_match_and_can_say_none(library, folder):
    write_pdf(folder / "log.pdf", *(f"Day {n}: {'a flood' if n % 3 else 'calm'}." for n in range(1, 61)))
    library.add(folder)
    model = ScriptedModel(call("find", text="FLOOD"), notes(("its result", "40 floods", ""), answer="40"))
    answer = library.ask("How many floods are logged?", model=model)
    assert (answer.text, answer.citations[0].source.page, answer.trace.graph[2].tool) == ("40", 1, "find")
    assert "page 58 (1); page 59 (1)" in model.requests[1].text
    assert "Matches: 0" in shown_after(library, "Day", call("find", text="drought")).text


def test_a_query_sums_a_table_whose_name_came_with_its_hit(library, folder):
    (folder / "sales.csv").write_text("Town,Bikes\n" + "".join(f"Arden,{n}\n" for n in range(1, 501)))
    library.add(folder)

    def total(request):
        table = re.search(r"SQL table (\w+), 500 rows: town VARCHAR, bikes BIGINT", request.text)[1]
        assert request.text.count("SQL table " + table) == 1
        return call("query", sql=f"SELECT sum(bikes) FROM {table}")

    wrong, right = (notes(("its result", f"{n} bikes", ""), answer=str(n)) for n in (125_000_111, 125_250))
    answer = library.ask("How many bikes in all?", model=ScriptedModel(total, wrong, right, verify={"supported": True}))
    assert (answer.text, answer.explanation) == ("125250", "SELECT sum(bikes) FROM sales")
    assert answer.citations[0].source.path.endswith("sales.csv")


def test_results_of_the_calculator_are_shown_and_can_be_built_on(report):
    trips = ("page 1", "Trips", "412,000 trips in 2025, up from 355,000 in 2024")
    first = notes(trips, **call("calculate", calculations=["rise = 412000 - 355000"]))
    model = ScriptedModel(first, draft("16.1%", "rise / 355000"))
    assert report.ask("How did trips grow?", model=model).text == "16.1%"
    assert "rise = 412000 - 355000 = 57,000" in model.requests[1].text


def test_files_outline_and_a_section(library, folder):
    for firm in ("acme", "zenith"):
        (folder / firm).mkdir()
        sections = (f"# {name}\n\n" + f"The {firm} {name} clause. " * 60 for name in ("Rent", "Notice"))
        (folder / firm / "lease.md").write_text("\n\n".join(sections))
    library.add(folder)
    assert "Files: 1\nzenith/lease.md" in shown_after(library, "rent", call("files", match="zenith")).text
    assert "# Notice (line" in shown_after(library, "rent", call("outline", file="zenith/lease.md")).text
    section = shown_after(library, "rent", call("read", file="zenith", section="Notice")).text
    assert ("zenith Notice clause" in section, "Rent clause" in section) == (True, False)


@pytest.mark.parametrize(
    ("action", "told"),
    [
        (call("read", file="nowhere.pdf"), 'No file is called "nowhere.pdf"'),
        (call("read"), "fits 2 files"),
        (call("read", file="annual", pages="99"), "The file has 2"),
        (call("read", file="annual", pages="soon"), "Pages count from 1"),
        (call("view", file="annual", span=[-1, 0]), "count from 0"),
        (call("view", file="notes.md"), "no picture"),
        (call("zoom", source=44), "no picture S44"),
        (call("search", query="?"), "needs a query"),
        (call("search", query="x", file="nowhere"), "No file is called"),
        (call("find", text=" "), "Give some text"),
        (call("query", sql="DROP TABLE x"), "It failed"),
        (call("calculate", calculations=["77 + 1"]), "77 is not in the evidence"),
    ],
)
def test_a_mistake_in_a_call_is_told_to_the_model(report, action, told):
    assert told in shown_after(report, "bikes", action).text


def test_tools_keep_to_the_questions_scope(report):
    actions = [{"tool": "read", "file": "notes.md"}, {"tool": "files"}, {"tool": "find", "text": "Lighthouse"}]
    prompt = shown_after(report, "bikes", {"actions": actions}, within=EXAMPLES / "corpus" / "annual-report.pdf").text
    assert all(words in prompt for words in ("No file is called", "Files: 1\n", "Matches: 0"))


def test_a_cut_is_marked_and_reading_gives_the_rest(library, folder):
    canvas = Canvas(str(folder / "sheet.pdf"))
    lines = [f"Item {n} of many small words that fill up the line and then go on for a while more" for n in range(55)]
    for number, line in enumerate(["The walrus", *lines, "Total 77"]):
        canvas.drawString(40, 780 - 13 * number, line)
    canvas.save()
    library.add(folder)
    model = ScriptedModel(call("read", pages=[1]), NOTHING)
    library.ask("walrus", model=model)
    assert [("[…]" in request.text, request.text.count("Item ") == 55) for request in model.requests] == [
        (1, 0),
        (0, 1),
    ]


def test_a_folder_of_short_files_is_read_in_one_action(library, folder):
    (folder / "invoices").mkdir()
    (folder / "menu.txt").write_text("Soup")
    for number in range(12):
        (folder / "invoices" / f"{number}.txt").write_text(f"Total due: {number}")
    library.add(folder)
    prompt = shown_after(library, "Soup", call("read", file="invoices/")).text
    assert prompt.count("Total due") == 12


def test_a_long_read_says_where_it_stops(library, folder):
    (folder / "long.txt").write_text("\n".join(f"Line {n} has a few words." for n in range(3000)))
    library.add(folder)
    assert re.search(r"it stops before long.txt, lines \d+", shown_after(library, "Line", call("read")).text)


def test_many_pages_are_viewed_small_and_one_large(library, folder):
    write_pdf(folder / "a.pdf", *["walrus"] * 32)
    library.add(folder)
    many, one = (shown_after(library, "walrus", call("view", pages=pages)) for pages in ("1-32", "7"))
    assert (len(many.pictures), "stops before a.pdf, page 31" in many.text) == (30, True)
    assert one.pictures[0].image.width > 2 * many.pictures[0].image.width


def test_zooming_shows_a_region_larger_and_what_is_seen_there_is_cited_without_a_quote(report):
    def zoom(request):
        return call("zoom", source=f"S{source_number(request, 'page 1')}", region=[100, 200, 900, 600])

    def seen(request):
        entry = {
            "source": source_number(request, "(a part)"),
            "finding": "Summer: 147,500",
            "region": [500, 0, 1000, 500],
        }
        return {"evidence": [entry], "answer": "Summer, with about 147,500"}

    model = ScriptedModel(zoom, seen)
    answer = report.ask("Which season had the most trips?", model=model)
    (closer,) = model.requests[1].pictures
    assert closer.source.box == (0.1, 0.2, 0.9, 0.6)
    assert closer.image.width > max(picture.image.width for picture in model.requests[0].pictures)
    assert answer.citations[0].quote is None
    assert answer.citations[0].source.box == pytest.approx((0.5, 0.2, 0.9, 0.4))


def test_reading_stays_in_the_same_file_of_an_archive(library, folder, tmp_path):
    for name, pages in {"a.pdf": ["Apples are red.", "Apples cost 3."], "b.pdf": ["Plums are blue.", "Pay 8."]}.items():
        write_pdf(tmp_path / name, *pages)
    (folder / "fruit.zip").write_bytes(zipped({name: (tmp_path / name).read_bytes() for name in ("a.pdf", "b.pdf")}))
    library.add(folder)
    prompt = shown_after(library, "Which are blue, plums?", call("read", file="b.pdf", pages="2")).text
    assert ("Pay 8." in prompt, "Apples" in prompt) == (True, False)


def test_a_photo_of_two_products(catalogue, two_products):
    binding = {"need": "price", "referent": "the left product", "region": [0, 0, 500, 1000], "answer_type": "number"}
    search = call("search", query="price", region=[500, 0, 1000, 1000])
    model = ScriptedModel(
        notes(("kettle.md", "The kettle costs 35 euros", "costs 35 euros"), **search),
        notes(("toaster.md", "The toaster costs 48 euros", "costs 48 euros"), **draft("83 euros", "35 + 48")),
        bind=binding,
    )
    answer = catalogue.ask("What do these two cost together?", image=two_products, model=model, strategy=ONE_HIT)
    assert answer.text == "83 euros"
    assert answer.trace.intent.region == (0, 0, 0.5, 1)
    assert [node.hits[0].source.heading for node in answer.trace.searches] == ["Kettle", "Toaster"]
    assert "[S2] kettle.png" in model.requests[0].text


def test_constraints_and_page_references_steer_a_bound_search(report):
    binding = {"need": "what was added", "constraints": ["in April", "added"]}
    model = ScriptedModel({"summary": ""}, {"action": "answer"}, bind=binding)
    trace = report.ask("On page 2, what was added?", model=model, strategy="mmr2").trace
    assert trace.searches[0].query == "what was added in April page 2"


def test_a_binding_that_never_parses_costs_only_the_binding(report):
    trace = report.ask("Bikes?", image=Image.new("RGB", (64, 64)), model=ScriptedModel(NOTHING, bind="hm")).trace
    assert (trace.searches[0].query, trace.notices[0].kind) == ("Bikes?", "reply")


def test_a_summary_of_a_named_file_starts_from_that_file_alone(library, folder):
    for name in ("us-germany-report", "sales", "staff", "budget"):
        write_pdf(folder / f"{name}.pdf", *(f"Some findings on page {n}." for n in range(4)))
    library.add(folder)
    binding = {"need": "us germany report", "answer_type": "overview"}
    model = ScriptedModel({"summary": ""}, {"action": "answer"}, bind=binding)
    trace = library.ask("summarise the us germany report", model=model, strategy="no-evisrag").trace
    assert {source.path for source in trace.retrieved} == {str(folder / "us-germany-report.pdf")}


def test_the_full_strategy_also_starts_from_the_file_that_is_named(library, folder):
    for name in ("us-germany-report", "sales", "staff", "budget"):
        write_pdf(folder / f"{name}.pdf", *(f"Some findings on page {n}." for n in range(6)))
    library.add(folder)
    trace = library.ask("summarise the us germany report", model=ScriptedModel(NOTHING)).trace
    assert {source.path for source in trace.retrieved} == {str(folder / "us-germany-report.pdf")}
