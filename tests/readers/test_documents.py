import base64
import io
import shutil
import zipfile
from datetime import datetime

import docx
import numpy as np
import openpyxl
import pptx
import pytest
from openpyxl.drawing.image import Image as SheetImage
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.ns import qn

from seecite.agent.grounding.quotes import occurrences
from seecite.agent.prompting.tables import spelled_out
from seecite.core.errors import UnreadableError
from seecite.core.items import Span
from seecite.readers.documents import archive, libreoffice
from tests.files import items_in, lettered

ROWS = [["Town", "Bikes"], *([f"town{number}", str(number)] for number in range(2, 200))]


def png(text):
    buffer = io.BytesIO()
    lettered(text).save(buffer, "PNG")
    buffer.seek(0)
    return buffer


def place_of(phrase, items):
    (item,) = [item for item in items if occurrences(phrase, item.text)]
    return item.locate(occurrences(phrase, item.text)[0])


def test_word_is_cited_by_heading_with_its_tables_pictures_and_footer(folder, library):
    document = docx.Document()
    document.styles["Normal"].font.name = "A Font That Nobody Has"
    document.add_heading("Costs")
    document.add_paragraph("The rent is 40 euros.")
    document.add_picture(png("Platform nine"))
    document.add_heading("Fleet", 2)
    table = document.add_table(0, 2)
    for row in ROWS:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.sections[0].footer.paragraphs[0].text = "Draft for the board"
    document.save(folder / "a.docx")
    items = items_in(folder / "a.docx")
    assert [place_of(words, items).heading for words in ("40 euros", "Platform", "town150")] == [
        "Costs",
        "Costs",
        "Fleet",
    ]
    assert place_of("for the board", items).page is None
    chunks = [item.text for item in items if "town" in item.text]
    assert len(chunks) > 1 and all("Town | Bikes\n" in chunk for chunk in chunks)
    library.add(folder)
    assert library.render(library.search("Platform nine")[0].source, 400).size == (400, 200)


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
    assert "Summer, Riders: 345." in spelled_out(items[0], Span(0, len(items[0].text)))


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


def test_a_sheet_is_cited_by_name_and_row_with_values_as_shown(folder):
    book = openpyxl.Workbook()
    book.active.append(["Share", "Day", "Code", "Sum"])
    book.active.append([0.125, datetime(2025, 3, 31), 42, "=A2*2"])
    book.active["A2"].number_format, book.active["C2"].number_format = "0.0%", "00000"
    fleet = book.create_sheet("Fleet")
    for row in [["Bikes by town"], [], *ROWS[:100], [], *ROWS[100:]]:
        fleet.append([None, *row])
    fleet.add_image(SheetImage(png("Platform nine")), "F1")
    book.save(folder / "a.xlsx")
    first, *rest = items = items_in(folder / "a.xlsx")
    assert first.text == "Share | Day | Code | Sum\n12.5% | 2025-03-31 | 00042 | =A2*2"
    assert all(item.text.startswith("Bikes by town\nTown | Bikes\n") for item in rest[:-1])
    assert str(place_of("town99", items)) == 'a.xlsx, sheet 2, row 101, "Fleet"'
    assert (place_of("town101", items).lines, place_of("Platform", items).page) == ((104, 104), 2)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('Café,Price\n"Au port","3,50"\nGare,4\n', "utf-8"),
        ("Café;Price\r\nAu port;3,50\r\nGare;4\r\n", "cp1252"),
        ("Café\tPrice\nAu port\t3,50\nGare\t4", "utf-16"),
        ("sep=;\nCafé;Price\nAu port;3,50\nGare;4\n", "utf-8-sig"),
        ("Prices, as of May\n\nCafé;Price\nAu port;3,50\nGare;4\n;\n", "utf-8"),
    ],
)
def test_csv_reads_the_same_however_it_was_saved(folder, content, encoding):
    (folder / "a.csv").write_bytes(content.encode(encoding))
    (item,) = items_in(folder / "a.csv")
    assert item.text.endswith("Café | Price\nAu port | 3,50\nGare | 4")
    assert "Gare" in content.splitlines()[place_of("Gare", [item]).lines[0] - 1]


@pytest.mark.parametrize("header", ["Town,Cost,Cost\n,old,new", ",Cost,Cost\nTown,old,new"])
def test_a_header_of_two_rows_is_joined(folder, header):
    (folder / "a.csv").write_text(f"{header}\nQuay,4,5")
    assert items_in(folder / "a.csv")[0].text == "Town | Cost old | Cost new\nQuay | 4 | 5"


def test_html_is_what_a_browser_shows(folder):
    picture = base64.b64encode(png("Platform nine").read()).decode()
    (folder / "a.html").write_bytes(
        f"""<meta charset="utf-8"><style>p {{}}</style><script>secret()</script><!-- secret --><p hidden>secret</p>
        <h1>Café</h1><div>Rent is <b>3</b>50<sup>2</sup> a<br>month</div>{"<div>" * 100}deep
        <table><tr><th rowspan=2>Town<th colspan=2>Bikes<tr><td>Old<td>New</table>
        <img src="data:image/png;base64,{picture}"><img alt="A map" src="http://127.0.0.1:1/map.png">""".encode(
            "cp1252"
        )
    )
    figure, text = items_in(folder / "a.html")
    assert text.text == "Café\nRent is 350^2 a\nmonth\ndeep\nTown | Bikes | Bikes\nTown | Old | New\nA map"
    assert (figure.text, figure.source.heading, text.embeds) == ("Platform nine", "Café", ("#0",))


def test_an_epub_is_read_in_the_order_of_its_spine(folder):
    with zipfile.ZipFile(folder / "a.epub", "w") as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="o/book.opf"/></container>')
        book.writestr(
            "o/book.opf",
            '<package xmlns="http://www.idpf.org/2007/opf"><item id="a" href="t/a%20b.xhtml"/>'
            '<item id="z" href="z.xhtml"/><itemref idref="z"/><itemref idref="a"/></package>',
        )
        book.writestr(
            "o/z.xhtml", '<?xml version="1.0"?><html><head><title/></head><body><h1>One</h1><p>Déjà</p></body></html>'
        )
        book.writestr("o/t/a b.xhtml", '<html><body><h1>Two</h1><img src="../p.png"/></body></html>')
        book.writestr("o/p.png", png("Platform nine").read())
    items = items_in(folder / "a.epub")
    assert [(item.source.heading, item.text) for item in items[:2]] == [("One", "One\nDéjà"), ("Two", "Platform nine")]


@pytest.mark.parametrize(("content", "cause"), [(b"\xd0\xcf\x11\xe0....", "has a password"), (b"words", "not a DOCX")])
def test_an_office_file_that_is_no_archive_names_the_cause(folder, content, cause):
    (folder / "a.docx").write_bytes(content)
    with pytest.raises(UnreadableError, match=cause):
        items_in(folder / "a.docx")


def test_an_archive_that_unpacks_to_too_much_is_refused(deck, monkeypatch):
    monkeypatch.setattr(archive, "LARGEST_UNPACKED", 10_000)
    with pytest.raises(UnreadableError, match="unpacked, it is over the limit"):
        items_in(deck)
