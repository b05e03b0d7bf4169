"""Hard questions, answered as a strong model would. The engine's checks must let every right answer through."""

import re

import pytest
from PIL import Image

from tests.conftest import EXAMPLES
from tests.doubles import ANSWER_NOW, SUPPORTED, ScriptedModel, draft, notes, search_for, source_number
from tests.files import write_pdf

TOWNS = {"Arden": 410, "Brook": 275, "Calder": 630, "Dunmore": 120, "Elgin": 588, "Fenwick": 349}


def test_a_comparison_across_six_pages(library, folder):
    write_pdf(folder / "towns.pdf", *(f"{town} sold {count} bikes." for town, count in TOWNS.items()), *["Index"] * 6)
    library.add(folder)
    script = []
    for page, (town, count) in enumerate(TOWNS.items(), 1):
        fact = f"{town} sold {count} bikes"
        script += [search_for(f"{town} bikes sold", 0), notes((f"page {page} ", fact, fact), enough=page == 6)]
    conclusion = draft("Calder, by {result}", range(1, 7), "630 - 588")
    answer = library.ask("Did Arden sell most?", model=ScriptedModel(*script[1:], conclusion, SUPPORTED))
    assert answer.text == "Calder, by 42"
    assert [citation.source.page for citation in answer.citations] == [1, 2, 3, 4, 5, 6]
    assert answer.trace.graph[-1].parents == [1, 2, 3, 4, 5, 6]


def test_a_count_over_a_document(library, folder):
    write_pdf(folder / "log.pdf", *(f"Day {n}: {'a flood and a gale' if n % 3 else 'calm'}." for n in range(1, 21)))
    library.add(folder)
    unread = set(range(1, 21))

    def turn_pages(request):
        shown = re.findall(r'Source (\d+): log.pdf, page (\d+) \(the file has 20\).*?"""\n(.*?)\n', request.text, re.S)
        unread.difference_update(int(page) for _, page, _ in shown)
        evidence = [{"source": n, "finding": "Flood, gale", "quote": line} for n, _, line in shown if "flood" in line]
        return {"evidence": evidence, "pages": [{"source": 1, "page": page} for page in sorted(unread)[:6]]}

    model = ScriptedModel(*[turn_pages] * 4, draft("28", range(1, 15)), SUPPORTED)
    answer = library.ask("How many floods and gales are logged?", model=model)
    assert (answer.text, len(answer.citations), unread) == ("28", 14, set())


def test_a_value_that_only_a_chart_shows(library):
    library.add(EXAMPLES / "corpus" / "annual-report.pdf")

    def read_off(request):
        entry = {"finding": "Summer's bar reaches about 147,500", "region": [100, 250, 900, 600], "priority": 5}
        return {"evidence": [{"source": source_number(request, "page 1"), **entry}]}

    model = ScriptedModel(read_off, draft("About 147,500"), SUPPORTED)
    answer = library.ask("How high is the summer bar?", model=model)
    assert (answer.text, answer.citations[0].quote) == ("About 147,500", None)
    assert answer.citations[0].source.box == (0.1, 0.25, 0.9, 0.6)
    assert model.requests[1].pictures[0].source.box == pytest.approx((0.02, 0.17, 0.98, 0.68))


def test_a_photo_of_two_products(catalogue, two_products):
    binding = {"need": "price", "referent": "the left product", "region": [0, 0, 500, 1000], "answer_type": "number"}
    model = ScriptedModel(
        notes(("kettle.md", "The kettle costs 35 euros", "costs 35 euros"), enough=False),
        search_for("price", 0, region=[500, 0, 1000, 1000]),
        notes(("toaster.md", "The toaster costs 48 euros", "costs 48 euros"), enough=False),
        ANSWER_NOW,
        draft("{result} euros", [1, 2], "35 + 48"),
        SUPPORTED,
        bind=binding,
    )
    answer = catalogue.ask("What do these two cost together?", image=two_products, model=model)
    assert answer.text == "83 euros"
    assert answer.trace.intent.region == (0, 0, 0.5, 1)
    assert [node.hits[0].source.heading for node in answer.trace.searches] == ["Kettle", "Toaster"]
    assert "Source 2: kettle.png" in model.requests[0].text
    assert "(expected: number)" in model.requests[-2].text


def test_constraints_and_page_references_steer_the_search(report):
    model = ScriptedModel({"evidence": []}, bind={"need": "what was added", "constraints": ["in April", "added"]})
    trace = report.ask("On page 2, what was added?", model=model).trace
    assert trace.searches[0].query == "what was added in April page 2"


def test_a_binding_that_never_parses_costs_only_the_binding(report):
    trace = report.ask(
        "Bikes?", image=Image.new("RGB", (64, 64)), model=ScriptedModel({"evidence": []}, bind="hm")
    ).trace
    assert (trace.searches[0].query, trace.notices[0].kind) == ("Bikes?", "reply")


def test_a_broad_answer_cites_each_claim_drops_the_unsound_and_shows_disagreement(library, folder):
    (folder / "audit.txt").write_text("The fleet has 900 bikes. Staff numbers fell.")
    (folder / "report.txt").write_text("The fleet has 950 bikes.")
    library.add(folder)
    facts = [
        ("audit", "The fleet has 900 bikes"),
        ("audit", "Staff numbers fell"),
        ("report", "The fleet has 950 bikes"),
    ]
    reading = notes(*((file, fact, fact) for file, fact in facts))

    def write(request):
        def claim(statement, *words):
            return {
                "statement": statement,
                "evidence": [re.search(rf"Evidence (\d).*{w}", request.text)[1] for w in words],
            }

        claims = [
            claim("There are fewer staff.", "Staff"),
            claim("Pay rose.", "Staff"),
            claim("There are 77 vans.", "900"),
        ]
        return {"claims": claims, "disagreements": [claim("The audit counts 900 bikes, the report 950.", "900", "950")]}

    model = ScriptedModel(
        reading, write, write, {"unsupported": [2]}, bind={"need": "fleet", "answer_type": "overview"}
    )
    answer = library.ask("Compare these reports", model=model)
    assert answer.text.split("\n") == [
        "- There are fewer staff. [1]",
        "",
        "The sources disagree:",
        "- The audit counts 900 bikes, the report 950. [2][3]",
    ]
    assert [citation.quote for citation in answer.citations] == [f"{facts[at][1]}." for at in (1, 0, 2)]
    assert "support: 2" in answer.trace.notices[0].text
