"""The reader's pages and marks, search results, and topics."""

import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from seecite import Library
from seecite.models.choose import SMALL
from seecite.serve.workspace import pages
from seecite.serve.workspace.results import excerpt
from tests.files import write_pdf
from tests.serving import serving

ANIMALS = {"otter": "river holt", "heron": "marsh nest", "walrus": "ice floe"}


@pytest.fixture
def shelf(library, folder, tmp_path):
    sections = "\n\n".join(f"## Part {number}\n\nThe 🦦 café sold {number}0 buns." for number in range(1, 6))
    (folder / "book.md").write_text(sections, "utf-8")
    (folder / "costs.csv").write_text("Item,2024,2023\nRoof,,7000\nBoiler,900,7000")
    write_pdf(folder / "deed.pdf", "First page", "The fee is 40.\nOther words\nThe fee is 40.")
    library.add(folder)
    with serving(library, tmp_path / "uploads") as site:
        site.of = lambda name: f"/api/workspace/documents/{site.id_of(name)}"
        yield site


def marked(site, name, address):
    """The text that an address marks, from the page that it names."""
    item, start, end = map(int, address["mark"].split("-"))
    (piece,) = (
        each for each in site.json(f"{site.of(name)}/pages/{address['page']}")["pieces"] if each["item"] == item
    )
    (block,) = (each for each in piece["blocks"] if each["span"][0] <= start < each["span"][1])
    return block["text"][start - block["span"][0] : end - block["span"][0]]


def test_a_long_text_has_pages_that_its_outline_and_matches_lead_to(shelf, monkeypatch):
    monkeypatch.setattr(pages, "_PASSAGES_A_PAGE", 2)
    assert [each["address"]["page"] for each in shelf.json(f"{shelf.of('book.md')}/outline")] == [1, 1, 2, 2, 3]
    matches = shelf.json(f"{shelf.of('book.md')}/matches?text=CAFE%20sold")["matches"]
    assert [marked(shelf, "book.md", match) for match in matches] == ["café sold"] * 5
    assert shelf.status(f"{shelf.of('book.md')}/pages/4") == 404


def test_a_table_keeps_its_empty_cells_and_a_cited_row_is_marked(shelf):
    (piece,) = shelf.json(f"{shelf.of('costs.csv')}/pages/1")["pieces"]
    roof, boiler = piece["blocks"][0]["rows"]
    assert roof["cells"] == ["Roof", "", "7000"]
    for quote in (None, "7000"):
        citation = {"lines": [3, 3], "quote": quote}
        start = int(shelf.json(f"{shelf.of('costs.csv')}/address", citation)["mark"].split("-")[1])
        assert start == boiler["start"] + (len("Boiler | 900 | ") if quote else 0)


def test_of_two_equal_quotes_on_a_page_the_cited_one_is_marked(shelf):
    hits = shelf.json("/api/find", {"text": "The fee is 40."})
    citations = ({"page": 2, "box": hit["source"]["box"], "quote": "The fee is 40."} for hit in hits)
    addresses = [shelf.json(f"{shelf.of('deed.pdf')}/address", citation) for citation in citations]
    words = shelf.json(f"{shelf.of('deed.pdf')}/pages/2")["pieces"][0]["words"]
    tops = {offset: top for _, offset, _, top, _, _ in words}
    assert [tops[int(each["mark"].split("-")[1])] for each in addresses] == pytest.approx(
        [hit["source"]["box"][1] for hit in hits], abs=0.01
    )
    assert len(hits) == 2


def test_results_mark_the_matching_words_in_any_form(shelf):
    first = shelf.json("/api/workspace/search", {"query": "the cafe bun 30"})["results"][0]
    assert [first["text"][start:end] for start, end in first["marks"]] == ["café", "30", "buns"]
    assert "#" not in first["text"]
    assert marked(shelf, "book.md", first["place"]["address"]) == "The 🦦 café sold 30 buns."


def test_an_excerpt_keeps_headings_cells_and_entries_apart_and_joins_wrapped_lines():
    text = "Costs\nItem | Sum\nRoof | 7000\nThe roof was\nmended.\n- Paid"
    assert excerpt(text) == "Costs · Item · Sum · Roof · 7000 · The roof was mended. · Paid"


def test_topics_are_named_by_their_words_and_stay_themselves_as_the_library_grows(library, folder, tmp_path):
    def add(animal, home, count):
        for number in range(count):
            (folder / f"{animal}{number}.txt").write_text(f"The {animal} is in a {home}. {animal} {home}, {number}.")
        library.add(folder)

    for animal, home in ANIMALS.items():
        add(animal, home, 14)
    with serving(library, tmp_path / "uploads") as site:
        topics = site.json("/api/workspace/topics")
        assert all(sum(animal in topic["title"].lower() for animal in ANIMALS) == 1 for topic in topics)
        anchor = next(topic["anchor"] for topic in topics if "heron" in topic["title"].lower())
        add("beaver", "wooden lodge", 60)
        assert "heron" in site.json(f"/api/workspace/topics/{anchor}")["title"].lower()
        search, ticked = f"/api/workspace/search?anchor={anchor}", [anchor.partition(".")[0], site.id_of("otter1.txt")]
        assert all("heron" in each["text"] for each in site.json(search, {"query": "heron beaver"})["results"])
        assert len(site.json(search, {"query": "heron otter", "within": ticked})["results"]) == 1
        assert site.model.all_requests == []


def test_a_topic_takes_its_words_from_headings_before_the_text(library, folder, tmp_path):
    for number in range(6):
        (folder / f"{number}.md").write_text(f"# Tenancy\n\nPayable quarterly, and payable promptly: {number}.")
    for animal in ("otter", "heron") * 10:
        (folder / f"{len(list(folder.iterdir()))}.txt").write_text(f"The {animal} swims.")
    library.add(folder)
    with serving(library, tmp_path / "uploads") as site:
        (title,) = (each["title"] for each in site.json("/api/workspace/topics") if "ayable" in str(each))
        assert title.startswith("Tenancy")


@pytest.mark.models
def test_the_real_model_titles_a_topic_of_pictures_by_what_they_show(folder, tmp_path):
    photo = Image.fromarray(load_sample_image("flower.jpg"))
    for number in range(2):
        photo.rotate(180 * number).save(folder / f"IMG_{number}.jpg")
    library = Library(tmp_path / "library", model=SMALL)
    library.add(folder)
    model = library.model()
    with serving(library, tmp_path / "uploads") as site:
        site.model = model
        topic = site.json("/api/workspace/topics")[0]
        assert (topic["title"], topic["named_by"]) == ("Pictures", "kind")
        library.map(describe=[topic["id"]])
        title = site.json(f"/api/workspace/topics/{topic['anchor']}")["title"].lower()
        assert "flower" in title and len(title.split()) <= 5, title


def test_the_picture_of_a_quote_shows_the_whole_of_its_line(report):
    whole, middle = (report.find(text)[0].source for text in ("We added 120 electric bikes in April", "bikes in April"))
    assert report.render(middle, crop=True).width == 1600
    assert report.render(middle, crop=True).height == pytest.approx(report.render(whole, crop=True).height, rel=0.06)
