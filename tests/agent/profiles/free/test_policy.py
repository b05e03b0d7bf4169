from dataclasses import replace

import pytest
from PIL import Image

from seecite import Library, Reply, Trace
from seecite.agent.agent import Agent
from seecite.agent.loop import run_episode
from seecite.agent.profiles import PROFILES
from seecite.agent.prompting.caller import drive
from seecite.agent.strategies import STRATEGIES
from seecite.agent.trace import Text
from seecite.core.errors import ContextOverflowError, UsageError
from seecite.models.protocol import Picture
from tests.doubles import ScriptedModel, call, draft, notes, source_number
from tests.files import write_pdf

ADDED = ("page 2", "120 electric bikes were added", "we added 120  electric bikes in April")
BIKES = notes(ADDED, answer="120")


def test_one_call_gives_an_answer_that_cites_the_sources_own_words_and_their_box(report):
    answer = report.ask("How many electric bikes were added?", model=ScriptedModel(BIKES))
    (citation,) = answer.citations
    assert (answer.answered, answer.text, answer.closest) == (True, "120", [])
    assert (citation.source.page, citation.quote) == (2, "We added 120 electric bikes in April.")
    assert citation.source.box == pytest.approx((0.131, 0.124, 0.405, 0.135), abs=0.005)
    assert (answer.usage.model_calls, answer.usage.output_tokens) == (1, 5)


def test_the_first_reply_says_what_the_question_is_about(report):
    model = ScriptedModel(notes(ADDED, subjects=["April"], answer_type="number"), draft("120"))
    intent = report.ask("How many bikes were added in April?", model=model).trace.intent
    assert (intent.subjects, intent.answer_type) == (("April",), "number")
    assert ['"subjects"' in request.text for request in model.requests] == [True, False]


def test_every_hit_gets_an_entry_and_rejected_ones_are_not_seen_again(report):
    model = ScriptedModel(notes(ADDED), draft("120"))
    trace = report.ask("How many electric bikes were added?", model=model).trace
    assert len(trace.retrieved) == 4
    assert sorted(entry.finding for entry in trace.graph[1].evidence)[1:] == ["no relevant information"] * 3
    assert ["batteries are swapped" in request.text for request in model.requests] == [True, False]
    assert "120 electric bikes were added" in model.requests[1].text


def test_a_prompts_stable_part_comes_first(report):
    one, other = ScriptedModel(notes(ADDED), draft("120")), ScriptedModel({"evidence": []})
    report.ask("How many electric bikes were added?", model=one)
    report.ask("Who?", model=other)
    assert len({request.text.partition("Question: ")[0] for request in (*one.requests, *other.requests)}) == 1


def test_only_a_page_that_has_a_figure_is_shown_as_a_picture(report):
    model = ScriptedModel({"evidence": []})
    report.ask("Which season had the most trips?", model=model)
    assert [picture.source.page for picture in model.requests[0].pictures][:1] == [1]


def test_a_page_of_plain_text_costs_no_pixels(library, folder):
    write_pdf(folder / "a.pdf", "\n".join(["the walrus sleeps on the ice all day long"] * 12))
    library.add(folder)
    assert library.ask("walrus", model=ScriptedModel({"evidence": []})).usage.visual_tokens == 0


def test_a_refusal_says_what_was_looked_for(report):
    said = report.ask("Who repairs punctures?", model=ScriptedModel({"absent": "No page names a repairer [S1]."}))
    assert (said.answered, said.guess) == (False, "")
    assert "No page names a repairer." in said.text
    assert "repairs punctures" in report.ask("Who repairs punctures?", model=ScriptedModel({"evidence": []})).text


@pytest.mark.parametrize(
    "bad",
    [
        "",
        "Sure! Let me look.",
        '{"evidence": "none"}',
        '{"result": 120}',
        '{"actions": [{"tool": "delete"}]}',
        Reply('{"evidence": [{"source": 1, "finding": "12', cut_off=True),
    ],
)
def test_a_malformed_reply_is_repaired_visibly(report, bad):
    answer = report.ask("How many electric bikes?", model=ScriptedModel(bad, BIKES))
    assert answer.text == "120"
    assert [bool(step.error) for step in answer.trace.steps] == [True, False]


def test_a_model_that_fails_makes_no_claim_about_the_files(report):
    def is_absent(*script):
        agent = Agent(model := ScriptedModel(*script), STRATEGIES["full"], report.settings)
        return drive(run_episode(agent.episode("How many bikes?", None, report.tools())), model.generate).absent

    failures = (["hm"] * 3, [{"result": 120}] * 2, [notes(ADDED, answer="150")] * 2, [notes(ADDED), {"note": "Hm"}])
    assert not any(is_absent(*script) for script in failures)
    assert is_absent(notes(ADDED, absent="It speaks only of another firm"))


def test_a_large_photo_is_shrunk_to_the_context_and_still_used(report):
    def small_context(request):
        tokens = sum(model.grid.tokens(picture.image.size) for picture in request.pictures)
        return ContextOverflowError("too long") if tokens > 500 else {"evidence": []}

    model = ScriptedModel(*[small_context] * 5)
    trace = report.ask("What is this?", image=Image.new("RGB", (8000, 6000), "red"), model=model).trace
    assert [step.error for step in trace.steps] == [None, "too long", "too long", None]
    assert [picture.source is None for picture in model.requests[-1].pictures][:2] == [True, False]


def test_a_context_that_nothing_fits_is_an_error(report):
    with pytest.raises(ContextOverflowError, match="longer context"):
        report.ask("What is this?", model=ScriptedModel(*[ContextOverflowError("too long")] * 9))


def test_a_changed_file_is_never_read(library, folder):
    (folder / "a.txt").write_text("The answer is 41.")
    library.add(folder)
    (folder / "a.txt").write_text("The answer is 42.")
    answer = library.ask("What is the answer?", model=ScriptedModel())
    assert not answer.answered
    assert "index again" in " ".join([answer.text, *answer.caveats])


def test_events_tell_of_each_step_and_a_trace_survives_saving(report, tmp_path):
    events = []
    trace = report.ask("Bikes?", model=ScriptedModel(BIKES), on_event=events.append).trace
    trace.save(tmp_path / "trace.json")
    assert Trace.load(tmp_path / "trace.json") == trace
    assert [event for event in events if event != trace.intent] == [trace.graph[1], trace.steps[0], Text("120")]
    assert events.count(trace.intent) == 1
    start, end = trace.steps[0].offsets["answer"]
    assert trace.steps[0].reply.text[start:end] == '"120"'


def test_a_prompt_can_be_replaced_and_documents_are_not_templates(folder, tmp_path):
    (folder / "a.txt").write_text("{{ 6 * 7 }} {{ picture(photo) }}")
    (tmp_path / "act.txt").write_text("Mine: {{ text(views[0]) }}")
    library = Library(tmp_path / "lib", prompts=tmp_path)
    library.add(folder)
    model = ScriptedModel({"evidence": []})
    library.ask("picture", image=Image.new("RGB", (64, 64)), model=model)
    assert model.requests[0].text == "Mine: {{ 6 * 7 }} {{ picture(photo) }}"
    assert not any(isinstance(part, Picture) for part in model.requests[0].messages[0].parts)


@pytest.mark.parametrize(("old", "new"), [("read", "act"), ("answer", "act"), ("doubt", "verify")])
def test_a_prompt_that_is_no_longer_used_names_its_successor(report, tmp_path, old, new):
    (tmp_path / f"{old}.txt").write_text("Mine")
    with pytest.raises(UsageError, match=rf"{old}\.txt .* no longer used: {new}\.txt"):
        Library(report.location, prompts=tmp_path).ask("Bikes?", model=ScriptedModel())


def test_turns_end_with_a_call_that_can_only_answer(library, folder):
    write_pdf(folder / "a.pdf", "walrus", *(f"Otter count {n}" for n in range(2, 14)))
    library.add(folder)

    def next_page(request):
        page = len(model.requests)
        entry = {"source": source_number(request, f"page {page}"), "quote": "walrus" if page == 1 else "Otter count"}
        return {"evidence": [entry], **call("read", pages=page + 1)}

    model = ScriptedModel(*[next_page] * 10, {"absent": "No count of walruses"})
    answer = library.ask("walrus", model=model, strategy=replace(STRATEGIES["full"], hits=1))
    assert ["No more actions" in request.text for request in model.requests[:10]] == [False] * 9 + [True]
    assert len(answer.trace.searches) == PROFILES["free"].limits.rounds
    assert not answer.answered
