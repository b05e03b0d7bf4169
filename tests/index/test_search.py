import os
from datetime import date, datetime

import pytest
from PIL import Image

from seecite.core.errors import MissingPathError, UsageError
from seecite.core.references import named_pages
from seecite.index.retrieval.fusion import Channel, fuse
from tests.doubles import ScriptedModel, names
from tests.files import write_pdf


def test_hits_are_ranked_and_one_to_a_page(library, folder):
    long_page = "\n".join(["Walrus tusks and walrus whiskers fill this long line of the page."] * 16)
    write_pdf(folder / "a.pdf", "Nothing of note", long_page, "One walrus")
    library.add(folder)
    hits = library.search("walrus tusks")
    assert [hit.source.page for hit in hits] == [2, 3, 1]
    assert hits[0].score > hits[1].score > hits[2].score
    assert len(library.search("walrus", k=2)) == 2


def test_a_hits_text_is_the_passage_that_matched(library, folder):
    lines = ["Plain words run along this line to make the page a good deal longer."] * 15
    write_pdf(folder / "a.pdf", "\n".join([*lines, "The narwhal is here."]))
    library.add(folder)
    text = library.search("narwhal")[0].text
    assert "narwhal" in text
    assert text.count("Plain") < 12


def test_fusion_is_by_standard_score_not_by_rank_or_scale():
    decisive, dithering = {"a": 0.9, "b": 0.1, "c": 0.1}, {"a": 1000, "b": 1001, "c": 0}
    fused = fuse([(decisive, Channel([])), (dithering, Channel([]))])
    assert fused == pytest.approx({"a": 2.1203, "b": 0.0011, "c": -2.1213}, abs=1e-3)


def test_search_by_photo_and_by_both(library, folder):
    for colour in ("red", "green", "blue"):
        Image.new("RGB", (90, 60), colour).save(folder / f"{colour}.png")
    (folder / "note.txt").write_text("walrus")
    library.add(folder)
    photo = Image.new("RGB", (300, 300), "#000acc")
    assert names([library.search(image=photo)[0].source]) == ["blue.png"]
    assert names([library.search(image=folder / "red.png")[0].source]) == ["red.png"]
    Image.new("RGB", (90, 60), "blue").save(folder / "twin.bmp")
    (folder / "one.md").write_text("![](blue.png) walrus")
    (folder / "other.md").write_text("![](twin.bmp) narwhal")
    library.add(folder)
    for words, page in [("walrus", "one.md"), ("narwhal", "other.md")]:
        assert names([library.search(words, image=photo)[0].source]) == [page]


@pytest.mark.parametrize(
    ("name", "markup"),
    [
        ("a.md", "# Kettle\n![](my%20pictures/red.png)"),
        ("a.md", "# Kettle\n![[my pictures/red.png|200]]"),
        ("a.md", '# Kettle\n\n<img src="./my pictures/red.png">'),
        ("a.html", '<h1>Kettle</h1><p><img src="my pictures/red.png?v=2"></p>'),
    ],
)
def test_a_photo_leads_to_the_text_that_embeds_its_like(library, folder, name, markup):
    (folder / "my pictures").mkdir()
    for colour in ("red", "green"):
        Image.new("RGB", (90, 60), colour).save(folder / "my pictures" / f"{colour}.png")
    (folder / name).write_text(markup)
    library.add(folder)
    best, second = library.search(image=Image.new("RGB", (64, 64), "#e00"))
    assert (names([best.source, best.picture]), best.source.heading) == ([name, "red.png"], "Kettle")
    assert names([second.source]) == ["green.png"]


def test_a_picture_that_is_not_indexed_is_never_followed(library, folder, tmp_path):
    Image.new("RGB", (90, 60), "red").save(tmp_path / "private.png")
    (folder / "a.md").write_text(f"Kettle ![](../private.png) ![]({tmp_path / 'private.png'})")
    library.add(folder)
    model = ScriptedModel({"evidence": []})
    library.ask("kettle", model=model)
    assert model.requests[0].pictures == []


def test_identical_copies_make_one_hit(library, folder):
    for name in ("a.txt", "copy of a.txt"):
        (folder / name).write_text("walrus")
    (folder / "b.txt").write_text("another walrus")
    library.add(folder)
    assert sorted(hit.text for hit in library.search("walrus")) == ["another walrus", "walrus"]
    assert names([library.search("walrus", within=folder / "copy of a.txt")[0].source]) == ["copy of a.txt"]


def test_searches_can_be_limited_by_kind_and_date(library, folder):
    write_pdf(folder / "old.pdf", "walrus")
    (folder / "new.txt").write_text("walrus")
    os.utime(folder / "old.pdf", (0, datetime(2020, 5, 17, 23, 30).timestamp()))
    library.add(folder)

    def found(**limits):
        return names(hit.source for hit in library.search("walrus", **limits))

    assert found(kind="pdf") == found(until="2020-05-17") == found(until=date(2020, 5, 17)) == ["old.pdf"]
    assert found(since="2020-05-18") == found(kind=["text", "video"]) == ["new.txt"]
    assert found(kind="pdf", since="2021-01-01") == []
    with pytest.raises(UsageError, match="not a date"):
        found(since="17/5/2020")


def test_within_takes_files_folders_globs_and_lists(library, folder):
    (folder / "sub").mkdir()
    for name in ("a.txt", "b [1].md", "sub/c.txt"):
        (folder / name).write_text(f"walrus {name}")
    library.add(folder)

    def found(within):
        return names(hit.source for hit in library.search("walrus", within=within))

    assert found(folder / "b [1].md") == ["b [1].md"]
    assert found(str(folder / "sub")) == ["c.txt"]
    assert found(f"{folder}/**/*.txt") == found("*.txt") == ["a.txt", "c.txt"]
    assert found([folder / "a.txt", folder / "sub"]) == ["a.txt", "c.txt"]
    with pytest.raises(MissingPathError, match="Nothing in the library"):
        found(folder / "other")
    with pytest.raises(UsageError):
        found([])


def test_files_out_of_scope_do_not_crowd_out_those_in_it(library, folder):
    for name in ("a.txt", "c.txt", "é'.txt"):
        (folder / name).write_text(f"A walrus, among {name} and a good many other words.")
    (folder / "b.md").write_text("".join(f"# Walrus {number}\n\nwalrus\n\n" for number in range(400)))
    library.add(folder)
    for wanted in (["a.txt", "c.txt"], ["c.txt", "é'.txt"]):
        assert names(hit.source for hit in library.search("walrus", within=wanted)) == wanted
        scope = library.scope(wanted)
        assert len(scope.searcher.store.search_index.by_keywords("walrus", scope.paths, 10)) == 4


@pytest.mark.parametrize("query", ['"walrus" AND (', "walrus' OR 1=1 --", "text:walrus~2", "销售"])
def test_a_query_is_only_words(library, folder, query):
    (folder / "a.txt").write_text("walrus 今年的销售额增长了", encoding="utf-8")
    (folder / "b.txt").write_text("something else")
    library.add(folder)
    assert names([library.search(query)[0].source]) == ["a.txt"]


def test_words_that_only_ask_or_say_how_to_reply_are_not_looked_for(library, folder):
    (folder / "a.txt").write_text("The walrus weighed 900 kilos in 2020.")
    (folder / "b.txt").write_text("What to do: round the answer to two decimal places, and format the answer so.")
    library.add(folder)
    question = "What was its weight in FY2020? Round the answer to two decimal places."
    assert names([library.search(question)[0].source]) == ["a.txt"]


def test_a_named_page_comes_first(library, folder):
    write_pdf(folder / "a.pdf", "The title is on this page", "Otters", "Seals")
    library.add(folder)
    assert library.search("What is the title on page 3?")[0].source.page == 3


@pytest.mark.parametrize(
    ("query", "pages"),
    [
        ("on page 2", {2: 0.7, 4: 1.0}),
        ("the last slide", {6: 1.0}),
        ("in Fig. 1", {5: 1.0}),
        ("Table 1", {}),
        ("the first figure", {5: 1.0}),
        ("in Table 2", {6: 1.0}),
        ("section 2.1", {4: 1.0}),
        ("on the cover", {1: 1.0}),
        ("the table of contents", {2: 1.0}),
        ("Who wrote this report?", {1: 0.7}),
        ("page 90", {}),
        ("which page has otters", {}),
    ],
)
def test_references_follow_printed_numbers_and_captions(query, pages):
    texts = {
        1: "Cover",
        2: "Contents",
        3: "Figure 1 shows it\n1",
        4: "2.1 Seals\nFigure 12: Seals\n2",
        5: "Figure 1: Otters\n3",
        6: "TABLE II\n4",
    }
    assert named_pages(query, texts) == pages
