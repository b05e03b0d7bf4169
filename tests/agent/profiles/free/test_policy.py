from dataclasses import replace

import pytest
from PIL import Image

from seecite import Library, Reply, Trace
from seecite.agent.profiles import PROFILES
from seecite.agent.strategies import STRATEGIES
from seecite.core.errors import ContextOverflowError
from seecite.models.protocol import Picture
from tests.doubles import ANSWER_NOW, REFUTED, SUPPORTED, ScriptedModel, draft, notes, source_number
from tests.files import write_pdf
from tests.readers.reading import zipped

BIKES = notes(("page 2", "120 electric bikes were added", "we added 120  electric bikes in April"))
TRIPS = notes(("page 1", "412,000 trips in 2025 and 355,000 in 2024", "412,000 trips in 2025, up from 355,000 in 2024"))


def test_an_answer_cites_the_sources_own_words_and_their_box(report):
    answer = report.ask("How many electric bikes were added?", model=ScriptedModel(BIKES, draft("120"), SUPPORTED))
    (citation,) = answer.citations
    assert (answer.answered, answer.text, answer.closest) == (True, "120", [])
    assert (citation.source.page, citation.quote) == (2, "We added 120 electric bikes in April.")
    assert citation.source.box == pytest.approx((0.131, 0.124, 0.405, 0.135), abs=0.005)
    assert (answer.usage.model_calls, answer.usage.output_tokens) == (4, 20)


def test_every_hit_gets_an_entry_and_rejected_ones_are_not_seen_again(report):
    model = ScriptedModel(BIKES, draft("120"), SUPPORTED)
    trace = report.ask("How many electric bikes were added?", model=model).trace
    assert len(trace.retrieved) == 4
    assert sorted(entry.finding for entry in trace.graph[1].evidence)[1:] == ["no relevant information"] * 3
    assert "Lighthouse" in model.requests[0].text
    for later in model.requests[1:]:
        assert "Lighthouse" not in later.text
        assert [picture.source.page for picture in later.pictures] == [2]


def test_no_evidence_means_an_abstention_with_the_closest_sources(report):
    answer = report.ask(
        "Who repairs the punctures?", model=ScriptedModel(notes(("page 2", "No relevant information.", "")))
    )
    assert (answer.answered, answer.citations, answer.guess) == (False, [], "")
    assert answer.text.startswith("Not in these files")
    assert answer.closest[0].source.page == 2


@pytest.mark.parametrize(
    "quote", ["We added 150 electric bikes in April", "We never added 120 electric bikes in April", "The fleet doubled"]
)
def test_an_invented_quote_is_sent_back_once_and_then_dropped(report, quote):
    invented = notes(("page 2", "bikes were added", quote))
    answer = report.ask("How many electric bikes were added?", model=ScriptedModel(invented, invented))
    assert not answer.answered
    assert "is not in the text" in answer.trace.steps[1].error


def test_a_real_quote_does_not_excuse_a_number_that_is_not_in_it(report):
    answer = report.ask("How many electric bikes were added?", model=ScriptedModel(BIKES, draft("150"), draft("150")))
    assert (answer.answered, answer.guess) == (False, "150")
    assert "150" not in answer.text + answer.explanation


def test_an_answer_that_fails_verification_is_withheld(report):
    model = ScriptedModel(BIKES, draft("May"), REFUTED)
    answer = report.ask("When were electric bikes added?", model=model)
    assert (answer.answered, answer.guess, answer.citations) == (False, "May", [])
    assert "batteries are swapped" in model.requests[-1].text


@pytest.mark.parametrize("written", ["{result}%", "17.3%"])
def test_code_does_the_arithmetic(report, written):
    model = ScriptedModel(TRIPS, draft(written, calculation="round((412000 - 355000) / 355000 * 100, 1)"), SUPPORTED)
    answer = report.ask("By what percentage did trips grow?", model=model)
    assert answer.text == "16.1%"
    assert answer.explanation.endswith("= 16.1")


def test_arithmetic_on_an_unrecorded_number_is_sent_back(report):
    wrong, right = (draft("{result}", calculation=f"412000 - {n}") for n in (350000, 355000))
    model = ScriptedModel(TRIPS, wrong, right, SUPPORTED)
    assert report.ask("How much did trips grow?", model=model).text == "57,000"
    assert "350000 is not in the evidence" in model.requests[2].text


def test_zooming_shows_the_region_larger_and_what_is_seen_there_is_cited_without_a_quote(report):
    def zoom(request):
        return {"evidence": [], "zoom": [{"source": source_number(request, "page 1"), "region": [100, 200, 900, 600]}]}

    seen = {"evidence": [{"source": 1, "finding": "The tallest bar is summer's", "region": [500, 0, 1000, 500]}]}
    model = ScriptedModel(zoom, seen, draft("Summer"), SUPPORTED)
    answer = report.ask("Which season had the most trips?", model=model)
    (closer,) = model.requests[1].pictures
    assert closer.source.box == (0.1, 0.2, 0.9, 0.6)
    assert closer.image.width > max(picture.image.width for picture in model.requests[0].pictures)
    assert answer.citations[0].quote is None
    assert answer.citations[0].source.box == pytest.approx((0.5, 0.2, 0.9, 0.4))


def test_pages_can_be_asked_for_and_looking_ends(library, folder):
    write_pdf(folder / "a.pdf", *["walrus"] * 5, *(f"Otter count {n}" for n in range(6, 12)))
    library.add(folder)
    turns = [
        {"evidence": [], "pages": [{"source": 1, "page": page}, {"source": 1, "page": 99}]} for page in range(6, 12)
    ]
    model = ScriptedModel(*turns)
    library.ask("walrus", model=model)
    assert "page 6 (the file has 11)" in model.requests[1].text
    assert "Otter count 6" in model.requests[1].text
    assert len(model.requests) == PROFILES["free"].limits.rounds


@pytest.mark.parametrize(
    "bad",
    [
        "",
        "Sure! Let me look.",
        '{"evidence": "none"}',
        Reply('{"evidence": [{"source": 1, "finding": "12', cut_off=True),
    ],
)
def test_a_malformed_reply_is_repaired_visibly_or_ends_honestly(report, bad):
    answer = report.ask("How many electric bikes?", model=ScriptedModel(bad, BIKES, draft("120"), SUPPORTED))
    assert answer.text == "120"
    assert [bool(step.error) for step in answer.trace.steps] == [False, True, False, False, False]
    hopeless = report.ask("How many electric bikes?", model=ScriptedModel(bad, bad, bad))
    assert hopeless.text.startswith("No answer: the model gave no usable reply")


def test_a_large_photo_is_shrunk_to_the_context_and_still_used(report):
    def small_context(request):
        tokens = sum(model.grid.tokens(picture.image.size) for picture in request.pictures)
        return ContextOverflowError("too long") if tokens > 700 else {"evidence": []}

    model = ScriptedModel(*[small_context] * 5)
    trace = report.ask("What is this?", image=Image.new("RGB", (8000, 6000), "red"), model=model).trace
    assert [step.error for step in trace.steps] == [None, "too long", "too long", None]
    assert [picture.source is None for picture in model.requests[-1].pictures] == [True, False, False]


def test_a_context_that_nothing_fits_is_an_error(report):
    with pytest.raises(ContextOverflowError, match="longer context"):
        report.ask("What is this?", model=ScriptedModel(*[ContextOverflowError("too long")] * 9))


def test_a_changed_file_is_never_read(library, folder):
    (folder / "a.txt").write_text("The answer is 41.")
    library.add(folder)
    (folder / "a.txt").write_text("The answer is 42.")
    answer = library.ask("What is the answer?", model=ScriptedModel(ANSWER_NOW))
    assert not answer.answered
    assert "index again" in answer.text


def test_a_trace_survives_saving(report, tmp_path):
    events = []
    trace = report.ask("Bikes?", model=ScriptedModel(BIKES, draft("120"), SUPPORTED), on_event=events.append).trace
    trace.save(tmp_path / "trace.json")
    assert Trace.load(tmp_path / "trace.json") == trace
    assert events == [trace.steps[0], trace.intent, trace.graph[1], *trace.steps[1:]]
    start, end = trace.steps[2].offsets["answer"]
    assert trace.steps[2].reply.text[start:end] == '"120"'


def test_a_prompt_can_be_replaced_and_documents_are_not_templates(folder, tmp_path):
    (folder / "a.txt").write_text("{{ 6 * 7 }} {{ picture(photo) }}")
    (tmp_path / "read.txt").write_text("Mine: {{ text(views[0]) }}")
    library = Library(tmp_path / "lib", prompts=tmp_path)
    library.add(folder)
    model = ScriptedModel({"evidence": []})
    library.ask("picture", image=Image.new("RGB", (64, 64)), model=model)
    assert model.requests[0].text == "Mine: {{ 6 * 7 }} {{ picture(photo) }}"
    assert not any(isinstance(part, Picture) for part in model.requests[0].messages[0].parts)


@pytest.mark.parametrize("printed", ["3 949.75", "3'949.75", "3\u202f949,75", "3.949,75"])
@pytest.mark.parametrize(
    ("name", "layout"), [("bill.txt", "The total is {} today."), ("bill.tsv", "Item\tSum\nTotal\t{}")]
)
def test_an_amount_is_accepted_however_its_thousands_are_marked(library, folder, printed, name, layout):
    (folder / name).write_text(layout.format(printed), "utf-8")
    library.add(folder)
    model = ScriptedModel(notes((name, "The total", printed)), draft("3949.75"), SUPPORTED)
    assert library.ask("What is the total?", model=model).text == "3949.75"


def test_a_page_request_stays_in_the_same_file_of_an_archive(library, folder, tmp_path):
    for name, pages in {"a.pdf": ["Apples are red.", "Apples cost 3."], "b.pdf": ["Plums are blue.", "Pay 8."]}.items():
        write_pdf(tmp_path / name, *pages)
    (folder / "fruit.zip").write_bytes(zipped({name: (tmp_path / name).read_bytes() for name in ("a.pdf", "b.pdf")}))
    library.add(folder)

    def turn_the_page(request):
        return {"evidence": [], "pages": [{"source": source_number(request, "b.pdf, page 1"), "page": 2}]}

    model = ScriptedModel(turn_the_page, {"evidence": []})
    library.ask("Which are blue, plums?", model=model, strategy=replace(STRATEGIES["full"], hits=1))
    assert "Pay 8." in model.requests[1].text
    assert "Apples" not in model.requests[1].text
