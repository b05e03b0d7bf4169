import base64
import csv
import gzip
import json
import re
import zipfile

import pytest

from seecite.agent.answer import Citation
from seecite.core.errors import MissingPathError, UsageError
from seecite.core.source import Source
from seecite.evaluation import benchmarks
from seecite.evaluation.benchmarks import rows
from seecite.evaluation.dataset import Dataset, Place, Question
from seecite.evaluation.scoring import summarise


def put(path, content=b"pixels"):
    """Text gets a byte order mark and CRLF, so every format is tested with them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows([content[0], *(row.values() for row in content)])
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        text = "\n".join(map(json.dumps, content)) if path.suffix == ".jsonl" else json.dumps(content, indent=1)
        path.write_text(text + "\n", "utf-8-sig", newline="\r\n")
    return path


def hotpot_row(answer="Port Elm", **changes):
    return {
        "_id": "h1",
        "question": "Where does the older ferry dock?",
        "answer": answer,
        "supporting_facts": [["Heron", 1], ["Tern", 0]],
        "context": [
            ["Heron", ["Heron is a ferry.", " She docks at Port Elm."]],
            ["Tern", ["Tern is newer than Heron."]],
            ["Gull", ["Gull is a tug."]],
        ],
    } | changes


def hotpotqa(root, answer="Port Elm"):
    return put(root / "dev.json", [hotpot_row(answer)])


def squad(root, answer="Port Elm"):
    asked = [
        {"id": "s1", "question": "Where does Heron dock?", "answers": [{"text": answer}, {"text": "at the quay"}]},
        {"id": "s2", "question": "Who built Heron?", "answers": [], "is_impossible": True},
    ]
    paragraphs = [{"context": "Heron docks at Port Elm.", "qas": asked}, {"context": "Tern is newer.", "qas": []}]
    return put(root / "dev.json", {"data": [{"title": "Lake_ferries", "paragraphs": paragraphs}]})


def slidevqa(root, answer="14 ferries"):
    urls = [f"https://slides.example/fleet/fleet-{number}-1024.jpg" for number in (1, 2, 3)]
    for url in urls:
        put(root / "images/test/fleet" / url.rpartition("/")[2])
    row = {"qa_id": 1, "deck_name": "fleet", "question": "In all, how many ferries sail?", "answer": answer}
    return put(root / "annotations/qa/test.jsonl", [row | {"image_urls": urls, "evidence_pages": [1, 3]}])


def mmlongbench(root, answer="12.5%"):
    put(root / "documents/fleet.v2.pdf")
    row = {"doc_id": "fleet.v2.pdf", "question": "What share is late?", "evidence_pages": "[2, 4]"}
    unanswerable = row | {"answer": "Not answerable", "answer_format": "None"}
    return put(root / "samples.json", [row | {"answer": answer, "answer_format": "Float"}, unanswerable])


def chartqa(root, answer="40"):
    put(root / "png/7.png")
    return put(root / "test_human.json", [{"imgname": "7.png", "query": "How tall is the bar?", "label": answer}])


def docvqa(root, answer="Port Elm"):
    put(root / "documents/memo_1.png")
    row = {"questionId": 5, "question": "Who is it for?", "image": "documents/memo_1.png", "answers": [answer]}
    return put(root / "val_v1.0_withQT.json", {"data": [row]})


def infovqa(root, answer="heron, kittiwake"):
    put(root / "images/9.jpeg")
    row = {"questionId": 5, "question": "Which sail?", "image_local_name": "9.jpeg", "answers": [answer]}
    return put(root / "infographics.json", {"data": [row]})


def vidoseek(root, answer="Port Elm"):
    put(root / "pdf/fleet.pdf")
    meta = {"file_name": "fleet.pdf", "reference_page": [3], "source_type": "Text", "query_type": "Multi-Hop"}
    row = {"uid": "v1", "query": "Where does Heron dock?", "reference_answer": answer, "meta_info": meta}
    return put(root / "vidoseek.json", {"examples": [row]})


def infoseek(root, answer="Port Elm"):
    put(root / "shard/01/oven_1.JPEG")
    put(root / "wikipedia_images/Q1.png", b"heron")
    pages = [
        {"wikidata_id": f"Q{n}", "wikipedia_title": f"Boat {n}", "wikipedia_content": "It floats."} for n in (1, 2)
    ]
    put(root / "Wiki6M_ver_1_0.jsonl.gz", gzip.compress("\n".join(map(json.dumps, pages)).encode()))
    put(root / "infoseek_val_withkb.jsonl", [{"data_id": name, "entity_id": "Q1"} for name in "ab"])
    row = {"image_id": "oven_1", "question": "What about this boat?"}
    length = [{"wikidata": 20.0, "range": [18.0, 22.0]}]
    asked = [
        row | {"data_id": "a", "answer_eval": [answer, "Elm"], "data_split": "val_unseen_question"},
        row | {"data_id": "b", "answer_eval": length, "data_split": "val_unseen_entity"},
    ]
    return put(root / "infoseek_val.jsonl", asked)


def evqa(root, answer="Port Elm"):
    for photo in ("a/b/c/abc1.jpg", "a/b/d/abd2.jpg", "val/00001_Birds/f00d.jpg", "wikipedia_images/Old pier.jpg"):
        put(root / photo)
    put(root / "val.json", {"images": [{"id": 77, "file_name": "val/00001_Birds/f00d.jpg"}]})
    base = {
        f"wiki/{title}": {
            "title": title,
            "section_titles": [title, "Uses"],
            "section_texts": ['It is "old", {they} say.', "Boats moor here."],
            "image_urls": [f"https://pictures.example/Old%20{title.lower()}.jpg"],
        }
        for title in ("Pier", "Unasked", "Heron")
    }
    with zipfile.ZipFile(root / "encyclopedic_kb_wiki.zip", "w") as archive:
        archive.writestr("encyclopedic_kb_wiki.json", json.dumps(base))
    names = ["question", "answer", "question_type", "dataset_name", "dataset_image_ids", "wikipedia_url"]
    cells = [
        ["Where is this,\nroughly?", f"{answer}|Elm", "2_hop", "landmarks", "abc1|abd2", "wiki/Pier|wiki/Heron"],
        ["What does it eat?", "fish&&frogs&&1,500 flies", "multi_answer", "inaturalist", "77", "wiki/Heron"],
    ]
    return put(root / "test.csv", [dict(zip(names, row, strict=True)) for row in cells])


def lvbench(root, answer="A tug"):
    put(root / "scripts/videos/00000/00000000.mp4")
    put(root / "scripts/videos/00000/00000000.json", b'{"url": "https://video.example/watch?v=ferry"}')
    put(root / "scripts/videos/tug.mp4")
    text = f"What passes?\n(A) Nothing\n(B) {answer}\n(C) A ferry\n(D) Swans"
    row = {"question": text, "answer": "B", "question_type": ["event understanding"]}
    videos = [
        {"key": "ferry", "qa": [row | {"uid": 1, "time_reference": "59:50-1:00:10"}]},
        {"key": "tug", "qa": [row | {"uid": 2, "time_reference": "None-None"}]},
    ]
    return put(root / "data/video_info.meta.jsonl", videos)


def wikihowqa(root, answer="Tie up."):
    put(root / "videos/abc.webm")
    row = {"qid": 1, "wikihow_query_text": "How To Moor", "answer_text": answer}
    return put(root / "qa/wikihow.json", [row | {"videos": [{"video_id": "abc", "rank": 1}]}])


def xvbench(root, answer="A bowline"):
    clip = put(root / "video/abc_chunk_001.mp4")
    row = {"query": "Which knot?", "gt": answer, "video_name": "abc", "reference": [clip.name]}
    return put(root / "xvbench.jsonl", [row])


def webqa(root, answer='"The hull is red and white."', category="color"):
    lines = [b"%d\t%s\n" % (30000000 + n, base64.b64encode(b"picture %d" % n)) for n in range(2)]
    put(root / "imgs.tsv", b"".join(lines))
    put(root / "imgs.lineidx", b"0\r\n%d\r\n" % len(lines[0]))
    row = {
        "Q": '"What colour is Heron?"',
        "A": [answer],
        "Qcate": category,
        "txt_posFacts": [],
        "img_posFacts": [{"image_id": 30000001, "title": "Heron", "caption": "Heron at the quay"}],
        "txt_negFacts": [{"snippet_id": "w1_4", "title": "Tern", "fact": "Tern is newer."}],
        "img_negFacts": [{"image_id": 30000000, "title": "Gull", "caption": "Gull at sea"}],
    }
    return put(root / "WebQA_train_val.json", {"w0": row | {"split": "train"}, "w1": row | {"split": "val"}})


@pytest.fixture
def load(tmp_path):
    def load(name, *args):
        (tmp_path / "set").mkdir(exist_ok=True)
        return benchmarks.load(name, globals()[name](tmp_path / "set", *args), None, tmp_path / "out")

    return load


def scores(dataset, answer, cited=(), number=0):
    official = dataset.official_scores(dataset.questions[number], answer, cited)
    assert all(name.startswith("official_") for name in official)
    return {name.removeprefix("official_"): value for name, value in official.items()}


def cite(dataset, pattern, quote=None):
    return Citation(Source(str(next(dataset.corpus.rglob(pattern)))), quote)


def written(dataset):
    return {path: path.stat().st_mtime_ns for path in dataset.corpus.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("name", benchmarks.READERS)
def test_every_format_points_at_files_that_exist(load, name):
    dataset = load(name)
    question = dataset.questions[0]
    assert question.evidence and all((dataset.corpus / place.file).is_file() for place in question.evidence)
    assert (dataset.corpus / (question.document or "")).exists() and (dataset.folder / (question.image or "")).exists()
    assert not any(scores(dataset, "").values())
    assert dataset.sample(1, 0).corpus == dataset.corpus and dataset.sample(1, 0).scorers is dataset.scorers


@pytest.mark.parametrize(
    "name", sorted(set(benchmarks.READERS) - {"vidoseek", "wikihowqa", "xvbench"})
)  # A judge marks these.
@pytest.mark.parametrize(("wanted", "other"), [("1.5", "15"), ("15", "1.5"), ("-3", "3"), ("3", "−3"), (".5", "5")])
def test_every_format_tells_numbers_apart(load, name, wanted, other):
    dataset = load(name, wanted, "number") if name == "webqa" else load(name, wanted)
    assert max(scores(dataset, wanted).values()) == 1
    assert max(scores(dataset, other).values()) == 0


@pytest.mark.parametrize("name", benchmarks.READERS)
@pytest.mark.parametrize("content", [b"", b"{}", b"[1]", b'{"data": [{}], "examples": [{}]}', b"\xff\x00,\n[", b"null"])
def test_a_wrong_file_gets_one_line(tmp_path, name, content):
    file = globals()[name](tmp_path)
    file.write_bytes(content)
    with pytest.raises(UsageError, match=re.escape(file.name)) as caught:
        benchmarks.load(name, file, None, tmp_path / "out")
    assert "\n" not in str(caught.value)


def test_errors_name_the_row_and_field(tmp_path):
    file = put(tmp_path / "dev.json", [hotpot_row(), hotpot_row(supporting_facts=[["Heron", "first"]])])
    with pytest.raises(UsageError, match=r"dev.json, row 2: supporting_facts.0.1 is wrong .* Correct it"):
        benchmarks.load("hotpotqa", file, None, tmp_path)
    with pytest.raises(UsageError, match="'h1' is used twice"):
        benchmarks.load("hotpotqa", put(file, [hotpot_row()] * 2), None, tmp_path)
    with pytest.raises(UsageError, match="Choose from hotpotqa"):
        benchmarks.load("trivia", file, None, tmp_path)
    with pytest.raises(MissingPathError, match="question file"):
        benchmarks.load("squad", tmp_path, None, tmp_path)


def test_questions_with_no_file_are_left_out(tmp_path, caplog):
    put(tmp_path / "outside.png")
    put(tmp_path / "charts/deep/7.png")
    asked = [{"imgname": name, "query": "How tall?", "label": 4} for name in ("7.png", "../outside.png")]
    file = put(tmp_path / "test.json", asked)
    dataset = benchmarks.load("chartqa", file, tmp_path / "charts", tmp_path / "out")
    assert [question.document for question in dataset.questions] == ["deep/7.png"]
    assert "Leaving out 1 of 2 questions" in caplog.text
    with pytest.raises(MissingPathError, match="png is not a folder"):
        benchmarks.load("chartqa", file, None, tmp_path / "out")
    with pytest.raises(MissingPathError, match="lacks the questions' files"):
        benchmarks.load("chartqa", put(file, asked[1:]), tmp_path / "charts", tmp_path / "out")


def test_any_title_gets_a_safe_name_of_its_own(tmp_path):
    titles = ["../../up", "AC/DC", "ac/dc", ".", "", "CON", "x" * 400, "東京", "a\nb\0"]
    context = [[title, ["See ![it](/elsewhere.png)."]] for title in titles]
    file = put(tmp_path / "dev.json", [hotpot_row(_id="../id", context=context)])
    pages = written(benchmarks.load("hotpotqa", file, None, tmp_path / "out"))
    assert len({page.name.lower() for page in pages}) == len(titles)
    assert all(re.fullmatch(r"[a-z0-9][a-z0-9-]{15,80}\.md", page.name) for page in pages)
    assert not any("![" in page.read_text("utf-8") for page in pages)


def test_a_rerun_touches_only_what_changed(load, tmp_path):
    dataset = load("hotpotqa")
    before, notes = written(dataset), put(dataset.corpus / "notes.md")
    assert written(load("hotpotqa")).items() > before.items()
    file = put(tmp_path / "less.json", [hotpot_row(context=hotpot_row()["context"][:2])])
    after = written(benchmarks.load("hotpotqa", file, None, tmp_path / "out"))
    assert [path.name[:4] for path in before.keys() - after.keys()] == ["gull"] and notes.exists()


def test_a_file_that_only_looks_like_a_page_is_neither_deleted_nor_replaced(load, tmp_path):
    dataset = load("hotpotqa")
    page = next(path for path in written(dataset) if path.name.startswith("gull"))
    copy = put(dataset.corpus / "mine" / page.name)
    benchmarks.load(
        "hotpotqa",
        put(tmp_path / "less.json", [hotpot_row(context=hotpot_row()["context"][:2])]),
        None,
        tmp_path / "out",
    )
    assert copy.exists() and not page.exists()
    page.write_text("Mine.")
    with pytest.raises(UsageError, match="not from an earlier run"):
        load("hotpotqa")
    assert page.read_text() == "Mine."


def test_a_corpus_of_other_files_is_not_written_into(load, tmp_path):
    put(tmp_path / "out/corpus/mine.md")
    with pytest.raises(UsageError, match="did not write"):
        load("squad")


def test_a_sample_writes_only_its_own_pages(tmp_path):
    file = put(tmp_path / "dev.json", [hotpot_row(_id=f"h{number}") for number in range(5)])
    few = benchmarks.load("hotpotqa", file, None, tmp_path / "out", sample=2, seed=3)
    assert len(written(few)) == 6
    whole = benchmarks.load("hotpotqa", file, None, tmp_path / "out")
    assert whole.sample(2, 3).questions == few.questions
    # With --pooled, another question's copy of a paragraph is as good.
    assert whole.holds(whole.questions[0].evidence[0], Source(str(whole.corpus / whole.questions[1].evidence[0].file)))


def test_hotpotqa_scores_quotes_as_supporting_facts(load):
    dataset = load("hotpotqa")
    dock, tern = cite(dataset, "heron*", "She docks at Port Elm."), cite(dataset, "tern*", "# Tern\n\nTern is newer")
    assert (dataset.corpus / dock.source.path).read_text() == "# Heron\n\nHeron is a ferry. She docks at Port Elm.\n"
    assert set(scores(dataset, "the Port Elm.", [dock, tern]).values()) == {1}
    partial = scores(dataset, "Elm", [cite(dataset, "heron*")])
    assert (partial["f1"], partial["evidence_f1"], partial["joint_f1"]) == pytest.approx((2 / 3, 1 / 2, 1 / 3))
    assert scores(load("hotpotqa", "yes"), "yes it is")["f1"] == 0
    assert dataset.official_scores(dataset.questions[0].model_copy(update={"answers": []}), "", []) == {}


def test_squad(load):
    dataset = load("squad", "U.S. mail-boat")
    assert scores(dataset, "US mailboat") == {"exact_match": 1, "f1": 1}
    assert scores(dataset, "quay") == {"exact_match": 0, "f1": pytest.approx(2 / 3)}
    assert scores(dataset, "", number=1) == {"exact_match": 1, "f1": 1}
    assert scores(dataset, "the", number=1) == {"exact_match": 0, "f1": 0}


def test_slidevqa(load):
    dataset = load("slidevqa")
    assert dataset.questions[0].document == "fleet"
    found = scores(dataset, "It is fourteen", [cite(dataset, "*-3-*")])
    assert (found["exact_match"], found["joint_exact_match"], found["joint_f1"]) == pytest.approx((1, 0, 2 / 3))


def test_mmlongbench_accuracy_and_f1(load):
    dataset = load("mmlongbench")
    assert [[place.page for place in question.evidence] for question in dataset.questions] == [[2, 4], []]
    assert scores(dataset, "", number=1) == {"accuracy": 1}
    summary = summarise([dataset.official_scores(question, "0.125", []) for question in dataset.questions])
    assert (summary["official_accuracy"].mean, summary["official_f1"].mean) == pytest.approx((1 / 2, 2 / 3))


@pytest.mark.parametrize(
    ("name", "answer", "expected"),
    [
        ("chartqa", "42", {"relaxed_accuracy": 1}),
        ("chartqa", "43", {"relaxed_accuracy": 0}),
        ("docvqa", "port elk", {"anls": 7 / 8}),
        ("infovqa", "Kittiwake, Heron", {"anls": 1}),
        ("vidoseek", "Port Elm", {}),
    ],
)
def test_single_metrics(load, name, answer, expected):
    assert scores(load(name), answer) == expected


def test_vidoseek_is_asked_of_all_its_documents(load):
    question = load("vidoseek").questions[0]
    assert question.document is None and question.evidence == [Place(file="fleet.pdf", page=3)]


@pytest.mark.parametrize(
    ("answer", "right"),
    [("21 m", 1), ("23", 0), ("19-21", 1), ("18 to 26", 1), ("18 to 27", 0), ("20 m, or 6 oars", 1), ("long", 0)],
)
def test_infoseek_quantities(load, answer, right):
    assert scores(load("infoseek"), answer, number=1) == {"unseen_entity": right}


def test_infoseek_pages_and_harmonic_mean(load):
    dataset = load("infoseek")
    picture, page = sorted(written(dataset))
    assert page.read_text() == f"# Boat 1\n\nIt floats.\n\n![]({picture.name})\n" and picture.read_bytes() == b"heron"
    assert dataset.holds(dataset.questions[0].evidence[0], Source(str(picture)))
    given = [(0, "Elm"), (1, "20"), (1, "3")]
    summary = summarise([dataset.official_scores(dataset.questions[n], answer, []) for n, answer in given])
    assert summary["official_score"].mean == pytest.approx(2 / 3)


def test_a_knowledge_base_is_read_once(tmp_path, monkeypatch):
    file = infoseek(tmp_path)
    first = benchmarks.load("infoseek", file, None, tmp_path / "out")
    monkeypatch.delattr(gzip, "GzipFile")
    assert benchmarks.load("infoseek", file, None, tmp_path / "out").questions == first.questions


def test_evqa(load, monkeypatch):
    monkeypatch.setattr(rows, "_CHUNK", 7)
    dataset = load("evqa")
    assert [question.id for question in dataset.questions] == ["1-abc1", "1-abd2", "2-77"]
    assert dataset.questions[2].image.endswith("f00d.jpg") and len(dataset.questions[0].evidence) == 2
    assert [path.name[:4] + path.suffix for path in sorted(written(dataset))] == ["hero.md", "pier.jpg", "pier.md"]
    assert "\n\n## Uses\n\nBoats moor here." in next(dataset.corpus.glob("pier*.md")).read_text()
    assert scores(dataset, "The answer is Elm") == {"exact_match": 1}
    lists = ["frogs and fish", "fish, 1,500 flies, weed", "fish"]
    assert [scores(dataset, answer, number=2)["exact_match"] for answer in lists] == [1, 1, 0]


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("b", 1),
        ("(B) A tug", 1),
        ("a tug.", 1),
        ("The answer is B.", 1),
        ("A ferry", 0),
        ("(B) or (C)", 0),
        ("Boat", 0),
    ],
)
def test_lvbench_choices(load, answer, right):
    assert scores(load("lvbench"), answer) == {"accuracy": right, "accuracy_event_understanding": right}


def test_lvbench_time_references(load):
    timed, untimed = load("lvbench").questions
    assert timed.evidence == [Place(file="00000/00000000.mp4", start=3590, end=3610)]
    assert "(D) Swans" in timed.question and (untimed.document, untimed.evidence) == ("tug.mp4", [])


def test_webqa(load):
    dataset = load("webqa")
    assert [(question.id, question.question) for question in dataset.questions] == [("w1", "What colour is Heron?")]
    assert next(dataset.corpus.rglob("heron*.jpg")).read_bytes() == b"picture 1"
    exposed = [f"{path.relative_to(dataset.corpus)} {path.read_text()}" for path in written(dataset)]
    assert len(exposed) == 5 and not re.search("pos|neg|3000000|w1", " ".join(exposed))
    cited = [cite(dataset, pattern) for pattern in ("heron*.jpg", "heron*.md", "tern*")]
    assert scores(dataset, "It is red", cited) == pytest.approx({"accuracy": 2 / 3, "source_f1": 2 / 3})
    assert scores(load("webqa", "Two masts", "Others"), "It has 2 tall mast poles")["accuracy"] == 1


def test_webqa_with_a_wrong_line_index(tmp_path):
    file = webqa(tmp_path)
    put(tmp_path / "imgs.lineidx", b"0\n0\n")
    with pytest.raises(UsageError, match="picture 30000001 is not where"):
        benchmarks.load("webqa", file, None, tmp_path / "out")


@pytest.mark.parametrize(
    ("start", "end", "held", "iou"),
    [
        (12, 14, True, 0.2),
        (17, 27, True, 3 / 17),
        (18, 28, False, 2 / 18),
        (0, 100, False, 0.1),
        (15, 15, True, 0),
        (25, 25, False, 0),
        (None, None, False, 0),
    ],
)
def test_time_spans(tmp_path, start, end, held, iou):
    dataset, place = Dataset(tmp_path, []), Place(file="clip.mp4", start=10, end=20)
    source = Source(str(dataset.corpus / "clip.mp4"), start=start, end=end)
    assert dataset.holds(place, source) is held and dataset.holds(Place(file="clip.mp4"), source)
    assert Place.span_iou(place, source) == pytest.approx(iou)


def test_the_built_in_layout_has_no_official_scores(tmp_path):
    assert Dataset(tmp_path, []).official_scores(Question(id="1", question="Why?", answers=["so"]), "so", []) == {}
