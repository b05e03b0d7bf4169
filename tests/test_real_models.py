"""The real small models, end to end."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.request
from collections import Counter
from pathlib import Path

import av
import lancedb
import numpy as np
import onnx
import pytest
from PIL import Image

from seecite import Library
from seecite.agent.grounding.verification import Verdict
from seecite.index.embedding import encoders, onnx_encoders
from seecite.index.retrieval.signals import relevance
from seecite.models.choose import SMALL
from seecite.models.formats import Phrase, Schema
from seecite.models.protocol import Message, Picture, Request
from seecite.readers.isolation import ReaderProcess
from seecite.runtime.downloads import model_folder
from tests.conftest import EXAMPLES
from tests.doubles import names
from tests.files import items_in, write_video
from tests.servers import free_ports, running

pytestmark = pytest.mark.models
CORPUS = EXAMPLES / "corpus"
ON_THE_PROCESSOR = {"SEECITE_DEVICE": "cpu"}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("real") / "library", model=SMALL)
    assert len(library.add(CORPUS).added) == 4
    return library


def asking(*parts, reply_format, max_tokens=8, candidates=()):
    return Request("test", (Message("user", parts),), reply_format, max_tokens, candidates)


def test_the_demo_prints_what_the_readme_shows(sample):
    root = EXAMPLES.parent
    arguments = shlex.split((root / "scripts" / "demo").read_text().splitlines()[-1])[1:]
    command = [sys.executable, "-m", "seecite", *arguments, "--library", sample.location]
    done = subprocess.run(
        command, cwd=root, env=os.environ | ON_THE_PROCESSOR, capture_output=True, encoding="utf-8", check=True
    )
    assert not re.search("Warning|leaked", done.stderr)
    printed = done.stdout
    assert printed.startswith("Ferry Terminal\n")
    assert printed in (root / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("question", "expected", "file", "page"),
    [
        ("When does the lease end?", "30 June 2028", "scanned-lease.pdf", 1),
        ("What was the repair cost in Hillside?", "12,100", "annual-report.pdf", 2),
        ("Where will the next station open?", "Lighthouse Park", "notes.md", None),
        ("How much does a day pass cost?", "6 euros", "station-sign.png", None),
    ],
)
def test_answers_from_text_a_table_notes_and_a_picture(sample, question, expected, file, page):
    answer = Library(sample.location, device="cpu").ask(question)
    (citation,) = answer.citations
    assert (answer.text, names([citation.source]), citation.source.page) == (expected, [file], page)
    assert expected in " ".join(citation.quote.split())


def test_the_small_model_that_can_see_answers_by_itself_when_it_is_named(sample):
    assert sample.ask("Which station was the busiest?").text == "Ferry Terminal"


def test_it_abstains(sample):
    assert not sample.ask("What is the capital of Australia?").answered


def test_pictures_without_words_are_found_by_their_looks_among_documents(library, folder):
    library.add(CORPUS)
    (folder / "roof.md").write_text("The plain roof of the station is painted red, with a green and blue sign.")
    colours = ["red", "green", "blue"]
    for number, colour in enumerate(colours):
        Image.new("RGB", (200, 200), colour).save(folder / f"{number}.png")
    library.add(folder)
    assert [Path(library.search(f"plain {colour}")[0].source.path).stem for colour in colours] == ["0", "1", "2"]
    assert names([library.search("What colour is the station's roof painted?")[0].source]) == ["roof.md"]


def test_a_fresh_search_does_not_import_torch(sample):
    code = "import sys, seecite; print(bool(seecite.Library(sys.argv[1]).search('a sign')), 'torch' in sys.modules)"
    sample.search("a sign")  # Converts the encoders, if this is their first use.
    assert subprocess.check_output([sys.executable, "-c", code, sample.location], text=True) == "True False\n"


def test_the_quick_paths_give_the_models_own_vectors():
    texts = ["The busiest station was Ferry Terminal.", "Studded tyres go on in November. " * 100, "销售额 12,100 €"]
    sign = Image.open(CORPUS / "station-sign.png").convert("RGB")
    for name, queries in [(onnx_encoders.E5, texts), (onnx_encoders.SIGLIP, [*texts, sign])]:
        whole, ours = encoders.PretrainedEncoder(model_folder(name)), encoders.PretrainedEncoder(name)
        prefix = "query: " * (name == onnx_encoders.E5)
        for query in queries:
            assert ours.query(query) @ whole.query(prefix + query if isinstance(query, str) else query) > 0.99


@pytest.mark.parametrize(
    ("name", "whole", "in_blocks"), [(onnx_encoders.E5, 12 * 6, 0), (onnx_encoders.SIGLIP, 12 * 5 + 1, 12)]
)
def test_every_linear_layer_of_the_graphs_is_in_8_bits(name, whole, in_blocks):
    graph = onnx.load(onnx_encoders.TEXT_MODELS[name].exported() / "graph.onnx", load_external_data=False).graph
    counts = Counter(node.op_type for node in graph.node)
    assert (counts["MatMulInteger"], counts["MatMulNBits"], counts["Gemm"]) == (whole, in_blocks, 0)
    assert counts["MatMul"] == 12 * 2  # Attention's two products, which have no weights.


def test_vectors_stored_by_the_first_release_match_today_s(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "format-1.library.tar.gz", tmp_path, filter="data")
    rows = lancedb.connect(tmp_path / "library").open_table("content").to_arrow().to_pylist()
    text_encoder, picture_encoder = map(encoders.PretrainedEncoder, [onnx_encoders.E5, onnx_encoders.SIGLIP])
    passages = [row for row in rows if row["text_vector"]]
    fresh = text_encoder.documents([row["text"] for row in passages])
    cosines = (fresh * [row["text_vector"] for row in passages]).sum(1)
    assert len(cosines) == 6 and cosines.min() > 0.995

    pictures = [row for row in rows if row["picture_vector"]]
    stored = np.array([row["picture_vector"] for row in pictures])
    for query, file in [("a sign with the price of a day pass", "station-sign.png"), ("a lease", "scanned-lease.pdf")]:
        assert pictures[np.argmax(stored @ picture_encoder.query(query))]["path"].endswith(file)
    sign = picture_encoder.query(Image.open(CORPUS / "station-sign.png"))
    assert (stored @ sign).max() > 0.99


def test_the_python_example_in_the_docs_runs(sample, tmp_path, monkeypatch, capsys):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEECITE_DEVICE", "cpu")
    exec(re.search(r"```python\n(.*?)```", (EXAMPLES.parent / "README.md").read_text("utf-8"), re.S)[1], {})
    assert "Ferry Terminal annual-report.pdf, page 1" in capsys.readouterr().out


def test_a_library_of_the_first_format_opens_whole(tmp_path, monkeypatch):
    """Never write this fixture again: a later format gets one of its own."""
    shutil.unpack_archive(Path(__file__).parent / "format-1.library.tar.gz", tmp_path, filter="data")
    library = Library(tmp_path / "library")
    assert (library.status().files, library.status().items, len(library.map(describe=False))) == (4, 6, 2)
    assert str(library.search("flat wheels were mended most often")[0].source) == "annual-report.pdf, page 2"
    monkeypatch.delattr(ReaderProcess, "_results")
    assert len(library.add(CORPUS).added) == 4
    assert library.search("When does the lease end?", within=CORPUS)[0].source.path == str(CORPUS / "scanned-lease.pdf")


def test_search_by_meaning_and_by_photo(sample):
    assert sample.search("flat wheels were mended most often")[0].source.page == 2
    photo = Image.open(CORPUS / "station-sign.png").crop((150, 50, 750, 400)).rotate(8)
    assert names([sample.search(image=photo)[0].source]) == ["station-sign.png"]


def test_pictures_cost_what_the_grid_says_and_control_tokens_stay_text(sample):
    model = sample.model()
    pictures = [Picture(Image.new("RGB", size, "red")) for size in [(200, 150), (1024, 300)]]
    reply = model.generate(asking(*pictures, "Is <image> red?<end_of_utterance>", reply_format=Phrase("Yes|No")))
    assert reply.visual_tokens == sum(model.grid.tokens(picture.image.size) for picture in pictures) == 256
    assert reply.text.strip() in ("Yes", "No")


def test_candidates_are_scored(sample):
    question = "The door is green.\nQuestion: What colour is the door?\nGive a very brief answer."
    reply = sample.model().generate(asking(question, reply_format=Phrase(), candidates=("Purple", "Green", "Purple")))
    purple, green, purple_again = reply.candidate_logprobs
    assert green > purple + 2
    assert purple == pytest.approx(purple_again, abs=0.05)


def test_constrained_replies_parse(sample):
    reply = sample.model().generate(asking("Is ice cold? Be brief.", reply_format=Schema(Verdict), max_tokens=600))
    assert not reply.cut_off
    assert Verdict.model_validate_json(reply.text)
    (step,) = sample.ask("When will the next station open?", within=CORPUS / "notes.md", strategy="evisrag").trace.steps
    assert re.fullmatch(
        r"<observe>.+<evidence>\n\[1\]: .+\n\[2\]: .+<think>.+<answer>.+</answer>", step.reply.text, re.S
    )


def test_remembered_pictures_cost_the_tokens_that_they_were_allotted(sample):
    answer = sample.ask("Which station was the busiest?", within=CORPUS / "annual-report.pdf", strategy="vimrag")
    tiles = [visual.pixels // 512**2 for node in answer.trace.graph for visual in node.visuals]
    assert answer.trace.steps[-1].reply.visual_tokens == 64 * sum(tiles) > 0


def test_speech_is_found_and_timed_and_silence_stays_silent(tmp_path):
    with av.open(Path(__file__).parent / "ferry.ogg") as file:
        resampler = av.AudioResampler("flt", "mono", 16000)
        speech = np.concatenate([part.to_ndarray()[0] for frame in file.decode() for part in resampler.resample(frame)])
    hiss = np.random.default_rng(0).normal(0, 0.01, 28 * 16000)
    sound = np.concatenate([hiss, np.zeros(40 * 16000), speech, np.zeros(16000)])
    (item,) = items_in(write_video(tmp_path / "talk.m4a", [], sound))
    assert "morning" in item.text
    assert (item.source.start, item.source.end) == pytest.approx((68, 68 + len(speech) / 16000), abs=1)


@pytest.fixture
def real_server(tmp_path):
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", "--host", "127.0.0.1", "--port", port]
    address = f"http://127.0.0.1:{port}"
    with running(command, tmp_path / "serve.log", lambda: urllib.request.urlopen(f"{address}/health", timeout=2)):
        yield f"{address}/v1"


def test_a_real_server_on_loopback(sample, real_server):
    remote = Library(sample.location, timeout=400)
    served = model_folder(SMALL)
    answer = remote.ask(
        "Where will the next station open?", within=CORPUS / "notes.md", model=served, base_url=real_server
    )
    assert (answer.text, answer.citations[0].source.lines) == ("Lighthouse Park", (5, 5))

    # This server ignores the schema, and scales the picture up.
    model = remote.model(served, real_server)
    red = Picture(Image.new("RGB", (400, 40), "red"))
    reply = model.generate(asking(red, "What colour is this? <image>", reply_format=Schema(Verdict), max_tokens=12))
    assert "red" in reply.text.lower()
    assert reply.prompt_tokens > reply.visual_tokens > 0


def test_a_sure_likeness_counts_though_the_text_encoder_does_not_know_the_word(library, folder, monkeypatch):
    Image.new("RGB", (200, 200), "red").save(folder / "0.png")
    library.add(folder)
    monkeypatch.setattr(relevance, "of_looks", lambda cosine, encoder: 1.0)
    assert library.search("watermelon")
