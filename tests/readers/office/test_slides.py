import gzip
import io
import shutil
from pathlib import Path

import numpy as np
import pptx
import pytest
from lxml import etree
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.oxml.ns import qn

from seecite.core.errors import UnreadableError
from seecite.readers.documents import archive
from seecite.readers.office import libreoffice
from tests.files import items_in
from tests.readers.reading import place_of, png, reading, text_in


@pytest.fixture
def deck(folder):
    presentation = pptx.Presentation()
    first, hidden, last = (presentation.slides.add_slide(presentation.slide_layouts[5]) for _ in range(3))
    first.shapes.title.text = "Trips"
    data = CategoryChartData()
    data.categories = ["Spring", "Summer"]
    data.add_series("Riders", [120, 345])
    first.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 2_000_000, 5_000_000, 4_000_000, data)
    first.notes_slide.notes_text_frame.text = "Mention the ferry"
    hidden.element.set("show", "0")
    last.shapes.add_group_shape().shapes.add_textbox(0, 0, 3_000_000, 500_000).text_frame.text = "Inside a group"
    last.shapes.add_picture(png("Platform nine"), 0, 2_000_000)
    presentation.save(folder / "a.pptx")
    return folder / "a.pptx"


def test_slides_have_their_notes_chart_data_groups_and_pictures(deck, monkeypatch):
    monkeypatch.setattr(libreoffice, "_PLACES", [])
    items = items_in(deck)
    assert items[0].text == "Trips\nCategory | Riders\nSpring | 120\nSummer | 345\nNotes: Mention the ferry"
    assert [str(place_of(words, items)) for words in ("ferry", "a group", "Platform")] == [
        'a.pptx, slide 1, "Trips"',
        *["a.pptx, slide 3"] * 2,
    ]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_draws_every_slide_hidden_ones_too(deck):
    assert [item.source.page for item in items_in(deck) if item.snapshot and item.source.part is None] == [1, 2, 3]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_drawing_a_deck_follows_none_of_its_links(folder, server, tmp_path):
    Image.new("RGB", (200, 200), "red").save(tmp_path / "private.png")
    presentation = pptx.Presentation()
    for address in [(tmp_path / "private.png").as_uri(), f"{server.url}/a.png"]:
        slide = presentation.slides.add_slide(presentation.slide_layouts[6])
        (blip,) = slide.shapes.add_picture(png(""), 0, 0).element.xpath(".//a:blip")
        blip.attrib.clear()
        blip.set(qn("r:link"), slide.part.relate_to(address, RELATIONSHIP_TYPE.IMAGE, is_external=True))
    presentation.save(folder / "a.pptx")
    first, _ = (np.asarray(Image.open(io.BytesIO(item.snapshot))).astype(int) for item in items_in(folder / "a.pptx"))
    assert (first[..., 0] - first[..., 1] > 200).mean() < 0.01
    assert server.fetched == []


def test_an_archive_that_unpacks_to_too_much_is_refused(deck, monkeypatch):
    monkeypatch.setattr(archive, "LARGEST_UNPACKED", 10_000)
    with pytest.raises(UnreadableError, match="unpacked, it is over the limit"):
        items_in(deck)


def test_a_slide_has_its_markers_and_comments_and_no_hidden_shape(folder):
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.placeholders[1].text = "Paint\nSand\nOil"
    for paragraph in slide.placeholders[1].text_frame.paragraphs[1:]:
        etree.SubElement(paragraph._p.get_or_add_pPr(), qn("a:buAutoNum"), type="alphaLcParenR")
    box = slide.shapes.add_textbox(0, 0, 100, 100)
    box.text = "secret"
    box.element.xpath(".//p:cNvPr")[0].set("hidden", "1")
    remarks = b'<cmLst><cm authorId="0"><text>By Friday</text></cm></cmLst>'
    part = Part(PackURI("/ppt/comments/comment1.xml"), "application/xml", slide.part.package, remarks)
    slide.part.relate_to(part, RELATIONSHIP_TYPE.COMMENTS)
    presentation.save(folder / "a.pptx")
    assert text_in(folder / "a.pptx") == "- Paint\na) Sand\nb) Oil\nComment: By Friday"


@pytest.mark.parametrize("name", ["trips.odp", "trips.ppt"])
def test_other_decks_are_cited_by_slide_even_after_an_empty_one(folder, name):
    items, _ = reading(folder / name, gzip.decompress(Path(__file__).with_name(f"{name}.gz").read_bytes()))
    assert [(item.source.position, item.text) for item in items] == [
        ('slide 1, "Trips"', "Trips\nNotes: Mention the ferry"),
        ('slide 3, "Costs"', "Costs"),
    ]
